#include "base/system.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *pretended_root = "";

void hx_system_pretend(const char *root)
{
    pretended_root = root;
}

static bool locate(char path[PATH_MAX], const char *folder, const char *name)
{
    const int length = snprintf(path, PATH_MAX, "%s%s/%s", pretended_root, folder, name);
    return length > 0 && length < PATH_MAX;
}

static FILE *open_file(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return locate(path, folder, name) ? fopen(path, "re") : NULL;
}

/* Leaves the first line that starts with the key, and returns what follows it there; or NULL. */
static char *find_line(const char *folder, const char *name, const char *key, char line[LINE_MAX])
{
    FILE *file = open_file(folder, name);
    if (!file)
        return NULL;
    bool is_found = false;
    while (!is_found && fgets(line, LINE_MAX, file))
        is_found = strncmp(line, key, strlen(key)) == 0;
    (void)fclose(file);
    return is_found ? line + strlen(key) : NULL;
}

double hx_system_number(const char *folder, const char *name, const char *key, double otherwise)
{
    char line[LINE_MAX];
    char *text = find_line(folder, name, key, line);
    char *end = text;
    const double number = text ? (double)strtoll(text, &end, 10) : 0;
    if (end == text)
        return otherwise;
    return strncmp(end, " kB", 3) == 0 ? 1024 * number : number;
}

/* Finding a cgroup */

typedef struct {
    char folder[PATH_MAX];
    size_t top; /* the length of the mount point, above which nothing is visible */
    bool is_v1;
} cgroup;

static bool lists(const char *list, const char *word)
{
    for (const char *at = list; (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ',') && strchr(",", at[strlen(word)]))
            return true;
    return false;
}

/* Lines are "number:controllers:path". Version 2 lists none, and has all that version 1 has not. */
static bool find_path(const char *controller, char path[LINE_MAX], bool *is_v1)
{
    FILE *file = open_file("/proc/self", "cgroup");
    if (!file)
        return false;
    char line[LINE_MAX];
    *path = '\0';
    for (*is_v1 = false; !*is_v1 && fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (rest && (!*controllers || (*is_v1 = lists(controllers, controller))))
            (void)snprintf(path, LINE_MAX, "%s", strsep(&rest, "\n"));
    }
    (void)fclose(file);
    return *path == '/';
}

/* The line is "id parent device root point options... - type source options". A container's mount
 * has its own cgroup as the root. */
static bool is_mounted(char *line, const char *controller, const char *path, cgroup *g)
{
    enum { ROOT = 3, POINT, FIELDS };
    char *tail = strstr(line, " - ");
    if (!tail)
        return false;
    tail += 3;
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    if (!tail || strcmp(type, g->is_v1 ? "cgroup" : "cgroup2") != 0 ||
        (g->is_v1 && !lists(strsep(&tail, "\n"), controller)))
        return false;
    const char *fields[FIELDS];
    for (int i = 0; i < FIELDS; i++)
        if (!(fields[i] = strsep(&line, " ")))
            return false;
    const size_t root = strcmp(fields[ROOT], "/") == 0 ? 0 : strlen(fields[ROOT]);
    if (strncmp(path, fields[ROOT], root) != 0 || !strchr("/", path[root]))
        return false;
    g->top = strlen(fields[POINT]);
    return snprintf(g->folder, PATH_MAX, "%s%s", fields[POINT], path + root) < PATH_MAX;
}

static bool find_cgroup(const char *controller, cgroup *g)
{
    char path[LINE_MAX];
    FILE *file =
        find_path(controller, path, &g->is_v1) ? open_file("/proc/self", "mountinfo") : NULL;
    if (!file)
        return false;
    char line[LINE_MAX];
    bool is_found = false;
    while (!is_found && fgets(line, sizeof line, file))
        is_found = is_mounted(line, controller, path, g);
    (void)fclose(file);
    return is_found;
}

static bool ascend(cgroup *g)
{
    char *slash = strrchr(g->folder + g->top, '/');
    if (slash)
        *slash = '\0';
    return slash != NULL;
}

/* 0 if it cannot be seen. */
static uint64_t identity(const cgroup *g)
{
    char path[PATH_MAX];
    struct stat about;
    return locate(path, g->folder, "") && stat(path, &about) == 0 ? about.st_ino : 0;
}

void hx_cgroup_list(hx_sharers *sharers)
{
    cgroup g;
    bool goes_on = find_cgroup("memory", &g);
    for (int i = 0; i < HX_CGROUP_DEPTH; i++, goes_on = goes_on && ascend(&g))
        sharers->groups[i] = goes_on ? identity(&g) : 0;
}

/* Its limits */

static int ranks_in(const cgroup *g, const hx_sharers *sharers)
{
    const uint64_t group = identity(g);
    for (int i = 0; group && i < HX_CGROUP_DEPTH; i++)
        if (sharers->groups[i] == group)
            return sharers->ranks[i];
    return sharers->node_ranks;
}

static double figure(const cgroup *g, const char *name, const char *key, double otherwise)
{
    const double number = hx_system_number(g->folder, name, key, otherwise);
    return number > 0x1p60 ? INFINITY : number; /* as version 1 writes for no limit */
}

/* Version 1 gives only the whole of the kernel's memory, which is mostly such caches. */
static double held_in(const cgroup *g)
{
    if (g->is_v1)
        return figure(g, "memory.usage_in_bytes", "", 0) -
               figure(g, "memory.stat", "total_active_file ", 0) -
               figure(g, "memory.stat", "total_inactive_file ", 0) -
               figure(g, "memory.kmem.usage_in_bytes", "", 0);
    return figure(g, "memory.current", "", 0) - figure(g, "memory.stat", "active_file ", 0) -
           figure(g, "memory.stat", "inactive_file ", 0) -
           figure(g, "memory.stat", "slab_reclaimable ", 0);
}

/* Past memory.high a process is not killed, but slowed to a standstill. At the top of what is
 * visible, version 1 also gives the limit of the cgroups above, which any rank may be in. */
static double room_in(const cgroup *g, const hx_sharers *sharers)
{
    const double own = g->is_v1 ? figure(g, "memory.limit_in_bytes", "", INFINITY)
                                : fmin(figure(g, "memory.max", "", INFINITY),
                                       figure(g, "memory.high", "", INFINITY));
    if (g->is_v1 && strlen(g->folder) == g->top) {
        const double above = figure(g, "memory.stat", "hierarchical_memory_limit ", INFINITY);
        if (above < own)
            return (above - held_in(g)) / sharers->node_ranks;
    }
    return isinf(own) ? INFINITY : (own - held_in(g)) / ranks_in(g, sharers);
}

double hx_cgroup_room(const hx_sharers *sharers)
{
    cgroup g;
    double room = INFINITY;
    for (bool goes_on = find_cgroup("memory", &g); goes_on; goes_on = ascend(&g))
        room = fmin(room, room_in(&g, sharers));
    return room;
}

static double processors_in(const cgroup *g)
{
    double quota = 0;
    double period = 0;
    char line[LINE_MAX];
    if (g->is_v1) {
        quota = hx_system_number(g->folder, "cpu.cfs_quota_us", "", 0);
        period = hx_system_number(g->folder, "cpu.cfs_period_us", "", 0);
    } else if (find_line(g->folder, "cpu.max", "", line)) {
        char *end = NULL;
        quota = (double)strtoll(line, &end, 10);
        period = (double)strtoll(end, NULL, 10);
    }
    return quota > 0 && period > 0 ? quota / period : INFINITY;
}

hx_quota hx_cgroup_quota(void)
{
    cgroup g;
    hx_quota quota = {INFINITY, 0};
    for (bool goes_on = find_cgroup("cpu", &g); goes_on; goes_on = ascend(&g)) {
        const double processors = processors_in(&g);
        if (processors < quota.processors)
            quota = (hx_quota){processors, identity(&g)};
    }
    return quota;
}
