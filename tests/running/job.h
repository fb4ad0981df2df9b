/* A small solve, for tests of the world around it. None of these asserts, so any thread or process
 * may call them. */
#ifndef HIERAX_TESTS_RUNNING_JOB_H
#define HIERAX_TESTS_RUNNING_JOB_H

#include <hierax.h>

enum { JOB_POINTS = 1200 }; /* on all ranks; enough for compression */

/* Starts as {0}, or with its options and its watcher. It must stay in place. */
typedef struct {
    hx_options options;
    bool is_complex;
    void (*watch)(void *data); /* called before each block of entries; may be NULL */
    void *data;

    hx_builtin parameters;
    hx_kernel builtin;
    hx_solver *solver;
    hx_cloud cloud;
    double coordinates[2 * JOB_POINTS], x[2 * JOB_POINTS];
} job;

hx_status job_create(job *j, hx_context *context);

/* Solves into x, with the coordinates as the right-hand side. */
hx_status job_solve(job *j);

/* Creates, solves and destroys. */
hx_status job_run(job *j, hx_context *context);

#endif
