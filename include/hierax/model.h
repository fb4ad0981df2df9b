/* Gaussian processes and splines through scattered values: kriging with a trend.
 *
 * A value is a trend, plus a field, plus independent noise. The trend is a known mean, a polynomial
 * in the coordinates and a multiple of each covariate, with coefficients by generalized least
 * squares. The field has a covariance, or a spline's kernel in its place.
 *
 * Arrays of results and of values are column-major, with a row for each of this rank's sites. Work
 * is done when it is first needed, and kept. The rules in context.h apply, and after a failure the
 * model is still usable. Results have the same bits on any number of ranks and threads. */
#ifndef HIERAX_MODEL_H
#define HIERAX_MODEL_H

#include <hierax/builtin.h>
#include <hierax/solver.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { HX_MAX_TERMS = 64 }; /* of a trend: its monomials and covariates */

/* With r the distance times epsilon. */
typedef enum {
    HX_SPLINE_NONE,
    HX_SPLINE_LINEAR,               /* -r */
    HX_SPLINE_THIN_PLATE,           /* r^2 log r */
    HX_SPLINE_CUBIC,                /* r^3 */
    HX_SPLINE_QUINTIC,              /* -r^5 */
    HX_SPLINE_MULTIQUADRIC,         /* -sqrt(1 + r^2) */
    HX_SPLINE_INVERSE_MULTIQUADRIC, /* 1 / sqrt(1 + r^2) */
    HX_SPLINE_INVERSE_QUADRATIC,    /* 1 / (1 + r^2) */
    HX_SPLINE_GAUSSIAN,             /* exp(-r^2) */
    HX_SPLINE_COUNT
} hx_spline;

/* Local. SciPy's name, such as "thin_plate_spline"; NULL if there is no such spline. */
const char *hx_spline_name(hx_spline spline);

/* Local. Finds a spline by its name, in any letter case. Fails with HX_ERROR_ARGUMENT. */
hx_status hx_spline_from_name(const char *name, hx_spline *spline);

/* Local. The least degree with which the spline always exists; -1 if it needs no polynomial. */
int hx_spline_least_degree(hx_spline spline);

/* Local. Whether epsilon sets the kernel's shape, and so has no default. */
bool hx_spline_needs_epsilon(hx_spline spline);

typedef struct {
    hx_builtin kernel;
    /* In degrees: the kernel's first two axes are the coordinates' turned by it, counterclockwise.
     */
    double angle;
} hx_covariance;

/* Zero gives each default. The same on every rank. */
typedef struct {
    /* A spline takes only the kernel's nugget and point_noise, which are its smoothing. */
    hx_covariance covariance;
    hx_spline spline;
    double epsilon;  /* of a spline; default 1, unless it is needed */
    double mean;     /* what is known of the trend */
    int degree;      /* of the polynomial; default 0, a constant; -1 for none */
    int covariates;  /* at each site */
    bool on_sphere;  /* coordinates are longitude and latitude in degrees; lengths, chords in km */
    bool restricted; /* the likelihood is that of the contrasts which the trend leaves (REML) */
} hx_model_settings;

/* This rank's places of observation, or of prediction. They are copied where they are passed. */
typedef struct {
    int64_t count;
    int dimension;             /* 1, 2 or 3 */
    const double *coordinates; /* `dimension` values a site */
    const double *covariates;  /* so many a site as the settings say */
    const double *noise;       /* with point_noise, each observation's own variance */
} hx_sites;

typedef struct hx_model hx_model;

/* Collective. `values` has `outputs` columns, which share the kernel; with none, the model is a
 * prior with no trend but its mean. The options may be NULL. Their default tolerance is lowered for
 * up to 50,000 sites, where double precision allows. The caller owns the model, and the context
 * must outlive it. It is NULL after a failure: HX_ERROR_ARGUMENT, also if the sites do not
 * determine the trend, HX_ERROR_MEMORY or HX_ERROR_MPI. */
hx_status hx_model_create(hx_context *context, const hx_sites *sites, int outputs,
                          const double *values, const hx_model_settings *settings,
                          const hx_options *options, hx_model **model);

/* Collective. Frees the model and clears the handle, which may be empty. */
void hx_model_destroy(hx_model **model);

/* Parameters, as bits of a set. */
enum { HX_LENGTH = 1, HX_VARIANCE = 2, HX_NUGGET = 4, HX_SMOOTHNESS = 8, HX_ANGLE = 16 };

/* Local. The name of one, such as "length"; else NULL. */
const char *hx_parameter_name(int parameter);

/* Local. Adds a parameter to a set by its name. Fails with HX_ERROR_ARGUMENT. */
hx_status hx_parameter_add(const char *name, int *set);

/* Zero gives each default. The same on every rank, but for `step`. */
typedef struct {
    int fixed;        /* the parameters that keep their values */
    bool anisotropic; /* fit a length for each axis, as also if the kernel has them */
    bool rotated;     /* fit those, and the angle */
    /* Called on rank 0 after each exact likelihood. It must not call the library. */
    void (*step)(void *data, const hx_covariance *covariance, double log_likelihood);
    void *step_data;
} hx_fit_options;

/* The calls from here on are collective, and keep no pointer. Each may return any status but
 * HX_ERROR_SYSTEM. */

/* Maximizes the likelihood of one output over the covariance's parameters. If the kernel has a
 * length, its parameters are the start of a local search; else the search is over all scales. Rank
 * 0 holds a copy of all the sites meanwhile. The options may be NULL. */
hx_status hx_model_fit(hx_model *model, const hx_fit_options *options);

typedef struct {
    hx_covariance covariance;
    double log_likelihood; /* of one output of a Gaussian process; else NaN */
    double logdet;         /* of the observations' covariance; NaN for a spline */

    /* The monomials' coefficients, by degree and then as in 1, x, y, x^2, x y, y^2, and then the
     * covariates'. The first, if a constant's, includes the mean. They are the first output's, and
     * NaN for a spline, whose kernel holds a polynomial too. */
    int terms;
    double coefficients[HX_MAX_TERMS], coefficient_errors[HX_MAX_TERMS];

    /* Of the latest fit. Standard errors come from the observed information. They are 0 for what
     * was not fitted, and NaN at a bound or where the likelihood is flat. */
    hx_covariance errors;
    int fitted, at_least, at_most; /* sets: the parameters, and those at an end of their range */
    int evaluations;               /* of the exact likelihood */
    double best_nugget; /* below the nugget, if that was raised to keep the tolerance in reach */

    hx_report report; /* its factorizations and phases are those of the model's whole life */
} hx_model_summary;

/* Solves, if that is still to do, and describes the result. */
hx_status hx_model_summarize(hx_model *model, hx_model_summary *summary);

/* The mean of trend plus field at the targets, for each output. Unless NULL on all ranks,
 * `variances` gets a Gaussian process's, without noise and with the trend's uncertainty. */
hx_status hx_model_predict(hx_model *model, const hx_sites *targets, double *means,
                           double *variances);

/* A spline's derivatives at the targets: a column for each output along the first axis, then along
 * the second, and so on. Not on the sphere. */
hx_status hx_model_differentiate(hx_model *model, const hx_sites *targets, double *gradients);

/* The mean and variance of each value given all the others, its noise included, with the trend
 * estimated anew. They are NaN and infinite where the others do not determine the trend. */
hx_status hx_model_leave_one_out(hx_model *model, double *means, double *variances);

/* `count` draws of the values from a Gaussian process's prior, noise included. */
hx_status hx_model_sample(hx_model *model, int64_t count, uint64_t seed, double *draws);

/* `count` joint draws of trend plus field at the targets, given the one output. They hold white
 * noise of 1e-10 sqrt(n) times the variance, for n sites and targets. */
hx_status hx_model_draw(hx_model *model, const hx_sites *targets, int64_t count, uint64_t seed,
                        double *draws);

#ifdef __cplusplus
}
#endif
#endif
