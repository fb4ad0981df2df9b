/* Kernels and progress reports that call back into Python, and the way out for its exceptions: one
 * is set aside, every kernel then fails, and the library's call returns. So Ctrl-C ends it too. */
#include "native.h"

#include <stdatomic.h>

#include "base/timer.h"

static const char KERNEL[] = "hierax.kernel";
static const double SECONDS_BETWEEN_LOOKS = 0.05; /* each may wait for the interpreter's lock */

typedef struct {
    hx_kernel kernel; /* first, and with this whole as its data */
    hx_builtin parameters;
    hx_kernel builtin;
    PyObject *fill; /* borrowed */
    size_t payload_size;
} wrapper;

static PyObject *exceptions, *other_exception;
static PyObject *raised_type, *raised_value, *raised_traceback;
static atomic_bool has_raised;
static _Thread_local bool is_in_callback;
static _Thread_local double next_look; /* for signals; 0 on the library's own threads */

static PyGILState_STATE enter_python(void)
{
    is_in_callback = true;
    return PyGILState_Ensure();
}

static void leave_python(PyGILState_STATE state)
{
    if (PyErr_Occurred() && !atomic_exchange(&has_raised, true))
        PyErr_Fetch(&raised_type, &raised_value, &raised_traceback);
    PyErr_Clear();
    PyGILState_Release(state);
    is_in_callback = false;
}

bool native_has_raised(void)
{
    return has_raised;
}

PyObject *native_result(hx_status status)
{
    if (status == HX_OK)
        Py_RETURN_NONE;
    if (atomic_exchange(&has_raised, false)) {
        PyErr_Restore(raised_type, raised_value, raised_traceback);
        return NULL;
    }
    PyObject *key = PyLong_FromLong(status);
    if (!key)
        return NULL;
    PyObject *type = PyDict_GetItem(exceptions, key);
    Py_DECREF(key);
    return PyErr_Format(type ? type : other_exception, "%s", hx_error_message());
}

void native_notify(void *function, PyObject *(*build)(const void *data), const void *data)
{
    if (has_raised || function == Py_None)
        return;
    const PyGILState_STATE state = enter_python();
    PyObject *arguments = build(data);
    Py_XDECREF(arguments ? PyObject_CallObject(function, arguments) : NULL);
    Py_XDECREF(arguments);
    leave_python(state);
}

typedef struct {
    const char *phase;
    double fraction;
} progress;

static PyObject *build_progress(const void *data)
{
    const progress *p = data;
    return Py_BuildValue("sd", p->phase, p->fraction);
}

void native_progress(void *function, const char *phase, double fraction)
{
    native_notify(function, build_progress, &(progress){phase, fraction});
}

bool native_interrupted(void *Py_UNUSED(function))
{
    if (!has_raised && hx_now() >= next_look) {
        const PyGILState_STATE state = enter_python();
        PyErr_CheckSignals();
        leave_python(state);
        next_look = hx_now() + SECONDS_BETWEEN_LOOKS;
    }
    return has_raised;
}

/* Copies, since the callback or a traceback may keep them. */
static PyObject *pack(const hx_points *points, size_t payload_size)
{
    const Py_ssize_t count = points->count, axis = count * (Py_ssize_t)sizeof(double);
    return Py_BuildValue("(y#y#y#)y#y#y#", points->x, axis, points->y, axis, points->z, axis,
                         points->index, count * sizeof *points->index, points->component,
                         count * sizeof *points->component, payload_size ? points->payloads : NULL,
                         count * payload_size);
}

static int fill_by_callback(void *data, const hx_points *rows, const hx_points *columns,
                            void *block)
{
    const wrapper *self = data;
    if (has_raised || rows->count == 0 || columns->count == 0)
        return has_raised;
    const PyGILState_STATE state = enter_python();
    PyObject *entries = PyObject_CallFunction(self->fill, "NN", pack(rows, self->payload_size),
                                              pack(columns, self->payload_size));
    if (entries)
        memcpy(block, PyBytes_AS_STRING(entries), PyBytes_GET_SIZE(entries));
    Py_XDECREF(entries);
    leave_python(state);
    return has_raised;
}

/* One task may take many blocks, so the calling thread looks for signals here too. */
static int fill_by_builtin(void *data, const hx_points *rows, const hx_points *columns, void *block)
{
    const hx_kernel *builtin = &((const wrapper *)data)->builtin;
    if (next_look > 0 ? native_interrupted(NULL) : has_raised)
        return 1;
    return builtin->entries(builtin->data, rows, columns, block);
}

/* Moves the wrapper into a capsule, and points it at its new place. */
static PyObject *enclose(const wrapper *draft)
{
    PyObject *capsule = native_capsule(KERNEL, draft, sizeof *draft);
    if (capsule) {
        wrapper *self = PyCapsule_GetPointer(capsule, KERNEL);
        self->kernel.data = self;
        self->builtin.data = &self->parameters;
    }
    return capsule;
}

int native_to_kernel(PyObject *capsule, void *kernel)
{
    return (*(const hx_kernel **)kernel = PyCapsule_GetPointer(capsule, KERNEL)) != NULL;
}

static PyObject *builtin_kernel(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    wrapper draft = {0};
    hx_builtin *p = &draft.parameters;
    const char *name = NULL;
    int point_noise = 0;
    if (!PyArg_ParseTuple(arguments, "s(ddd)ddpDD(ddd)d", &name, &p->lengths[0], &p->lengths[1],
                          &p->lengths[2], &p->variance, &p->nugget, &point_noise, p->diagonal,
                          p->wavenumber, &p->periods[0], &p->periods[1], &p->periods[2],
                          &p->smoothness))
        return NULL;
    p->length = p->lengths[0];
    p->point_noise = point_noise;
    hx_status status = hx_family_from_name(name, &p->family);
    if (status == HX_OK)
        status = hx_builtin_kernel(p, &draft.builtin);
    if (status != HX_OK)
        return native_result(status);
    draft.kernel = draft.builtin;
    draft.kernel.entries = fill_by_builtin;
    return Py_BuildValue("NNN", enclose(&draft), PyBool_FromLong(draft.kernel.is_complex),
                         PyBool_FromLong(hx_family_is_covariance(p->family)));
}

static PyObject *callback_kernel(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    wrapper draft = {.kernel.entries = fill_by_callback};
    hx_kernel *k = &draft.kernel;
    int is_complex = 0, smooth = 0;
    if (!PyArg_ParseTuple(arguments, "Oipi(ddd)p(ddd)n", &draft.fill, &k->symmetry, &is_complex,
                          &k->unknowns, &k->lengths[0], &k->lengths[1], &k->lengths[2], &smooth,
                          &k->periods[0], &k->periods[1], &k->periods[2], &draft.payload_size))
        return NULL;
    k->is_complex = is_complex;
    k->smooth = smooth;
    return enclose(&draft);
}

static PyObject *set_exceptions(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    if (!PyArg_ParseTuple(arguments, "O!O", &PyDict_Type, &exceptions, &other_exception))
        return NULL;
    Py_INCREF(exceptions);
    Py_INCREF(other_exception);
    Py_RETURN_NONE;
}

static PyObject *in_callback(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    return PyBool_FromLong(is_in_callback);
}

PyMethodDef native_callback_methods[] = {
    {"builtin_kernel", builtin_kernel, METH_VARARGS, NULL},
    {"callback_kernel", callback_kernel, METH_VARARGS, NULL},
    {"set_exceptions", set_exceptions, METH_VARARGS, NULL},
    {"in_callback", in_callback, METH_NOARGS, NULL},
    {0},
};
