/* The calls of solver.h, on a session: a solver and the context that it lives on. */
#include "native.h"

static const char SESSION[] = "hierax.session";

/* MPI has few communicators, and calls take turns, so sessions of the same ranks share a context.
 */
typedef struct shared {
    hx_context *context;
    int64_t sessions;
    struct shared *next;
} shared;

static shared *contexts;

/* Takes a new context, and returns the one to use. If it cannot be listed, nobody shares it. */
static hx_context *share_context(hx_context *context)
{
    for (shared *old = contexts; old; old = old->next)
        if (hx_context_congruent(old->context, context)) {
            hx_context_destroy(&context);
            old->sessions++;
            return old->context;
        }
    shared *fresh = PyMem_RawMalloc(sizeof *fresh);
    if (fresh) {
        *fresh = (shared){context, 1, contexts};
        contexts = fresh;
    }
    return context;
}

static void unshare_context(hx_context *context)
{
    shared **place = &contexts;
    while (*place && (*place)->context != context)
        place = &(*place)->next;
    shared *found = *place;
    if (found && --found->sessions > 0)
        return;
    if (found)
        *place = found->next;
    PyMem_RawFree(found);
    hx_context_destroy(&context);
}

/* Converters for "O&". */

int native_to_session(PyObject *capsule, void *place)
{
    return (*(native_session **)place = PyCapsule_GetPointer(capsule, SESSION)) != NULL;
}

static int to_cloud(PyObject *fields, void *place)
{
    hx_cloud *cloud = place;
    Py_ssize_t size = 0;
    *cloud = (hx_cloud){0};
    return PyArg_ParseTuple(fields, "Liy#z#z#n", &cloud->count, &cloud->dimension,
                            &cloud->coordinates, &size, &cloud->radii, &size, &cloud->payloads,
                            &size, &cloud->payload_size);
}

int native_to_options(PyObject *fields, void *place)
{
    hx_options *options = place;
    *options = (hx_options){.progress = native_progress, .interrupted = native_interrupted};
    return PyArg_ParseTuple(fields, "diiiiO", &options->tolerance, &options->method,
                            &options->check, &options->transport, &options->threads,
                            &options->progress_data);
}

/* The array is the package's own, so its memory stays in place without a view held on it. */
int native_to_values(PyObject *array, void *place)
{
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) != 0)
        return 0;
    *(void **)place = view.buf;
    PyBuffer_Release(&view);
    return 1;
}

static PyObject *mpi_version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(version, &length);
    return PyUnicode_FromString(version);
}

static PyObject *open_session(PyObject *Py_UNUSED(module), PyObject *comm)
{
    native_session s = {0};
    hx_status status = HX_OK;
    const MPI_Fint handle = comm == Py_None ? 0 : (MPI_Fint)PyLong_AsLong(comm);
    if (PyErr_Occurred())
        return NULL;
    UNLOCKED(status = comm == Py_None ? hx_context_create_world(&s.context)
                                      : hx_context_create_fortran(handle, &s.context));
    if (status != HX_OK)
        return native_result(status);
    UNLOCKED(s.context = share_context(s.context));
    return Py_BuildValue("Nii", native_capsule(SESSION, &s, sizeof s), hx_context_rank(s.context),
                         hx_context_size(s.context));
}

static PyObject *close_session(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    native_session *s = NULL;
    if (!native_to_session(capsule, &s))
        return NULL;
    UNLOCKED(hx_solver_destroy(&s->solver); hx_model_destroy(&s->model);
             unshare_context(s->context));
    s->context = NULL;
    Py_RETURN_NONE;
}

/* It also raises an exception that came too late to fail the call before. */
static PyObject *agree(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    int succeeded = 0;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&p", native_to_session, &s, &succeeded))
        return NULL;
    const bool has_raised = native_has_raised();
    UNLOCKED(status = hx_agree(s->context, succeeded && !has_raised ? HX_OK : HX_ERROR_ARGUMENT));
    if (has_raised || status == HX_ERROR_MPI)
        return native_result(status);
    return PyBool_FromLong(status == HX_OK);
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    hx_cloud cloud;
    const hx_kernel *kernel = NULL;
    hx_options options;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", native_to_session, &s, to_cloud, &cloud,
                          native_to_kernel, &kernel, native_to_options, &options))
        return NULL;
    UNLOCKED(status = hx_solver_create(s->context, &cloud, kernel, &options, &s->solver));
    return native_result(status);
}

static PyObject *set_kernel(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    const hx_kernel *kernel = NULL;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&O&", native_to_session, &s, native_to_kernel, &kernel))
        return NULL;
    UNLOCKED(status = hx_solver_set_kernel(s->solver, kernel));
    return native_result(status);
}

static PyObject *apply(hx_status (*call)(hx_solver *, hx_operation, int64_t, const void *, void *),
                       PyObject *arguments)
{
    native_session *s = NULL;
    hx_operation operation = HX_PLAIN;
    int64_t count = 0;
    void *values = NULL;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&iLO&", native_to_session, &s, &operation, &count,
                          native_to_values, &values))
        return NULL;
    UNLOCKED(status = call(s->solver, operation, count, values, values));
    return native_result(status);
}

static PyObject *solve(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return apply(hx_solve, arguments);
}

static PyObject *multiply(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return apply(hx_multiply, arguments);
}

static PyObject *sample(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    int64_t count = 0;
    void *z = NULL, *y = NULL;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&LO&O&", native_to_session, &s, &count, native_to_values, &z,
                          native_to_values, &y))
        return NULL;
    UNLOCKED(status = hx_sample(s->solver, count, z, y));
    return native_result(status);
}

static PyObject *evaluate(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    hx_cloud targets;
    int64_t count = 0;
    void *x = NULL, *y = NULL;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&O&LO&O&", native_to_session, &s, to_cloud, &targets, &count,
                          native_to_values, &x, native_to_values, &y))
        return NULL;
    UNLOCKED(status = hx_evaluate(s->solver, &targets, count, x, y));
    return native_result(status);
}

static PyObject *quadratic_forms(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    hx_cloud targets;
    void *forms = NULL;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", native_to_session, &s, to_cloud, &targets,
                          native_to_values, &forms))
        return NULL;
    UNLOCKED(status = hx_quadratic_forms(s->solver, &targets, forms));
    return native_result(status);
}

static PyObject *logdet(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    native_session *s = NULL;
    double log_modulus = 0, phase = 0;
    hx_status status = HX_OK;
    if (!native_to_session(capsule, &s))
        return NULL;
    UNLOCKED(status = hx_logdet(s->solver, &log_modulus, &phase));
    return status == HX_OK ? Py_BuildValue("dd", log_modulus, phase) : native_result(status);
}

static PyObject *seconds_by_phase(const hx_report *r)
{
    PyObject *seconds = PyDict_New();
    for (int i = 0; seconds && i < HX_PHASE_COUNT; i++) {
        PyObject *value = PyFloat_FromDouble(r->phases[i].seconds);
        if (!value || PyDict_SetItemString(seconds, r->phases[i].name, value) != 0)
            Py_CLEAR(seconds);
        Py_XDECREF(value);
    }
    return seconds;
}

PyObject *native_report(const hx_report *r)
{
    return Py_BuildValue(
        "{sLsisisisisdsLsLsN}", NATIVE_FIELD(unknowns), NATIVE_FIELD(threads), NATIVE_FIELD(method),
        NATIVE_FIELD(iterations), NATIVE_FIELD(factorizations), NATIVE_FIELD(residual),
        NATIVE_FIELD(factor_bytes), NATIVE_FIELD(operator_bytes), "seconds", seconds_by_phase(r));
}

static PyObject *report(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    native_session *s = NULL;
    return native_to_session(capsule, &s) ? native_report(hx_solver_report(s->solver)) : NULL;
}

PyMethodDef native_solver_methods[] = {
    {"mpi_version", mpi_version, METH_NOARGS, NULL},
    {"open", open_session, METH_O, NULL},
    {"close", close_session, METH_O, NULL},
    {"agree", agree, METH_VARARGS, NULL},
    {"create", create, METH_VARARGS, NULL},
    {"set_kernel", set_kernel, METH_VARARGS, NULL},
    {"solve", solve, METH_VARARGS, NULL},
    {"multiply", multiply, METH_VARARGS, NULL},
    {"sample", sample, METH_VARARGS, NULL},
    {"evaluate", evaluate, METH_VARARGS, NULL},
    {"quadratic_forms", quadratic_forms, METH_VARARGS, NULL},
    {"logdet", logdet, METH_O, NULL},
    {"report", report, METH_O, NULL},
    {0},
};
