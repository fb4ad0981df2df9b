#include "solver/vectors.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/hash.h"
#include "comm/veto.h"
#include "solver/survey.h"

hx_status vectors_new(const batch *b, block *x)
{
    *x = block_new(b->scratch, b->out.type, b->out.rows, b->out.cols);
    return hx_agree(b->solver->context, hx_arena_status(b->scratch));
}

void vectors_add(block y, double factor, block x)
{
    double complex factors[BATCH_WIDTH];
    for (int i = 0; i < y.rows; i++)
        factors[i] = factor;
    block_row_axpy(y, factors, x);
}

typedef struct {
    const cluster_tree *tree;
    block x, y;
    const double *weights;
    double complex *terms;
} dot_product;

static hx_status dot_leaf(void *data, int64_t index, hx_arena *scratch)
{
    (void)scratch;
    const dot_product *d = data;
    const hx_range slots =
        tree_slots(d->tree, (int)(tree_owned(d->tree, d->tree->depth).first + index));
    block_row_dots(block_cols(d->x, (int)slots.first, (int)slots.count),
                   block_cols(d->y, (int)slots.first, (int)slots.count),
                   d->weights ? d->weights + slots.first : NULL, d->terms + index * d->x.rows);
    return HX_OK;
}

hx_status vectors_dot(const batch *b, block x, block y, const double *weights, double complex *dots)
{
    const cluster_tree *tree = batch_rows(b);
    const int64_t leaves = tree_owned(tree, tree->depth).count;
    const int64_t mark = b->scratch->bytes;
    dot_product d = {tree, x, y, weights, hx_arena_take(b->scratch, leaves * x.rows, sizeof *dots)};
    const hx_status status = hx_arena_status(b->scratch);
    HX_TRY(hx_veto(tree->context,
                   status == HX_OK ? workers_run(tree->team, leaves, dot_leaf, &d) : status));
    HX_TRY(hx_reproducible_sum(tree->context, 2 * (int64_t)x.rows, leaves, (double *)d.terms,
                               (double *)dots));
    hx_arena_rewind(b->scratch, mark);
    return HX_OK;
}

hx_status vectors_norm(const batch *b, block x, const double *weights, double *norms)
{
    double complex squares[BATCH_WIDTH];
    HX_TRY(vectors_dot(b, x, x, weights, squares));
    for (int i = 0; i < x.rows; i++)
        norms[i] = sqrt(creal(squares[i]));
    return HX_OK;
}

hx_status vectors_source_norm(const batch *b, block x, double *norms)
{
    return vectors_norm(&(batch){.solver = b->solver, .scratch = b->scratch}, x, NULL, norms);
}

hx_status batch_create(batch *b, hx_solver *s, target_set *targets, int width, hx_arena *scratch)
{
    const int count = solver_tree(s)->points.count;
    *b = (batch){.solver = s,
                 .in = block_new(scratch, s->matrix.type, width, count),
                 .typical_weight = 1,
                 .scratch = scratch,
                 .targets = targets};
    b->out = block_new(scratch, s->matrix.type, width, batch_rows(b)->points.count);
    return hx_agree(s->context, hx_arena_status(scratch));
}

hx_status vectors_random(hx_solver *s, uint64_t seed, batch *b, hx_arena *scratch)
{
    const cluster_tree *tree = solver_tree(s);
    HX_TRY(batch_create(b, s, NULL, 1, scratch));
    const int64_t parts = b->in.type->is_complex ? 2 : 1;
    const uint64_t first = hx_hash(seed) + (uint64_t)(tree->first * tree->options.unknowns * parts);
    for (int64_t i = 0; i < b->in.cols * parts; i++)
        ((double *)b->in.data)[i] = hx_noise(first + (uint64_t)i);
    return HX_OK;
}

/* Each unknown's scale over the largest, to the power -1, 0 or 1. */
static double *scale_powers(const hx_solver *s, point_set points, int power, hx_arena *scratch)
{
    double *powers = hx_arena_take(scratch, points.count, sizeof *powers);
    for (int i = 0; powers && i < points.count; i++) {
        const double ratio = points.scale[i] / s->sizes.largest_scale;
        powers[i] = power == 0 ? 1 : power > 0 ? ratio : 1 / ratio;
    }
    return powers;
}

static hx_status use_user_norm(batch *b)
{
    const cluster_tree *tree = batch_rows(b);
    double *weights = scale_powers(b->solver, tree->points, -1, b->scratch);
    HX_TRY(hx_veto(tree->context, hx_arena_status(b->scratch)));
    const block row = block_at(scalar_type(false, false), weights, 1, tree->points.count);
    HX_TRY(vectors_norm(b, row, NULL, &b->typical_weight));
    b->typical_weight /= sqrt((double)tree_unknowns(tree));
    b->weights = weights;
    return HX_OK;
}

hx_status vectors_adopt_user_norm(batch *b)
{
    const double *scales = scale_powers(b->solver, batch_rows(b)->points, 1, b->scratch);
    HX_TRY(use_user_norm(b));
    block_scale(b->in, b->in, NULL, scales);
    return HX_OK;
}

static hx_status find_peaks(hx_solver *s, block columns, double *peaks)
{
    block_column_peaks(columns, peaks);
    return hx_allreduce(s->context, HX_DOUBLE, HX_MAX, columns.cols, peaks);
}

/* For each of the user's columns, the power of two that brings its largest entry to about 1. */
static hx_status find_units(int count, const double *peaks, int64_t first, double *units)
{
    for (int j = 0; j < count; j++) {
        if (isinf(peaks[j]))
            return hx_fail(HX_ERROR_ARGUMENT, "vector %" PRId64 " has a value that is not finite",
                           first + j);
        units[j] = ldexp(1, -(int)hx_max(peaks[j] > 0 ? ilogb(peaks[j]) : 0, -1000));
    }
    return HX_OK;
}

/* A solution below the normal doubles has lost digits that the check saw. */
static hx_status refuse_underflow(hx_solver *s, const double *given_peaks, block solutions)
{
    double peaks[BATCH_WIDTH];
    HX_TRY(find_peaks(s, solutions, peaks));
    for (int j = 0; j < solutions.cols; j++)
        if (given_peaks[j] > 0 && peaks[j] < DBL_MIN)
            return hx_fail(HX_ERROR_ACCURACY, "the solution underflows");
    return HX_OK;
}

/* Rows hold mirrors, so a Hermitian matrix's own vectors are conjugated, and others' adjoints'. */
static bool is_conjugated(const kernel_matrix *m, hx_operation operation)
{
    return matrix_is_definite(m) ? operation != HX_TRANSPOSE : operation == HX_ADJOINT;
}

static const cluster_tree *image_tree(const hx_solver *s, vector_map map)
{
    return map.targets ? &map.targets->tree : solver_tree(s);
}

static hx_status map_batch(hx_solver *s, vector_map map, block in, block out, int64_t first,
                           hx_arena *scratch)
{
    const kernel_matrix *m = &s->matrix;
    double units[BATCH_WIDTH];
    double peaks[BATCH_WIDTH];
    batch b;
    HX_TRY(find_peaks(s, in, peaks));
    HX_TRY(find_units(in.cols, peaks, first, units));
    const double *before = scale_powers(s, m->tree.points, map.before, scratch);
    const double *after = scale_powers(s, image_tree(s, map)->points, map.after, scratch);
    HX_TRY(batch_create(&b, s, map.targets, in.cols, scratch));
    b.side = map.operation == HX_PLAIN ? 0 : m->sides - 1;
    HX_TRY(use_user_norm(&b));
    HX_TRY(shuffle_to_tree(&m->tree.shuffle, s->context, in, b.in, scratch));
    block_scale(b.in, b.in, units, before);
    if (is_conjugated(m, map.operation))
        block_conjugate(b.in);

    HX_TRY(map.work(&b));

    solver_phase(s, HX_PHASE_SOLVE);
    if (is_conjugated(m, map.operation))
        block_conjugate(b.out);
    for (int j = 0; j < in.cols; j++)
        units[j] =
            ldexp(1, (map.before + map.after) * ilogb(s->sizes.largest_scale) - ilogb(units[j]));
    const bool is_finite = block_scale(b.out, b.out, units, after);
    HX_TRY(hx_veto(s->context,
                   is_finite ? HX_OK : hx_fail(HX_ERROR_ACCURACY, "the result overflows")));
    HX_TRY(shuffle_to_user(&image_tree(s, map)->shuffle, s->context, b.out, out, scratch));
    return map.after > 0 ? refuse_underflow(s, peaks, out) : HX_OK;
}

static block user_columns(const hx_solver *s, char *data, int rows, int64_t first, int count)
{
    const size_t offset = (size_t)first * (size_t)rows * s->matrix.type->size;
    return block_at(s->matrix.type, rows ? data + offset : NULL, rows, count);
}

static hx_status map_all(hx_solver *s, vector_map map, int64_t count, const char *in, char *out,
                         hx_arena *scratch)
{
    const int rows = solver_tree(s)->shuffle.user.count;
    const int out_rows = image_tree(s, map)->shuffle.user.count;
    const bool is_valid = count >= 0 && (unsigned)map.operation <= HX_ADJOINT &&
                          (((in || rows == 0) && (out || out_rows == 0)) || count == 0);
    HX_TRY(hx_veto(s->context, is_valid
                                   ? HX_OK
                                   : hx_fail(HX_ERROR_ARGUMENT,
                                             "the operation, the count or a vector is not valid")));
    HX_TRY(solver_compare(s->context, "the operation or the count", 2,
                          (double[]){map.operation, (double)count}));
    HX_TRY(survey_matrix(s));
    s->pending = count;
    s->report.iterations = 0;
    s->report.residual = 0;
    const int64_t batches = (count + BATCH_WIDTH - 1) / BATCH_WIDTH;
    for (int64_t i = 0; i < batches; i++) {
        const int64_t first = even_share(count, i, batches);
        const int width = (int)(even_share(count, i + 1, batches) - first);
        HX_TRY(map_batch(s, map, user_columns(s, (char *)in, rows, first, width),
                         user_columns(s, out, out_rows, first, width), first, scratch));
        hx_arena_rewind(scratch, 0);
    }
    return HX_OK;
}

hx_status vectors_map(hx_solver *s, vector_map map, int64_t count, const void *in, void *out)
{
    if (!s)
        return hx_fail(HX_ERROR_ARGUMENT, "the solver is NULL");
    solver_enter(s);
    hx_arena scratch = workers_arena(&s->team);
    const hx_status status = map_all(s, map, count, in, out, &scratch);
    hx_arena_release(&scratch);
    return solver_leave(s, status);
}
