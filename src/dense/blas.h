/* Keeps BLAS on the thread that calls it, whichever library the loader has bound us to. */
#ifndef HIERAX_DENSE_BLAS_H
#define HIERAX_DENSE_BLAS_H

/* A thread's own settings. */
typedef struct {
    int openmp_threads; /* 0 if left alone */
    int mkl_threads;
} blas_settings;

/* A public call runs between these, which may overlap with other threads'. They also hold
 * OpenBLAS's one setting for the process, until the last call ends. */
blas_settings blas_claim(void);
void blas_yield(blas_settings saved);

/* For any other thread, while a claim stands. The result is for nothing but blas_yield. */
blas_settings blas_confine_thread(void);

/* How many threads may use this OpenBLAS, and one that describes itself so. */
int blas_most_callers(void);
int blas_most_callers_of(const char *configuration);

/* Every call of BLAS or LAPACK goes in this. An OpenBLAS that was built with neither threads nor
 * locks takes one caller at a time. */
#define BLAS_IN_TURN(call) (blas_take_turn(), call, blas_end_turn())
void blas_take_turn(void);
void blas_end_turn(void);

#endif
