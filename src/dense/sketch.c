#include "dense/sketch.h"

#include <math.h>

#include "base/hash.h"
#include "dense/routines.h"

hx_status sketch_create(sketch *s, const scalar *type, int rows, int cols, uint64_t seed,
                        hx_arena *arena)
{
    const int size = (int)hx_max(rows, SKETCH_RUN);
    const int line = (int)(LINE_BYTES / type->size);
    const int padded = (cols + line - 1) / line * line;
    *s = (sketch){.size = size,
                  .plain = block_new(arena, type, size + SKETCH_RUN, cols),
                  .mirrored = block_new(arena, type, padded, size + SKETCH_RUN),
                  .state = hx_hash(seed)};
    HX_TRY(hx_arena_status(arena));
    block_zero(s->plain);
    return HX_OK;
}

void sketch_add(sketch *s, block_op op, block a, const double *weights)
{
    if (s->plain.cols == 0)
        return;
    if (op != OP_PLAIN && s->mirror == OP_PLAIN) {
        block_zero(s->mirrored);
        s->mirror = op;
    }
    const int rows = op == OP_PLAIN ? a.rows : a.cols;
    for (int first = 0; first < rows; first += SKETCH_RUN) {
        const int count = (int)hx_min(SKETCH_RUN, rows - first);
        sketch_run run = {.weights = weights + first};
        /* The copies start in different parts of the sketch, so that they never cancel. */
        const int part = s->size / SKETCH_COPIES;
        for (int copy = 0; copy < SKETCH_COPIES; copy++) {
            run.first[copy] = copy * part + (int)(hx_hash(s->state++) % (uint64_t)part);
            run.signs[copy] = hx_hash(s->state++);
        }
        if (op == OP_PLAIN)
            a.type->routines->sketch_rows(s->plain, block_rows(a, first, count), &run);
        else
            a.type->routines->sketch_cols(s->mirrored, block_cols(a, first, count), &run);
    }
}

hx_status sketch_read(sketch *s, const double *weights, block *result, hx_arena *arena)
{
    const int n = s->plain.cols;
    *result = block_new(arena, s->plain.type->wide, s->size, n);
    double *factors = hx_arena_take(arena, n, sizeof *factors);
    const block turned = block_new(arena, s->plain.type, s->plain.rows, n);
    HX_TRY(hx_arena_status(arena));
    if (s->mirror != OP_PLAIN) {
        block_take(turned, s->mirror, s->mirrored, NULL, NULL);
        block_add(s->plain, turned);
    }
    s->mirror = OP_PLAIN;
    const block overhang = block_rows(s->plain, s->size, SKETCH_RUN);
    block_add(block_rows(s->plain, 0, SKETCH_RUN), overhang);
    block_zero(overhang);
    for (int j = 0; j < n; j++)
        factors[j] = weights[j] / sqrt(SKETCH_COPIES);
    block_scale(*result, block_rows(s->plain, 0, s->size), NULL, factors);
    return HX_OK;
}
