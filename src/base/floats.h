/* The floating-point environment of library work.
 *
 * A host may trap exceptions, round another way or flush small numbers to zero. Our vector loops
 * compute lanes that they discard, the checks rely on NaN, and the bits must not depend on the
 * host. So work runs in the default environment, and the host gets its own back, flags included. */
#ifndef HIERAX_BASE_FLOATS_H
#define HIERAX_BASE_FLOATS_H

#include <fenv.h>

/* Gives this thread the default environment, and returns the one that it had. */
static inline fenv_t hx_floats_reset(void)
{
    fenv_t host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    return host;
}

static inline void hx_floats_restore(const fenv_t *host)
{
    fesetenv(host);
}

/* A declaration that does the first at once, and the second at the end of its block. */
#define HX_DEFAULT_FLOATS                                                                          \
    const fenv_t host_floats_ __attribute__((cleanup(hx_floats_restore), unused)) =                \
        hx_floats_reset()

#endif
