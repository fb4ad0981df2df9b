/* A libFuzzer target for the mesh readers. The first byte picks the name and the division. */
#include <stdlib.h>

#include "io/mesh.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"a.msh", "a.stl", "a.obj", "a.ply",
                                        "a.off", "a.qui", "a.neu"};
    if (!size)
        return 0;
    mesh m;
    const hx_status status = mesh_parse(names[data[0] % 7], data + 1, size - 1,
                                        (mesh_recipe){.division = data[0] / 7 % 5}, &m);
    if (status != HX_OK && status != HX_ERROR_ARGUMENT)
        abort();
    for (int64_t i = 0; status == HX_OK && i < m.count; i++)
        if (hx_triangle_is_flat(&m.triangles[i]) || m.piece[i] < 0 || m.piece[i] >= m.piece_count)
            abort();
    mesh_free(&m);
    return 0;
}
