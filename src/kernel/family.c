/* The names of the built-in kernels. */
#include <hierax/builtin.h>

#include <strings.h>

#include "base/error.h"

static const char *const names[HX_FAMILY_COUNT] = {
    [HX_EXPONENTIAL] = "exponential", [HX_MATERN32] = "matern32", [HX_MATERN52] = "matern52",
    [HX_GAUSSIAN] = "gaussian",       [HX_LAPLACE] = "laplace",   [HX_YUKAWA] = "yukawa",
    [HX_HELMHOLTZ] = "helmholtz",     [HX_MATERN] = "matern",
};

const char *hx_family_name(hx_family family)
{
    return (unsigned)family < HX_FAMILY_COUNT ? names[family] : NULL;
}

hx_status hx_family_from_name(const char *name, hx_family *family)
{
    for (int i = 0; name && i < HX_FAMILY_COUNT; i++) {
        if (strcasecmp(name, names[i]) == 0) {
            *family = (hx_family)i;
            return HX_OK;
        }
    }
    return hx_fail(HX_ERROR_ARGUMENT,
                   "no kernel is called '%s'; choose exponential, matern32, matern52, matern, "
                   "gaussian, laplace, yukawa or helmholtz",
                   name ? name : "");
}

bool hx_family_is_covariance(hx_family family)
{
    return family < HX_LAPLACE || family == HX_MATERN;
}
