/* A cell of targets gets probes in proportion to the square of its apparent size. Half of them
 * cover it. The others are its nearest targets, since a kernel may decay so fast that these alone
 * matter. */
#include "geometry/probes.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "comm/veto.h"

static const double LEAST_DENSITY = 4;  /* probes for an apparent size of 1 */
static const double FAR_DISCOUNT = 0.4; /* of the apparent size, at a great distance */
static const double EVEN_DEMAND = 0.05; /* shared by count, so that coincident targets have some */

/* Of its distance: the radius of a leaf whose box tells well enough how near its points are. */
static const double NARROW = 0.1;

static bool is_narrow(const box *leaf, double gap)
{
    return box_radius(leaf) <= NARROW * gap;
}

/* The probes that one leaf gives for a cell of targets, which is that leaf or an ancestor. */
typedef struct {
    int cell, leaf, count;
    int start; /* of the leaf among the fetched */
} quota;

typedef struct probe_plan {
    int length, probes;
    bool is_thinned;
    quota *quotas; /* only counted while this is NULL */
} plan;

/* Planning, from the boxes. A cell whose page is not here stands in for a leaf, and once the pages
 * have come the planning starts again. */

typedef struct {
    const target_set *targets;
    const box *viewer;
    int cell;
    double radius, density;
    plan plan;
} search;

static bool can_descend(const search *s, int cell)
{
    return cell_level(cell) < s->targets->tree.depth && table_has_below(&s->targets->boxes, cell);
}

static double demand(const search *s, int cell, int64_t count)
{
    const box *b = table_box(&s->targets->boxes, cell);
    const double distance = box_gap(b, s->viewer, s->targets->periods) + s->radius / 2;
    const double size =
        distance > 0 ? box_radius(b) / distance * fmax(fmin(s->radius / distance, 1), FAR_DISCOUNT)
                     : 0;
    return s->density * (size * size + EVEN_DEMAND * (double)count / (double)s->targets->tree.size);
}

/* Looks below a cell at this distance for a leaf that is clearly nearer than the best so far. */
static void find_nearest(const search *s, int cell, double gap, int *best, double *best_gap)
{
    if (gap >= (1 - NARROW) * *best_gap)
        return;
    if (!can_descend(s, cell)) {
        *best = cell;
        *best_gap = gap;
        return;
    }
    const box *children = table_box(&s->targets->boxes, cell_child(cell, 0));
    const double gaps[2] = {box_gap(children, s->viewer, s->targets->periods),
                            box_gap(children + 1, s->viewer, s->targets->periods)};
    const int side = gaps[1] < gaps[0];
    find_nearest(s, cell_child(cell, side), gaps[side], best, best_gap);
    find_nearest(s, cell_child(cell, !side), gaps[!side], best, best_gap);
}

/* The leaf that can speak for a cell: its nearest, if that is narrow. Else -1. */
static int spokesman(const search *s, int cell)
{
    int leaf = cell;
    double gap = INFINITY;
    find_nearest(s, cell, 0, &leaf, &gap);
    return is_narrow(table_box(&s->targets->boxes, leaf), gap) ? leaf : -1;
}

static void visit(search *s, int cell)
{
    const cluster_tree *tree = &s->targets->tree;
    const bool is_apart = targets_are_apart(s->targets, cell, s->cell);
    const int64_t all = is_apart ? tree_positions(tree, cell).count : 0;
    const double wanted = is_apart ? demand(s, cell, all) : INFINITY;
    const int leaf = !can_descend(s, cell) ? cell : wanted > 1 ? -1 : spokesman(s, cell);
    if (leaf < 0) {
        visit(s, cell_child(cell, 0));
        visit(s, cell_child(cell, 1));
    } else if (is_apart) {
        const int count = (int)fmin(ceil(wanted), (double)all);
        if (s->plan.quotas)
            s->plan.quotas[s->plan.length] = (quota){cell, leaf, .count = count};
        s->plan.length++;
        s->plan.probes += count;
        s->plan.is_thinned |= count < all;
    }
}

static void list_quotas(search *s, quota *quotas)
{
    s->plan = (plan){.quotas = quotas};
    visit(s, 0);
}

typedef struct {
    level_probes *result;
    const int *wanted;
    hx_arena *arena;
} planner;

static hx_status plan_cell(void *data, int64_t index, hx_arena *scratch)
{
    (void)scratch;
    const planner *p = data;
    const int cell = (int)(p->result->own.first + index);
    const box *viewer = table_box(&p->result->targets->source_boxes, cell);
    search s = {p->result->targets, viewer, cell, box_radius(viewer), .density = LEAST_DENSITY};
    for (list_quotas(&s, NULL); s.plan.is_thinned && s.plan.probes < p->wanted[index];
         list_quotas(&s, NULL))
        s.density *= 1.5 * p->wanted[index] / s.plan.probes;
    quota *quotas = hx_arena_take(p->arena, s.plan.length, sizeof *quotas);
    HX_TRY(hx_arena_status(p->arena));
    list_quotas(&s, quotas);
    p->result->plans[index] = s.plan;
    return HX_OK;
}

static int compare_leaves(const void *a, const void *b)
{
    return (*(quota *const *)a)->leaf - (*(quota *const *)b)->leaf;
}

/* Sets the quotas' starts, and lists their leaves' positions. */
static hx_status list_leaves(level_probes *p, int *count, int64_t **positions, hx_arena *arena)
{
    const cluster_tree *tree = &p->targets->tree;
    int64_t length = 0;
    for (const plan *l = p->plans; l < p->plans + p->own.count; l++)
        length += l->length;
    quota **sorted = hx_arena_take(arena, length, sizeof(quota *));
    HX_TRY(hx_arena_status(arena));
    length = 0;
    for (const plan *l = p->plans; l < p->plans + p->own.count; l++)
        for (int i = 0; i < l->length; i++)
            sorted[length++] = &l->quotas[i];
    qsort(sorted, (size_t)length, sizeof(quota *), compare_leaves);
    for (int64_t i = 0; i < length; i++) {
        const bool is_new = i == 0 || sorted[i]->leaf != sorted[i - 1]->leaf;
        sorted[i]->start = is_new ? *count : sorted[i - 1]->start;
        *count += is_new ? (int)tree_positions(tree, sorted[i]->leaf).count : 0;
    }
    *positions = hx_arena_take(arena, *count, sizeof **positions);
    HX_TRY(hx_arena_status(arena));
    for (int64_t i = 0, j = 0; i < length; i++)
        for (const hx_range leaf = tree_positions(tree, sorted[i]->leaf);
             j < sorted[i]->start + leaf.count; j++)
            (*positions)[j] = leaf.first + j - sorted[i]->start;
    return HX_OK;
}

hx_status probes_create(level_probes *p, target_set *t, int level, const int *wanted,
                        hx_arena *arena)
{
    *p = (level_probes){.targets = t, .own = tree_owned(t->sources, level)};
    p->plans = hx_arena_take(arena, p->own.count, sizeof *p->plans);
    HX_TRY(hx_agree(t->tree.context, hx_arena_status(arena)));
    const int64_t mark = arena->bytes;
    for (bool is_due = true; is_due;) {
        hx_arena_rewind(arena, mark);
        HX_TRY(hx_agree(t->tree.context, workers_run(t->tree.team, p->own.count, plan_cell,
                                                     &(planner){p, wanted, arena})));
        HX_TRY(boxes_fetch(&t->boxes, &t->tree, &is_due, &t->memory));
    }
    int count = 0;
    int64_t *positions = NULL;
    HX_TRY(hx_veto(t->tree.context, list_leaves(p, &count, &positions, arena)));
    cluster_tree reordered = t->tree;
    reordered.points = t->covering;
    return tree_fetch(&reordered, count, positions, &p->fetched, arena);
}

/* Picking, from the points */

typedef struct {
    int point; /* among the fetched */
    const quota *quota;
} pick;

static int least_of(const double *values, int count, int stride)
{
    int best = 0;
    double least = values[0];
    for (int j = 1; j < count; j++) {
        const double value = values[(int64_t)j * stride];
        best = value < least ? j : best;
        least = value < least ? value : least;
    }
    return best;
}

static bool is_remote(const level_probes *p, int cell, const quota *q)
{
    const target_set *t = p->targets;
    const box *leaf = table_box(&t->boxes, q->leaf);
    return is_narrow(leaf, box_gap(leaf, table_box(&t->source_boxes, cell), t->periods));
}

/* `gaps` has room for a leaf's unknowns. */
static void pick_in_leaf(const level_probes *p, int cell, const quota *q, double *gaps, pick *picks)
{
    const target_set *t = p->targets;
    const int unknowns = t->tree.options.unknowns;
    const int start = q->start;
    const int size = (int)tree_positions(&t->tree, q->leaf).count;
    int k = 0;
    if (q->count == size || is_remote(p, cell, q)) {
        for (; k < q->count; k++)
            picks[k] = (pick){start + k, q};
        return;
    }
    targets_squared_gaps(t, point_set_slice(p->fetched, start * unknowns, size * unknowns), cell,
                         gaps);
    for (; k < (q->count + 1) / 2; k++) {
        const int nearest = least_of(gaps, size, unknowns);
        gaps[(int64_t)nearest * unknowns] = INFINITY;
        picks[k] = (pick){start + nearest, q};
    }
    for (int j = 0; k < q->count; j++)
        if (gaps[(int64_t)j * unknowns] < INFINITY)
            picks[k++] = (pick){start + j, q};
}

static void scramble(pick *picks, int count, uint64_t seed)
{
    for (int i = 1; i < count; i++) {
        const pick item = picks[i];
        const uint64_t j = hx_hash(seed + (uint64_t)i) % (uint64_t)(i + 1);
        picks[i] = picks[j];
        picks[j] = item;
    }
}

/* Puts the remote leaves first, and gives how many probes they have. More of a narrow leaf's points
 * would tell nothing new, so only the others are boosted. */
static hx_status boost_plan(const level_probes *p, int cell, plan *l, int boost, int *remote,
                            hx_arena *scratch)
{
    const cluster_tree *tree = &p->targets->tree;
    const quota *planned = l->quotas;
    *l = (plan){l->length, .quotas = hx_arena_take(scratch, l->length, sizeof *planned)};
    HX_TRY(hx_arena_status(scratch));
    *remote = 0;
    for (int i = 0, front = 0, back = l->length; i < l->length; i++) {
        quota q = planned[i];
        if (is_remote(p, cell, &q)) {
            *remote += q.count = (int)hx_min(q.count, tree_positions(tree, q.leaf).count);
            l->quotas[front++] = q;
        } else {
            q.count = (int)hx_min((int64_t)boost * q.count, tree_positions(tree, q.leaf).count);
            l->quotas[--back] = q;
            l->is_thinned |= q.count < tree_positions(tree, q.cell).count;
        }
        l->probes += q.count;
    }
    return HX_OK;
}

hx_status probes_pick(const level_probes *p, int64_t i, int boost, probe_set *set,
                      hx_arena *scratch)
{
    const cluster_tree *tree = &p->targets->tree;
    plan boosted = p->plans[i];
    const int cell = (int)(p->own.first + i);
    int remote = 0;
    HX_TRY(boost_plan(p, cell, &boosted, boost, &remote, scratch));
    const plan *l = &boosted;
    const int unknowns = tree->options.unknowns;
    const int count = l->probes * unknowns;
    *set = (probe_set){point_set_new(scratch, count, p->fetched.payload_size),
                       hx_arena_take(scratch, count, sizeof(int)),
                       l->is_thinned ? count - remote * unknowns : 0};
    int *slots = hx_arena_take(scratch, count, sizeof *slots);
    pick *picks = hx_arena_take(scratch, l->probes, sizeof *picks);
    double *gaps =
        hx_arena_take(scratch, ((tree->size >> tree->depth) + 1) * unknowns, sizeof *gaps);
    HX_TRY(hx_arena_status(scratch));
    for (int q = 0, first = 0; q < l->length; first += l->quotas[q++].count)
        pick_in_leaf(p, cell, &l->quotas[q], gaps, picks + first);
    scramble(picks + remote, l->probes - remote, hx_hash((uint64_t)cell));
    for (int j = 0; j < count; j++)
        slots[j] = picks[j / unknowns].point * unknowns + j % unknowns;
    point_set_take(set->points, p->fetched, slots);
    for (int j = 0; j < count; j++) {
        const quota *q = picks[j / unknowns].quota;
        set->cells[j] = q->cell;
        set->points.weight[j] = sqrt((double)tree_positions(tree, q->cell).count / q->count);
    }
    return HX_OK;
}
