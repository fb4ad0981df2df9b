/* What a model keeps between calls. With A the covariance of field plus noise over `scale`, and H
 * the trend's terms at the sites, the values are mean + H beta + r. */
#ifndef HIERAX_MODEL_STATE_H
#define HIERAX_MODEL_STATE_H

#include "base/memory.h"
#include "kernel/radial.h"
#include "model/pivot.h"
#include "model/sites.h"

/* What the kernel gives in a target's row: from 0 on, its derivative along that axis. */
enum { ROWS_OF_UNITS = -2, ROWS_OF_VALUES = -1 };

struct hx_model {
    hx_context *context;
    hx_model_settings settings;
    hx_options options;
    int dimension, outputs; /* as the user gave them */
    int64_t first, total;   /* this rank's first site, and the sites of all */
    site_set sites;
    trend_basis basis;
    double sides[3];     /* of the sites' box */
    double spread;       /* the first output's mean square about its ordinary least-squares trend */
    double plain_logdet; /* of H^T H */

    hx_solver *solver;
    hx_covariance covariance; /* of A */
    double scale;
    hx_kernel builtin;
    radial_kernel radial;
    bool is_definite;         /* a spline's kernel is made so */
    int rows;                 /* ROWS_OF_VALUES between calls */
    hx_covariance planted;    /* the covariance that the solver's tree was made for */
    double planted_tolerance; /* and the tolerance */
    hx_report retired;        /* the sums over earlier solvers */

    bool is_concluded;
    double *known;                      /* [H r] */
    double *solved;                     /* A^-1 [H r] */
    double *beta;                       /* a column for each output */
    double *scratch;                    /* as large as H, and a column more */
    small_matrix inverse;               /* of H^T A^-1 H */
    double logdet, gram_logdet, misfit; /* of A, of H^T A^-1 H, and r^T A^-1 r */
    double residual;                    /* of the solve */
    int iterations;                     /* likewise */
    hx_model_summary fit;               /* the fields that a fit sets */
};

static inline bool model_is_spline(const hx_model *m)
{
    return m->settings.spline != HX_SPLINE_NONE;
}

/* The outputs' columns of `known` or `solved`. */
static inline double *model_outputs(const hx_model *m, double *columns)
{
    return columns + m->basis.terms * m->sites.count;
}

#endif
