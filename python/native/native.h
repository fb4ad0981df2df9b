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

extern PyMethodDef native_callback_methods[], native_solver_methods[];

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

/* A capsule that owns a copy of the bytes. */
PyObject *native_capsule(const char *name, const void *contents, size_t size);

#endif
