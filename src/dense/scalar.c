/* Chooses among the compiled variants of a scalar type, by what the processor has. */
#include "dense/routines.h"

#define VARIANT(bytes, is_complex, is_single)                                                      \
    ((is_complex) ? ((is_single) ? &scalar_c##bytes : &scalar_z##bytes)                            \
                  : ((is_single) ? &scalar_s##bytes : &scalar_d##bytes))

/* The features are those that variant.h compiles for. */
const scalar *scalar_variant(int vector_bytes, bool is_complex, bool is_single)
{
#if defined(__x86_64__) && !defined(HX_WITHOUT_AVX512)
    if (vector_bytes == 64 && __builtin_cpu_supports("avx512f") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))
        return VARIANT(64, is_complex, is_single);
#endif
#if defined(__x86_64__) && !defined(HX_WITHOUT_AVX2)
    if (vector_bytes == 32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return VARIANT(32, is_complex, is_single);
#endif
    return vector_bytes == 16 ? VARIANT(16, is_complex, is_single) : NULL;
}

const scalar *scalar_type(bool is_complex, bool is_single)
{
    const scalar *type = NULL;
    for (int bytes = LINE_BYTES; !type; bytes /= 2)
        type = scalar_variant(bytes, is_complex, is_single);
    return type;
}
