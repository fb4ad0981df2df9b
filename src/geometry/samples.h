/* For each cell, a few points that stand for all that lies beyond its close and far cells. */
#ifndef HIERAX_GEOMETRY_SAMPLES_H
#define HIERAX_GEOMETRY_SAMPLES_H

#include "geometry/neighbors.h"

typedef struct {
    int slot;     /* among this rank's points; past them, among the fetched ones */
    int leaf;     /* that holds it */
    float weight; /* the root of how many points it stands for */
} sample;

/* Every leading part of a list covers the whole field. */
typedef struct {
    int count;
    bool is_thinned; /* the samples are not the whole field */
    const sample *items;
} sample_list;

typedef struct {
    int budget;                 /* the length of a leaf's list; higher cells get more */
    int doublings[MOST_LEVELS]; /* of that, for the children of each level */
    int thoroughness; /* 1, or how many times more rows than usual to fit before testing */
    cell_table lists; /* of this rank's own cells */
    int remote_count;
    int64_t *remote; /* the positions of samples that other ranks hold, ascending */
    point_set fetched;
    hx_arena memory, fetched_memory;
} far_samples;

/* Collective. Destroy the result whether or not this succeeds. */
hx_status samples_create(far_samples *s, const cluster_tree *tree, neighbors *n, int budget);
void samples_destroy(far_samples *s);

static inline sample_list *samples_of(const far_samples *s, int cell)
{
    return table_at(&s->lists, cell);
}

/* The topmost lists grow with any others. */
static inline bool samples_have_grown(const far_samples *s)
{
    return s->doublings[0] > 0;
}

/* Whether a level's lists can be doubled at a bearable cost. */
bool samples_can_grow(const far_samples *s, const cluster_tree *tree, int level);

/* Collective. Doubles them, and those of the levels above. After a failure the old ones stand. */
hx_status samples_grow(far_samples *s, const cluster_tree *tree, neighbors *n, int level);

/* Collective. Gets the other ranks' records, and must be repeated when their scales change. */
hx_status samples_fetch(far_samples *s, const cluster_tree *tree);

/* Fills `points` with the samples' unknowns and weights. `slots` is room for as many numbers. */
void samples_points(const far_samples *s, const cluster_tree *tree, sample_list list,
                    point_set points, int *slots);

#endif
