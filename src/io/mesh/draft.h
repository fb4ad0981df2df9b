/* A mesh on its way from the file, which the readers fill. */
#ifndef HIERAX_IO_MESH_DRAFT_H
#define HIERAX_IO_MESH_DRAFT_H

#include "io/mesh.h"
#include "io/mesh/scanner.h"
#include "mesh/soup.h"

typedef struct {
    int32_t index; /* which renaming may change */
    char name[];
} draft_group;

typedef struct {
    scanner in; /* its status is the draft's */
    vec3 *vertices;
    soup_face *faces;
    int64_t vertex_count, vertex_capacity, face_count, face_capacity;
    const char **names; /* of the groups, which the search tree owns */
    int64_t group_count, group_capacity;
    void *group_tree;
    bool has_permittivities; /* on its faces */
    /* What a list says of the file being read. */
    vec3 shift;
    char suffix[MESH_NAME_SIZE + 2]; /* of its conductors' names */
    bool nameless;                   /* it has no conductors */
    int corner_count;                /* of the polygon being read */
    int32_t corners[MESH_MAX_CORNERS];
} draft;

/* The readers, and their ways to add to the draft. All report through the scanner. */
void draft_read_gmsh(draft *d);
void draft_read_lst(draft *d);
void draft_read_obj(draft *d);
void draft_read_off(draft *d);
void draft_read_patran(draft *d);
void draft_read_ply(draft *d);
void draft_read_qui(draft *d);
void draft_read_stl(draft *d);
bool draft_is_binary_stl(const scanner *in);
bool draft_is_off_keyword(scan_word word);

/* Points the scanner at a file for the time that `read` takes, and returns its status. */
hx_status draft_read_file(draft *d, const char *path, void (*read)(draft *));

void draft_add_vertex(draft *d, vec3 position);
void draft_scan_vertex(draft *d, scan_type type);
/* The group of that name, which is made if it is new. An empty name is no group. */
int32_t draft_find_group(draft *d, scan_word name);
/* The same, under what a list says. */
int32_t draft_find_conductor(draft *d, scan_word name);
/* Makes two groups one, with the second's name. Either name then finds it. */
void draft_rename_group(draft *d, int32_t group, int32_t other);
/* A polygon is given corner by corner. `first` is the number of the file's first vertex. */
void draft_add_corner(draft *d, int64_t number, int64_t first);
void draft_close_polygon(draft *d, int32_t group);

/* Returns an array of `count` items with room for one more, or the same array after a failure. */
void *draft_grow(draft *d, void *items, size_t size, int64_t count, int64_t *capacity);
void draft_free(draft *d);

#endif
