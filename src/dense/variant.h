/* Compiles template.h for one scalar type and one width of register. The including file defines
 * IS_SINGLE, IS_COMPLEX and VECTOR_BYTES. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/vectorize.h"
#include "dense/routines.h"

#if defined(__x86_64__) && VECTOR_BYTES > 16
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define BEGIN_TARGET(features)                                                                     \
    PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define END_TARGET PRAGMA(clang attribute pop)
#else
#define BEGIN_TARGET(features) PRAGMA(GCC push_options) PRAGMA(GCC target(features))
#define END_TARGET PRAGMA(GCC pop_options)
#endif

#if VECTOR_BYTES == 16
#include "dense/template.h"
#elif defined(__x86_64__)
#if VECTOR_BYTES == 32
BEGIN_TARGET("avx2,fma")
#else
BEGIN_TARGET("avx512f,avx512vl,avx512dq,avx512bw,fma")
#endif
#include "dense/template.h"
END_TARGET
#endif
