/* Output files that appear whole or not at all. One may be open at a time. */
#ifndef HIERAX_IO_OUTPUT_H
#define HIERAX_IO_OUTPUT_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

typedef struct {
    FILE *stream;
    bool is_draft;
    char path[PATH_MAX];
} output_file;

/* Fails with HX_ERROR_ARGUMENT if no file can be written there. Creates nothing. */
hx_status output_check(const char *path);

/* Whether writing to one path would replace the file at the other, which need not exist yet. */
bool output_is_same_file(const char *path, const char *other);

/* Starts a draft beside the file; a device or a pipe is written directly. An interrupt removes the
 * draft, and so does any end of the process where the file system has nameless files. */
hx_status output_open(const char *path, output_file *file);

/* If `status` is HX_OK and every write succeeded, the draft replaces the file. Else the old file
 * stays. Returns the first failure. */
hx_status output_close(output_file *file, hx_status status);

#endif
