/* A preload that passes for another BLAS, which OTHER_BLAS names, and aborts if it is called in a
 * way that would make that one run threads, or race. */
#include <cblas.h>
#include <dlfcn.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

int LAPACKE_dpotrf_work(int layout, char half, int n, double *a, int ld)
{
    static atomic_int callers;
    int (*original)(int, char, int, double *, int) = NULL;
    *(void **)&original = dlsym(RTLD_NEXT, __func__);
    if ((callers++ > 0 && is("serial")) || (omp_get_max_threads() != 1 && is("openmp")) ||
        (mkl_threads != 1 && is("mkl")))
        abort();
    usleep(1000); /* so that calls overlap if they may */
    const int info = original(layout, half, n, a, ld);
    callers--;
    return info;
}
