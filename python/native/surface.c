/* The calls of surface.h. A job is a capsule of its handle, and the package destroys it. Inputs
 * come as bytes, laid out as the library reads them. */
#include "native.h"

static const char JOB[] = "hierax.job";

typedef struct {
    hx_capacitance *capacitance;
    hx_acoustics *acoustics;
} job;

static int to_job(PyObject *capsule, void *place)
{
    return (*(job **)place = PyCapsule_GetPointer(capsule, JOB)) != NULL;
}

static int to_mesh(PyObject *fields, void *place)
{
    hx_mesh *m = place;
    Py_ssize_t size = 0;
    return PyArg_ParseTuple(fields, "LLy#y#Ly#", &m->vertex_count, &m->triangle_count, &m->vertices,
                            &size, &m->triangles, &size, &m->group_count, &m->groups, &size);
}

static int to_mesh_options(PyObject *fields, void *place)
{
    hx_mesh_options *options = place;
    int as_given = 0;
    const int parsed =
        PyArg_ParseTuple(fields, "dpLO&", &options->accuracy, &as_given, &options->max_triangles,
                         native_to_options, &options->solver);
    options->as_given = as_given;
    return parsed;
}

static PyObject *new_job(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    return native_capsule(JOB, &(job){0}, sizeof(job));
}

static PyObject *destroy_job(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    job *j = NULL;
    if (!to_job(capsule, &j))
        return NULL;
    UNLOCKED(hx_capacitance_destroy(&j->capacitance); hx_acoustics_destroy(&j->acoustics));
    Py_RETURN_NONE;
}

static PyObject *broadcast(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    int64_t bytes = 0;
    void *values = NULL;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&LO&", native_to_session, &s, &bytes, native_to_values,
                          &values))
        return NULL;
    UNLOCKED(status = hx_broadcast(s->context, HX_BYTE, bytes, values, 0));
    return native_result(status);
}

static PyObject *mesh_report(hx_status status, const hx_mesh_report *r)
{
    return status == HX_OK ? Py_BuildValue("dL", r->error, r->triangles) : native_result(status);
}

static PyObject *solve_capacitance(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    job *j = NULL;
    hx_mesh shape;
    double ambient = 0;
    const double *dielectrics = NULL;
    Py_ssize_t size = 0;
    hx_mesh_options options;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&O&O&dy#O&", native_to_session, &s, to_job, &j, to_mesh,
                          &shape, &ambient, &dielectrics, &size, to_mesh_options, &options))
        return NULL;
    UNLOCKED(status = hx_capacitance_solve(s->context, &shape, ambient, dielectrics, &options,
                                           &j->capacitance));
    if (status != HX_OK)
        return native_result(status);
    const hx_capacitance_report *r = hx_capacitance_result(j->capacitance);
    return Py_BuildValue("y#y#N", r->groups, (Py_ssize_t)(r->conductors * sizeof *r->groups),
                         r->farads, (Py_ssize_t)(r->conductors * r->conductors * sizeof *r->farads),
                         mesh_report(status, &r->mesh));
}

static PyObject *capacitance_values(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    job *j = NULL;
    int64_t count = 0;
    const double *points = NULL;
    Py_ssize_t size = 0;
    double *densities = NULL, *potentials = NULL, *fields = NULL;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&(Ly#)O&O&O&", to_job, &j, &count, &points, &size,
                          native_to_values, &densities, native_to_values, &potentials,
                          native_to_values, &fields))
        return NULL;
    UNLOCKED(status = hx_capacitance_densities(j->capacitance, densities));
    if (status == HX_OK)
        UNLOCKED(status = hx_capacitance_field(j->capacitance, count, points, potentials, fields));
    return native_result(status);
}

static PyObject *create_acoustics(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    native_session *s = NULL;
    job *j = NULL;
    hx_mesh shape;
    const hx_boundary *boundaries = NULL; /* of the rest, and then of each group */
    Py_ssize_t size = 0;
    hx_mesh_options options;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&O&O&y#O&", native_to_session, &s, to_job, &j, to_mesh,
                          &shape, &boundaries, &size, to_mesh_options, &options))
        return NULL;
    UNLOCKED(status = hx_acoustics_create(s->context, &shape, boundaries, boundaries + 1, &options,
                                          &j->acoustics));
    return native_result(status);
}

static PyObject *acoustics_solve(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    job *j = NULL;
    Py_complex k;
    int64_t count = 0;
    const hx_wave *waves = NULL;
    Py_ssize_t size = 0;
    hx_mesh_report report;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&DLy#", to_job, &j, &k, &count, &waves, &size))
        return NULL;
    UNLOCKED(status = hx_acoustics_solve(j->acoustics, (hx_wavenumber){k.real, k.imag}, count,
                                         waves, &report));
    return mesh_report(status, &report);
}

static PyObject *acoustics_values(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    job *j = NULL;
    int64_t view_count = 0, count = 0;
    const double *views = NULL, *points = NULL;
    Py_ssize_t size = 0;
    void *back = NULL, *far = NULL, *scattered = NULL, *total = NULL, *pressures = NULL;
    hx_status status = HX_OK;
    if (!PyArg_ParseTuple(arguments, "O&(Ly#)(Ly#)O&O&O&O&O&", to_job, &j, &view_count, &views,
                          &size, &count, &points, &size, native_to_values, &back, native_to_values,
                          &far, native_to_values, &scattered, native_to_values, &total,
                          native_to_values, &pressures))
        return NULL;
    UNLOCKED(status = hx_acoustics_backscatter(j->acoustics, back));
    if (status == HX_OK)
        UNLOCKED(status = hx_acoustics_far_field(j->acoustics, view_count, views, far));
    if (status == HX_OK)
        UNLOCKED(status = hx_acoustics_field(j->acoustics, count, points, scattered, total));
    if (status == HX_OK)
        UNLOCKED(status = hx_acoustics_pressures(j->acoustics, pressures));
    return native_result(status);
}

PyMethodDef native_surface_methods[] = {
    {"new_job", new_job, METH_NOARGS, NULL},
    {"destroy_job", destroy_job, METH_O, NULL},
    {"broadcast", broadcast, METH_VARARGS, NULL},
    {"capacitance_solve", solve_capacitance, METH_VARARGS, NULL},
    {"capacitance_values", capacitance_values, METH_VARARGS, NULL},
    {"acoustics_create", create_acoustics, METH_VARARGS, NULL},
    {"acoustics_solve", acoustics_solve, METH_VARARGS, NULL},
    {"acoustics_values", acoustics_values, METH_VARARGS, NULL},
    {0},
};
