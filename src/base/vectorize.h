#ifndef HIERAX_BASE_VECTORIZE_H
#define HIERAX_BASE_VECTORIZE_H

#include <stdint.h> /* for __GLIBC__ */

/* The loader would run the code that chooses before ThreadSanitizer is ready for it. */
#if defined(__SANITIZE_THREAD__)
#define HX_SANITIZES_THREADS
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define HX_SANITIZES_THREADS
#endif
#endif

/* Compiles a static function for each vector width; the loader picks the processor's widest. Older
 * compilers can choose by only one feature, so their AVX2 does not fuse products. Clang 14 gives
 * each choice a global name, which clashes where two files have a function of one name. */
#if !defined(__x86_64__) || !defined(__GLIBC__) || defined(HX_SANITIZES_THREADS)
#define HX_VECTORIZED
#elif defined(__clang__) ? __clang_major__ >= 19 : __GNUC__ >= 12
#define HX_VECTORIZED __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#elif !defined(__clang__) || __clang_major__ >= 16
#define HX_VECTORIZED __attribute__((target_clones("default", "avx2", "avx512f")))
#else
#define HX_VECTORIZED
#endif

/* Unrolls a loop of up to 16 turns, whose count is known once its function is inlined. Given a
 * count, Clang would unroll before that. */
#ifdef __clang__
#define HX_UNROLLED _Pragma("clang loop unroll(full)")
#else
#define HX_UNROLLED _Pragma("GCC unroll 16")
#endif

#endif
