#include "heap.h"

#include <malloc.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const double MOST_OF_FREE = 0.9;
static size_t warm_bytes;

static double free_bytes(void)
{
    static const char KEY[] = "MemAvailable:";
    char line[128];
    double bytes = INFINITY;
    FILE *file = fopen("/proc/meminfo", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, KEY, strlen(KEY)) == 0)
            bytes = 1024 * strtod(line + strlen(KEY), NULL);
    if (file)
        (void)fclose(file);
    return bytes;
}

void heap_warm(double bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t size = (size_t)fmin(bytes, MOST_OF_FREE * free_bytes()) + page;
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    char *heap = malloc(size);
    if (heap) {
        madvise(heap + -(uintptr_t)heap % page, size - page, MADV_HUGEPAGE);
        for (size_t i = 0; i < size; i += page)
            ((volatile char *)heap)[i] = 1;
    }
    free(heap);
    warm_bytes = mallinfo2().arena;
}

double heap_growth(void)
{
    return (double)mallinfo2().arena - (double)warm_bytes;
}
