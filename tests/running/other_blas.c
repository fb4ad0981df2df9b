/* A preload that passes for another BLAS, which OTHER_BLAS names, and aborts if it is called in a
 * way that would make that one run threads, or race. */
#include <cblas.h>
#include <dlfcn.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SLOW_CALLS = 200 };

static _Thread_local int mkl_threads;

static int is(const char *name)
{
    const char *chosen = getenv("OTHER_BLAS");
    return chosen && strcmp(chosen, name) == 0;
}

int openblas_get_parallel(void)
{
    return is("serial") ? OPENBLAS_SEQUENTIAL : is("openmp") ? OPENBLAS_OPENMP : OPENBLAS_THREAD;
}

char *openblas_get_config(void)
{
    return is("serial") ? "OpenBLAS SINGLE_THREADED" : "OpenBLAS MAX_THREADS=64";
}

int MKL_Set_Num_Threads_Local(int threads)
{
    const int old = mkl_threads;
    mkl_threads = threads;
    return old;
}

static atomic_int callers;

/* The first calls of each routine are slow, so that they overlap if they may. */
static void *enter(const char *name, int earlier_calls)
{
    if ((callers++ > 0 && is("serial")) || (omp_get_max_threads() != 1 && is("openmp")) ||
        (mkl_threads != 1 && is("mkl")))
        abort();
    if (earlier_calls == 0)
        (void)fprintf(stderr, "the other BLAS answers for %s\n", name);
    if (earlier_calls < SLOW_CALLS)
        usleep(1000);
    return dlsym(RTLD_NEXT, name);
}

#define FORWARD(name, ...)                                                                         \
    static atomic_int calls;                                                                       \
    __typeof__(name) *original = NULL;                                                             \
    *(void **)&original = enter(#name, calls++);                                                   \
    original(__VA_ARGS__);                                                                         \
    callers--

void cblas_dgemv(CBLAS_ORDER order, CBLAS_TRANSPOSE trans, int m, int n, double alpha,
                 const double *a, int lda, const double *x, int incx, double beta, double *y,
                 int incy)
{
    FORWARD(cblas_dgemv, order, trans, m, n, alpha, a, lda, x, incx, beta, y, incy);
}

void cblas_dtrsv(CBLAS_ORDER order, CBLAS_UPLO Uplo, CBLAS_TRANSPOSE TransA, CBLAS_DIAG Diag, int N,
                 const double *A, int lda, double *X, int incX)
{
    FORWARD(cblas_dtrsv, order, Uplo, TransA, Diag, N, A, lda, X, incX);
}

void cblas_dtrmv(CBLAS_ORDER order, CBLAS_UPLO Uplo, CBLAS_TRANSPOSE TransA, CBLAS_DIAG Diag, int N,
                 const double *A, int lda, double *X, int incX)
{
    FORWARD(cblas_dtrmv, order, Uplo, TransA, Diag, N, A, lda, X, incX);
}
