/* The module's entry point and constants. */
#include "native.h"

static void free_capsule(PyObject *capsule)
{
    PyMem_Free(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)));
}

PyObject *native_capsule(const char *name, const void *contents, size_t size)
{
    void *copy = PyMem_Malloc(size);
    if (!copy)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(memcpy(copy, contents, size), name, free_capsule);
    if (!capsule)
        PyMem_Free(copy);
    return capsule;
}

#define CONSTANT(name) #name, HX_##name
static const struct {
    const char *name;
    int value;
} constants[] = {
    {CONSTANT(ERROR_ARGUMENT)},
    {CONSTANT(ERROR_MEMORY)},
    {CONSTANT(ERROR_KERNEL)},
    {CONSTANT(ERROR_SINGULAR)},
    {CONSTANT(ERROR_INDEFINITE)},
    {CONSTANT(ERROR_ACCURACY)},
    {CONSTANT(METHOD_AUTO)},
    {CONSTANT(METHOD_DIRECT)},
    {CONSTANT(METHOD_ITERATIVE)},
    {CONSTANT(CHECK_AUTO)},
    {CONSTANT(CHECK_ALL)},
    {CONSTANT(CHECK_SAMPLED)},
    {CONSTANT(PLAIN)},
    {CONSTANT(TRANSPOSE)},
    {CONSTANT(ADJOINT)},
    {CONSTANT(GENERAL)},
    {CONSTANT(SYMMETRIC)},
    {CONSTANT(POSITIVE_DEFINITE)},
    {CONSTANT(PLANE_WAVE)},
    {CONSTANT(POINT_SOURCE)},
    {CONSTANT(VIBRATION)},
    {CONSTANT(TRANSPORT_AUTO)},
    {CONSTANT(TRANSPORT_P2P)},
    {CONSTANT(TRANSPORT_SHARED)},
    {CONSTANT(TRANSPORT_COLLECTIVE)},
};

static int populate(PyObject *module)
{
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++) {
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) != 0)
            return -1;
    }
    return PyModule_AddStringConstant(module, "VERSION", PACKAGE_VERSION) ||
           PyModule_AddFunctions(module, native_callback_methods) ||
           PyModule_AddFunctions(module, native_surface_methods) ||
           PyModule_AddFunctions(module, native_solver_methods) ||
           PyModule_AddFunctions(module, native_model_methods);
}

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "hierax._native",
                                     .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && populate(module) != 0)
        Py_CLEAR(module);
    return module;
}
