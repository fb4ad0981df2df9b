#include "solver/survey.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "comm/veto.h"
#include "hmatrix/exact.h"
#include "hmatrix/tuning.h"
#include "solver/witness.h"

enum { PROBED_POINTS = 32, PROBED_LEAVES = 64, IDLE_LEVELS = 2 };

/* An indefinite matrix's diagonal block can be singular where the matrix is not. */
static const double LARGEST_GAIN = 1e3;

/* Of the tolerance, and absolute: the asymmetry that is put down to rounding. */
static const double ASYMMETRY_SHARE = 0.1, ASYMMETRY_FLOOR = 1e-13;

/* The least ratio over the rows that are not zero; infinite if all are. */
static double least_ratio(const batch *b, const double *images, const double *sources)
{
    double ratio = INFINITY;
    for (int i = 0; i < b->in.rows; i++)
        if (sources[i] != 0)
            ratio = fmin(ratio, images[i] / (sources[i] * b->typical_weight));
    return ratio;
}

hx_status measure_ratio(const batch *b, block image, block source, double *ratio)
{
    double images[BATCH_WIDTH];
    double sources[BATCH_WIDTH];
    HX_TRY(vectors_norm(b, image, b->weights, images));
    HX_TRY(vectors_source_norm(b, source, sources));
    *ratio = least_ratio(b, images, sources);
    return HX_OK;
}

/* The levels add equal shares, but the topmost ones compress nothing. */
double threshold_for(const hx_solver *s, double error)
{
    const cluster_tree *tree = solver_tree(s);
    const double leaf_size = (double)tree_unknowns(tree) / level_size(tree->depth);
    return error * sqrt(leaf_size / fmax(tree->depth - IDLE_LEVELS, 2)) / CELL_ALLOWANCE;
}

typedef struct {
    const batch *batch;
    double (
        *squares)[2][BATCH_WIDTH]; /* for each probed leaf: of in, and of its block's solution */
} leaf_probe;

static hx_status solve_leaf(void *data, int64_t index, hx_arena *scratch)
{
    const leaf_probe *p = data;
    const batch *b = p->batch;
    const kernel_matrix *m = &b->solver->matrix;
    const int stride = (int)hx_max(level_size(m->tree.depth) / PROBED_LEAVES, 1);
    const int64_t place = index * stride + (int64_t)(hx_hash((uint64_t)index) % (uint64_t)stride);
    const int leaf = level_first(m->tree.depth) + (int)place;
    if (place >= level_size(m->tree.depth) ||
        hx_mapping_owner(m->tree.mapping, leaf) != hx_context_rank(m->tree.context))
        return HX_OK;

    const point_set points = tree_cell_points(&m->tree, leaf);
    const int first = (int)tree_slots(&m->tree, leaf).first;
    const block in = block_cols(b->in, first, points.count);
    const block out = block_new(scratch, in.type, in.rows, in.cols);
    int *exchanges = hx_arena_take(scratch, points.count, sizeof *exchanges);
    block diagonal;
    HX_TRY(matrix_block(m, b->side, points, points, in.type, &diagonal, scratch));
    block_lu(diagonal, exchanges);
    block_copy(out, in);
    block_lu_divide(out, matrix_is_definite(m) ? OP_PLAIN : OP_TRANSPOSE, diagonal, exchanges);
    double complex squares[3][BATCH_WIDTH];
    block_row_dots(in, in, b->weights ? b->weights + first : NULL, squares[0]);
    block_row_dots(out, out, NULL, squares[1]);
    block_row_dots(in, in, NULL, squares[2]);
    const double gain = matrix_is_definite(m) ? 1 / in.type->epsilon : LARGEST_GAIN;
    for (int i = 0; i < in.rows; i++) {
        p->squares[index][0][i] = creal(squares[0][i]);
        p->squares[index][1][i] = fmin(creal(squares[1][i]), gain * gain * creal(squares[2][i]));
    }
    return HX_OK;
}

hx_status survey_ratio(const batch *b, double *ratio)
{
    hx_solver *s = b->solver;
    *ratio = 1;
    if (solver_tree(s)->depth == 0) /* nothing will be compressed */
        return HX_OK;
    leaf_probe probe = {.batch = b};
    double sums[2][BATCH_WIDTH];
    hx_status status = HX_NEW(probe.squares, PROBED_LEAVES);
    if (status == HX_OK)
        status = workers_run(&s->team, PROBED_LEAVES, solve_leaf, &probe);
    status = hx_veto(s->context, status);
    if (status == HX_OK)
        status = hx_reproducible_sum(s->context, 2 * BATCH_WIDTH, PROBED_LEAVES,
                                     &probe.squares[0][0][0], &sums[0][0]);
    free(probe.squares);
    HX_TRY(status);
    for (int i = 0; i < b->in.rows; i++) {
        sums[0][i] = sqrt(sums[0][i]);
        sums[1][i] = sqrt(sums[1][i]);
    }
    *ratio = least_ratio(b, sums[0], sums[1]);
    if (isinf(*ratio)) /* the vectors vanish on those leaves */
        *ratio = s->sizes.least;
    return HX_OK;
}

/* The root mean square of side times x on the probed rows, which are left in y. */
static hx_status probe_rows(const batch *b, int side, block x, block y, double *size)
{
    const cluster_tree *tree = batch_rows(b);
    const int count = (int)hx_min(PROBED_POINTS, tree->size);
    int64_t positions[PROBED_POINTS];
    for (int i = 0; i < count; i++)
        positions[i] = even_share(tree->size, 2 * i + 1, 2 * (int64_t)count);
    block_zero(y);
    HX_TRY(exact_rows(&b->solver->matrix, tree, side,
                      (position_list){count, .positions = positions}, x, y));
    HX_TRY(vectors_norm(b, y, b->weights, size));
    for (int i = 0; i < y.rows; i++)
        size[i] /= sqrt((double)count * tree->options.unknowns);
    return HX_OK;
}

hx_status survey_product_ratio(const batch *b, double *ratio)
{
    double images[BATCH_WIDTH];
    double sources[BATCH_WIDTH];
    HX_TRY(probe_rows(b, b->side, b->in, b->out, images));
    HX_TRY(vectors_source_norm(b, b->in, sources));
    *ratio = least_ratio(b, images, sources) * sqrt((double)tree_unknowns(batch_rows(b)));
    if (!(*ratio > 0 && isfinite(*ratio))) /* the products vanish on those rows */
        *ratio = b->solver->sizes.row_norm;
    return HX_OK;
}

/* Multiplies some rows by noise and by ones, and if the matrix should be its own mirror, those of
 * the mirror too. */
static hx_status probe(const batch *noise)
{
    hx_solver *s = noise->solver;
    const int count = noise->in.cols;
    const block x = block_new(noise->scratch, noise->in.type, 2, count);
    const block y[2] = {block_new(noise->scratch, x.type, 2, count),
                        block_new(noise->scratch, x.type, 2, count)};
    HX_TRY(hx_agree(s->context, hx_arena_status(noise->scratch)));
    block_zero(x);
    block_copy(block_rows(x, 0, 1), noise->in);
    for (int j = 0; j < count; j++)
        *(double *)block_rows(block_cols(x, j, 1), 1, 1).data = 1;

    double sizes[2];
    HX_TRY(probe_rows(noise, 0, x, y[0], sizes));
    /* One vector of noise can nearly miss a matrix of low rank; the ones then give a bound. */
    const double by_noise = sizes[0] * sqrt(x.type->is_complex ? 1.5 : 3); /* over its own size */
    const double by_ones = sizes[1] / sqrt((double)tree_unknowns(solver_tree(s)));
    s->sizes.row_norm = fmax(fmax(by_noise, by_ones), 1);
    s->sizes.norm = fmax(sizes[1], s->sizes.row_norm);
    if (s->matrix.sides == 2)
        return HX_OK;

    double norms[2];
    double differences[2];
    HX_TRY(probe_rows(noise, 1, x, y[1], sizes));
    HX_TRY(vectors_norm(noise, y[0], NULL, norms));
    vectors_add(y[0], -1, y[1]);
    HX_TRY(vectors_norm(noise, y[0], NULL, differences));
    if (differences[0] <= fmax(ASYMMETRY_SHARE * s->options.tolerance, ASYMMETRY_FLOOR) * norms[0])
        return HX_OK;
    return hx_fail(HX_ERROR_ARGUMENT,
                   "the matrix is declared %s, but its rows and columns differ by %.1e",
                   matrix_is_definite(&s->matrix) ? "positive definite" : "symmetric",
                   differences[0] / norms[0]);
}

static hx_status survey(hx_solver *s, hx_arena *scratch)
{
    const cluster_tree *tree = solver_tree(s);
    HX_TRY(matrix_equilibrate(&s->matrix));
    HX_TRY(matrix_keep_whole(&s->matrix));
    s->sizes = (magnitudes){.least = 1};
    for (int i = 0; i < tree->points.count; i++)
        s->sizes.largest_scale = fmax(s->sizes.largest_scale, tree->points.scale[i]);
    HX_TRY(hx_allreduce(s->context, HX_DOUBLE, HX_MAX, 1, &s->sizes.largest_scale));
    batch noise;
    HX_TRY(vectors_random(s, 0, &noise, scratch));
    HX_TRY(probe(&noise));
    double least = 0;
    HX_TRY(survey_ratio(&noise, &least));
    s->sizes.least = least;
    return HX_OK;
}

void survey_forget(hx_solver *s)
{
    s->is_surveyed = s->is_vetted = false;
    s->sample_doublings = s->mendings = 0;
    s->is_unmended = false;
    witness_forget(s);
    if (samples_have_grown(&s->matrix.samples))
        samples_destroy(&s->matrix.samples);
}

hx_status survey_matrix(hx_solver *s)
{
    if (s->is_surveyed)
        return HX_OK;
    solver_phase(s, HX_PHASE_TREE);
    hx_arena scratch = workers_arena(&s->team);
    const hx_status status = survey(s, &scratch);
    hx_arena_release(&scratch);
    s->is_surveyed = status == HX_OK;
    solver_phase(s, HX_PHASE_SOLVE);
    return status;
}
