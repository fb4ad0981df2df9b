/* The calls of model.h, on a session. */
#include "native.h"

/* Converters for "O&". */

static int to_sites(PyObject *fields, void *place)
{
    hx_sites *sites = place;
    Py_ssize_t size = 0;
    return PyArg_ParseTuple(fields, "Liy#y#z#", &sites->count, &sites->dimension,
                            &sites->coordinates, &size, &sites->covariates, &size, &sites->noise,
                            &size);
}

static int to_covariance(PyObject *fields, void *place)
{
    hx_covariance *c = place;
    hx_builtin *k = &c->kernel;
    return PyArg_ParseTuple(fields, "d(ddd)dddd", &k->length, &k->lengths[0], &k->lengths[1],
                            &k->lengths[2], &k->variance, &k->nugget, &k->smoothness, &c->angle);
}

static PyObject *from_covariance(const hx_covariance *c)
{
    const hx_builtin *k = &c->kernel;
    return Py_BuildValue("d(ddd)dddd", k->length, k->lengths[0], k->lengths[1], k->lengths[2],
                         k->variance, k->nugget, k->smoothness, c->angle);
}

static int succeeds(hx_status status)
{
    return status == HX_OK || native_result(status);
}

static int to_settings(PyObject *fields, void *place)
{
    hx_model_settings *s = place;
    const char *name = NULL;
    int flags[4] = {0};
    *s = (hx_model_settings){0};
    if (!PyArg_ParseTuple(fields, "spO&pddiipp", &name, &flags[0], to_covariance, &s->covariance,
                          &flags[1], &s->epsilon, &s->mean, &s->degree, &s->covariates, &flags[2],
                          &flags[3]))
        return 0;
    s->covariance.kernel.point_noise = flags[1];
    s->on_sphere = flags[2];
    s->restricted = flags[3];
    return succeeds(flags[0] ? hx_spline_from_name(name, &s->spline)
                             : hx_family_from_name(name, &s->covariance.kernel.family));
}

static int to_values_or_null(PyObject *array, void *place)
{
    return array == Py_None || native_to_values(array, place);
}

static PyObject *least_degree(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name = NULL;
    hx_spline spline = HX_SPLINE_NONE;
    if (!PyArg_ParseTuple(arguments, "s", &name) || !succeeds(hx_spline_from_name(name, &spline)))
        return NULL;
    return PyLong_FromLong(hx_spline_least_degree(spline));
}

static PyObject *parameter_bit(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name = NULL;
    int set = 0;
    if (!PyArg_ParseTuple(arguments, "s", &name) || !succeeds(hx_parameter_add(name, &set)))
        return NULL;
    return PyLong_FromLong(set);
}

static PyObject *create_model(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    hx_sites sites;
    int outputs = 0;
    const double *values = NULL;
    Py_ssize_t size = 0;
    hx_model_settings settings;
    hx_options options;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&O&iy#O&O&", native_to_session, &s, to_sites, &sites,
                          &outputs, &values, &size, to_settings, &settings, native_to_options,
                          &options))
        return NULL;
    UNLOCKED(status = hx_model_create(s->context, &sites, outputs, values, &settings, &options,
                                      &s->model));
    return native_result(status);
}

typedef struct {
    const hx_covariance *covariance;
    double log_likelihood;
} step;

static PyObject *build_step(const void *data)
{
    const step *s = data;
    return Py_BuildValue("Nd", from_covariance(s->covariance), s->log_likelihood);
}

static void show_step(void *function, const hx_covariance *covariance, double log_likelihood)
{
    native_notify(function, build_step, &(step){covariance, log_likelihood});
}

static PyObject *fit(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    hx_fit_options options = {.step = show_step};
    int anisotropic = 0, rotated = 0;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&(ippO)", native_to_session, &s, &options.fixed,
                          &anisotropic, &rotated, &options.step_data))
        return NULL;
    options.anisotropic = anisotropic;
    options.rotated = rotated;
    UNLOCKED(status = hx_model_fit(s->model, &options));
    return native_result(status);
}

static PyObject *summarize(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    native_session *s = NULL;
    hx_model_summary all, *r = &all;
    hx_status status = HX_OK;
    if (!native_to_session(capsule, &s))
        return NULL;
    UNLOCKED(status = hx_model_summarize(s->model, r));
    if (status != HX_OK)
        return native_result(status);
    const Py_ssize_t bytes = r->terms * (Py_ssize_t)sizeof(double);
    return Py_BuildValue("{sNsNsNsy#sy#sdsisisisd}", "covariance", from_covariance(&r->covariance),
                         "errors", from_covariance(&r->errors), "report", native_report(&r->report),
                         NATIVE_FIELD(coefficients), bytes, NATIVE_FIELD(coefficient_errors), bytes,
                         NATIVE_FIELD(log_likelihood), NATIVE_FIELD(fitted), NATIVE_FIELD(at_least),
                         NATIVE_FIELD(at_most), NATIVE_FIELD(best_nugget));
}

static PyObject *predict(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    hx_sites targets;
    double *means = NULL, *variances = NULL;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", native_to_session, &s, to_sites, &targets,
                          native_to_values, &means, to_values_or_null, &variances))
        return NULL;
    UNLOCKED(status = hx_model_predict(s->model, &targets, means, variances));
    return native_result(status);
}

static PyObject *differentiate(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    hx_sites targets;
    double *gradients = NULL;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", native_to_session, &s, to_sites, &targets,
                          native_to_values, &gradients))
        return NULL;
    UNLOCKED(status = hx_model_differentiate(s->model, &targets, gradients));
    return native_result(status);
}

static PyObject *leave_one_out(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    double *means = NULL, *variances = NULL;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", native_to_session, &s, native_to_values, &means,
                          native_to_values, &variances))
        return NULL;
    UNLOCKED(status = hx_model_leave_one_out(s->model, means, variances));
    return native_result(status);
}

static PyObject *draw(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    hx_sites targets;
    int64_t count = 0;
    uint64_t seed = 0;
    double *draws = NULL;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&O&LKO&", native_to_session, &s, to_sites, &targets, &count,
                          &seed, native_to_values, &draws))
        return NULL;
    UNLOCKED(status = hx_model_draw(s->model, &targets, count, seed, draws));
    return native_result(status);
}

PyMethodDef native_model_methods[] = {
    {"least_degree", least_degree, METH_VARARGS, NULL},
    {"parameter_bit", parameter_bit, METH_VARARGS, NULL},
    {"create_model", create_model, METH_VARARGS, NULL},
    {"fit", fit, METH_VARARGS, NULL},
    {"summarize", summarize, METH_O, NULL},
    {"predict", predict, METH_VARARGS, NULL},
    {"differentiate", differentiate, METH_VARARGS, NULL},
    {"leave_one_out", leave_one_out, METH_VARARGS, NULL},
    {"draw", draw, METH_VARARGS, NULL},
    {0},
};
