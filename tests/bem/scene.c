#include "bem/scene.h"

#include <stdio.h>

void scene_start(void)
{
    (void)remove("a.obj");
}

void scene_box(const char *group, vec3 low, vec3 size, int cells)
{
    mesh m = {0};
    shape_box(&m, low, size, cells);
    shape_save("a.obj", group, &m);
}

void scene_square(const char *group, vec3 low, double side, int cells)
{
    mesh m = {0};
    shape_plate(&m, low, (vec3){side, 0, 0}, (vec3){0, side, 0}, cells, 1);
    shape_save("a.obj", group, &m);
}

double scene_item(const json_t *result, const char *key, size_t row, size_t column)
{
    const json_t *value = json_array_get(json_array_get(json_object_get(result, key), row), column);
    ck_assert_msg(json_is_number(value), "'%s' has no number at %zu, %zu", key, row, column);
    return json_number_value(value);
}

double scene_entry(const json_t *result, size_t row, size_t column)
{
    return scene_item(result, "normalized", row, column);
}

void scene_assert_within(const json_t *result, double value, double exact, double accuracy)
{
    ck_assert_double_le(command_number(result, "mesh_error"), accuracy);
    ck_assert_double_le(fabs(value / exact - 1), command_number(result, "mesh_error"));
}
