#include "dense/blas.h"

#include <cblas.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <omp.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

_Static_assert(sizeof(blasint) == sizeof(int), "pivots are ints, so OpenBLAS must not be ILP64");

enum { LEAST_BUFFERS = 50 }; /* in the table of an OpenBLAS without threads */

/* What the process has loaded. */
static struct {
    pthread_once_t once;
    int most_callers;
    bool needs_turns;
    int (*set_mkl_threads)(int); /* for this thread; it returns the old setting */
} library = {.once = PTHREAD_ONCE_INIT};

/* OpenBLAS's setting belongs to the process, and so does this record of it. */
static struct {
    pthread_mutex_t lock;
    int claims, threads;
} process = {.lock = PTHREAD_MUTEX_INITIALIZER};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

/* Whether the shared object that holds this address names the symbol. */
static bool names_symbol(const void *address, const char *symbol)
{
    Dl_info about;
    const struct link_map *object = NULL;
    if (!dladdr1(address, &about, (void **)&object, RTLD_DL_LINKMAP))
        return false;
    uintptr_t names = 0;
    size_t bytes = 0;
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
        else if (entry->d_tag == DT_STRSZ)
            bytes = entry->d_un.d_val;
    }
    if (names < object->l_addr) /* not every processor's loader relocates it */
        names += object->l_addr;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as integers. */
    return names && memmem((const void *)names, bytes, symbol, strlen(symbol));
}

/* OpenBLAS has a fixed table of buffers, two for each of its MAX_THREADS, of which its own threads
 * may hold half. Past it, it prints or crashes. */
int blas_most_callers_of(const char *configuration)
{
    static const char KEY[] = "MAX_THREADS=";
    const char *found = strstr(configuration, KEY);
    if (found)
        return (int)hx_max(strtol(found + strlen(KEY), NULL, 10), 1);
    return strstr(configuration, "SINGLE_THREADED") ? LEAST_BUFFERS : INT_MAX;
}

/* No call tells whether a build without threads has USE_LOCKING, but only then does it use a mutex.
 * An MKL that was loaded first, as by NumPy, answers to the names of BLAS in OpenBLAS's place. */
static void examine_library(void)
{
    const char *configuration = openblas_get_config();
    library.most_callers = blas_most_callers_of(configuration);
    library.needs_turns = openblas_get_parallel() == OPENBLAS_SEQUENTIAL &&
                          !names_symbol(configuration, "pthread_mutex_lock");
    *(void **)&library.set_mkl_threads = dlsym(RTLD_DEFAULT, "MKL_Set_Num_Threads_Local");
}

/* OpenBLAS's OpenMP build goes by the calling thread's OpenMP setting, and not by its own. */
blas_settings blas_confine_thread(void)
{
    blas_settings saved = {0};
    if (openblas_get_parallel() == OPENBLAS_OPENMP) {
        saved.openmp_threads = omp_get_max_threads();
        omp_set_num_threads(1);
    }
    if (library.set_mkl_threads)
        saved.mkl_threads = library.set_mkl_threads(1);
    return saved;
}

blas_settings blas_claim(void)
{
    pthread_once(&library.once, examine_library);
    pthread_mutex_lock(&process.lock);
    if (process.claims == 0)
        process.threads = openblas_get_num_threads();
    const blas_settings saved = blas_confine_thread();
    if (process.claims++ == 0)
        openblas_set_num_threads(1);
    pthread_mutex_unlock(&process.lock);
    return saved;
}

void blas_yield(blas_settings saved)
{
    pthread_mutex_lock(&process.lock);
    if (--process.claims == 0)
        openblas_set_num_threads(process.threads); /* which may also set OpenMP's, so it is first */
    pthread_mutex_unlock(&process.lock);
    if (saved.openmp_threads)
        omp_set_num_threads(saved.openmp_threads);
    if (library.set_mkl_threads)
        library.set_mkl_threads(saved.mkl_threads);
}

int blas_most_callers(void)
{
    pthread_once(&library.once, examine_library);
    return library.most_callers;
}

void blas_take_turn(void)
{
    if (library.needs_turns)
        pthread_mutex_lock(&turn);
}

void blas_end_turn(void)
{
    if (library.needs_turns)
        pthread_mutex_unlock(&turn);
}
