/* The extension module hierax._native, whose signatures are in _native.pyi. The package above it
 * checks the arguments, keeps alive whatever is borrowed here, and makes one call at a time. */
#ifndef HIERAX_PYTHON_NATIVE_H
#define HIERAX_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <hierax.h>

/* Runs a statement without the interpreter's lock. */
#define UNLOCKED(statement)                                                                        \
    do {                                                                                           \
        PyThreadState *thread_ = PyEval_SaveThread();                                              \
        statement;                                                                                 \
        PyEval_RestoreThread(thread_);                                                             \
    } while (0)

extern PyMethodDef native_callback_methods[], native_solver_methods[], native_surface_methods[],
    native_model_methods[];

/* A solver or a model, and the context that it lives on. */
typedef struct {
    hx_context *context;
    hx_solver *solver;
    hx_model *model;
} native_session;

/* Converters for "O&", to a native_session *, to hx_options, and to an array's memory. */
int native_to_session(PyObject *capsule, void *place);
int native_to_options(PyObject *fields, void *place);
int native_to_values(PyObject *array, void *place);

/* A report as a dictionary. */
PyObject *native_report(const hx_report *r);

/* A key and its value, for Py_BuildValue. */
#define NATIVE_FIELD(name) #name, r->name

/* Whether a callback's exception is waiting. */
bool native_has_raised(void);

/* None for HX_OK. Else NULL, with the exception that is waiting or the one of the status. */
PyObject *native_result(hx_status status);

/* A converter for "O&", from a capsule to a const hx_kernel *. */
int native_to_kernel(PyObject *capsule, void *kernel);

/* For hx_options. The first calls `function` unless that is None. The second runs the signal
 * handlers every so often, and tells whether an exception is waiting. */
void native_progress(void *function, const char *phase, double fraction);
bool native_interrupted(void *function);

/* Calls `function`, unless that is None, with the tuple that `build` makes under the lock. */
void native_notify(void *function, PyObject *(*build)(const void *data), const void *data);

/* A capsule that owns a copy of the bytes. */
PyObject *native_capsule(const char *name, const void *contents, size_t size);

#endif
