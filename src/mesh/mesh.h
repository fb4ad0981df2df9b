/* Surface meshes, cleaned and ready to integrate over. */
#ifndef HIERAX_MESH_MESH_H
#define HIERAX_MESH_MESH_H

#include <hierax/bem.h>

enum {
    MESH_MAX_TRIANGLES = 20000000, /* as read, and after refinement */
    MESH_MAX_VERTICES = 3 * MESH_MAX_TRIANGLES,
    MESH_MAX_GROUPS = 100000,
    MESH_NO_LABEL = -1
};
/* Coordinates lie within this, and edges above its inverse, so that their powers stay in range. */
#define MESH_MAX_COORDINATE 1e15

/* How a mesh is divided into pieces. */
typedef enum {
    MESH_BY_GROUP, /* the file's groups, and the connected parts of what touches none */
    MESH_BY_PART,  /* connected parts */
    MESH_AS_ONE,
    MESH_BY_BODY, /* closed bodies, which are turned to face outward, and open sheets */
    MESH_AS_SOLID /* the same, but that a shell within a body bounds a cavity */
} mesh_division;

/* How to make a mesh of faces. Some groups are singled out, each by a label from 0 to count - 1. */
typedef struct {
    mesh_division division;
    int32_t count;
    const char *const *names;     /* of each label's group in a file */
    const double *permittivities; /* unless NULL, each label's group encloses such a dielectric */
    double ambient;               /* the permittivity elsewhere; 0 means 1 */
} mesh_recipe;

/* What a triangle hands down to its fragments. */
typedef struct {
    int32_t face, label;    /* the first counts all that were given, dropped or not */
    double permittivity[2]; /* relative: in front of it, and behind; 0 where there is no field */
} mesh_tag;

static inline bool mesh_is_permittivity(double value)
{
    return value >= 1e-9 && value <= 1e9;
}

typedef struct {
    char *name;    /* a group's, as the file's bytes; otherwise NULL */
    int32_t group; /* its number; otherwise -1 */
    double area, volume;
    bool closed;    /* by MESH_BY_BODY and MESH_AS_SOLID alone; without it there is no volume */
    bool insulates; /* all that parts two dielectrics is one piece, the last */
} mesh_piece;

/* The surface that a field can reach, in triangles that neither cross nor overlap. Each lies within
 * one of those that the user gave, in whose order they are. */
typedef struct {
    int64_t count;
    hx_triangle *triangles;
    int32_t *piece, *source; /* of each triangle: its piece, and its given triangle */
    mesh_tag *tags;
    int32_t piece_count;
    mesh_piece *pieces;
    int64_t face_count, given_count; /* before and after the drops */
    hx_triangle *given;
    int64_t repeated, flat; /* triangles that were dropped */
    int64_t hidden;         /* given triangles that are not there whole */
    int64_t turned;         /* given triangles that faced inward */
    int32_t touching[2];    /* two groups that touch; equal if none do */
    double contact[3];      /* where */
} mesh;

void mesh_free(mesh *surface);

static inline bool mesh_insulates(const mesh *surface, int64_t triangle)
{
    return surface->pieces[surface->piece[triangle]].insulates;
}

/* The pieces that do not insulate. */
static inline int32_t mesh_conductors(const mesh *surface)
{
    const int32_t count = surface->piece_count;
    return count - (count > 0 && surface->pieces[count - 1].insulates);
}

/* Cuts each given triangle into four, `times` times. */
hx_status mesh_refine(mesh *surface, int64_t times);

/* Halves edges until none is longer than `limit`. */
hx_status mesh_limit_edges(mesh *surface, double limit);

/* Cuts triangles along the shadows of other pieces' sharp edges, where those are very near. */
hx_status mesh_imprint(mesh *surface);

/* Whether triangles i and i + 1 are abc and acd, of a convex quadrilateral within one given
 * triangle. Cutting such a pair as a whole grades a mesh toward an edge without shortening it. */
bool mesh_is_pair(const mesh *surface, int64_t i);

/* The ways to cut. That of a pair is given for its first triangle, and MESH_KEEP for the second. */
enum {
    MESH_KEEP,
    MESH_QUARTER,
    MESH_CUT_CORNER, /* + c: into the quarter at that corner, and a pair */
    MESH_PAIR_HALVE_AB = MESH_CUT_CORNER + 3,
    MESH_PAIR_HALVE_BC,
    MESH_PAIR_QUARTER
};

/* The triangles that a cut adds. */
static inline int mesh_cut_adds(int way)
{
    return way == MESH_PAIR_QUARTER ? 6 : way == MESH_QUARTER ? 3 : 2 * (way != MESH_KEEP);
}

/* Cuts each triangle in its own way. */
hx_status mesh_cut(mesh *surface, const int8_t *ways);

/* The quarters at its three corners, and the middle one. */
void mesh_quarters(const hx_triangle *triangle, hx_triangle quarters[4]);

/* Takes columns of `width` doubles for each triangle, per area, to their means over each given
 * triangle, of which a hidden part has zero. */
void mesh_average(const mesh *surface, int64_t columns, int width, const double *values,
                  double *means);

#endif
