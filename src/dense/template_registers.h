/* The part of template.h that differs between processors: a vector register, and a few operations.
 *
 * fused(a, b, c)          a b + c, rounded once where the processor can
 * first_entries(count)    names a register's first entries, or all if there are fewer
 * load_first, store_first touch only those in memory; the other lanes load as zeros
 * swap_parts(x)           exchanges the real and imaginary part of each entry
 * interleave(a, b, ...)   a step of a transposition, which takes the low or high halves of both */
#define INLINE static inline __attribute__((always_inline))

typedef REAL lanes __attribute__((vector_size(VECTOR_BYTES), may_alias));
typedef lanes loose_lanes __attribute__((aligned(sizeof(REAL))));
typedef __typeof__(_Generic((REAL)0, float : (int32_t)0, double : (int64_t)0)) lane_integer;
typedef lane_integer lane_mask __attribute__((vector_size(VECTOR_BYTES)));
enum { LANES = VECTOR_BYTES / sizeof(REAL), EACH = LANES / PARTS /* entries in a register */ };

#if VECTOR_BYTES > 16 || defined(__aarch64__)
#define HAS_FUSED true
#else
#define HAS_FUSED false
#endif

#if IS_SINGLE
#define INTRINSIC(name) JOIN(name, _, ps)
#else
#define INTRINSIC(name) JOIN(name, _, pd)
#endif

INLINE lanes broadcast(REAL x)
{
    return x - (lanes){0};
}

INLINE lane_mask lane_numbers(void)
{
    lane_mask numbers = {0};
    HX_UNROLLED
    for (int i = 0; i < LANES; i++)
        numbers[i] = i;
    return numbers;
}

/* Where lane i of a perfect shuffle of two registers' low halves comes from. */
INLINE int shuffled_lane(int i)
{
    return i / PARTS % 2 * LANES + i / PARTS / 2 * PARTS + i % PARTS;
}

#if VECTOR_BYTES == 64
typedef uint16_t lane_prefix;

INLINE lanes fused(lanes a, lanes b, lanes c)
{
    return INTRINSIC(_mm512_fmadd)(a, b, c);
}

INLINE lane_prefix first_entries(int count)
{
    return (uint16_t)((1U << hx_min(count, EACH) * PARTS) - 1);
}

INLINE lanes load_first(const void *from, lane_prefix first)
{
    return INTRINSIC(_mm512_maskz_loadu)(first, from);
}

INLINE void store_first(void *to, lane_prefix first, lanes x)
{
    INTRINSIC(_mm512_mask_storeu)(to, first, x);
}

INLINE lanes swap_parts(lanes x)
{
    return INTRINSIC(_mm512_permute)(x, IS_SINGLE ? 0xB1 : 0x55);
}

INLINE lanes interleave(lanes a, lanes b, bool is_high, bool is_first_step)
{
    lane_mask sources = {0};
    (void)is_first_step;
    HX_UNROLLED
    for (int i = 0; i < LANES; i++)
        sources[i] = shuffled_lane(i) + is_high * LANES / 2;
    return INTRINSIC(_mm512_permutex2var)(a, (__m512i)sources, b);
}

#else
typedef int lane_prefix;

INLINE lane_prefix first_entries(int count)
{
    return (count < EACH ? count : EACH) * PARTS;
}

#if VECTOR_BYTES == 32
INLINE lanes fused(lanes a, lanes b, lanes c)
{
    return INTRINSIC(_mm256_fmadd)(a, b, c);
}

INLINE lanes load_first(const void *from, lane_prefix first)
{
    if (__builtin_constant_p(first) && first == LANES)
        return *(const loose_lanes *)from;
    return INTRINSIC(_mm256_maskload)(from, (__m256i)(lane_numbers() < first));
}

/* In pieces, since AMD's processors take tens of cycles over a masked store. */
INLINE void store_first(void *to, lane_prefix first, lanes x)
{
    if (first == LANES) {
        *(loose_lanes *)to = x;
        return;
    }
    const size_t bytes = (size_t)first * sizeof(REAL);
    __m128i piece = _mm256_castsi256_si128((__m256i)x);
    if (bytes & 16) {
        memcpy(to, &piece, 16);
        piece = _mm256_extracti128_si256((__m256i)x, 1);
    }
    if (sizeof(entry) <= 8 && bytes & 8) {
        memcpy((char *)to + (bytes & 16), &piece, 8);
        piece = _mm_unpackhi_epi64(piece, piece);
    }
    if (sizeof(entry) == 4 && bytes & 4)
        memcpy((char *)to + (bytes & 24), &piece, 4);
}

INLINE lanes swap_parts(lanes x)
{
    return INTRINSIC(_mm256_permute)(x, IS_SINGLE ? 0xB1 : 0x5);
}

/* Shuffles are quick only within each half of a register. So the first step moves whole halves, and
 * the others work within them, which comes to the same. */
INLINE lanes interleave(lanes a, lanes b, bool is_high, bool is_first_step)
{
    if (is_first_step)
        return is_high ? INTRINSIC(_mm256_permute2f128)(a, b, 0x31)
                       : INTRINSIC(_mm256_permute2f128)(a, b, 0x20);
    if (sizeof(entry) == sizeof(float))
        return (lanes)(is_high ? _mm256_unpackhi_ps((__m256)a, (__m256)b)
                               : _mm256_unpacklo_ps((__m256)a, (__m256)b));
    return (lanes)(is_high ? _mm256_unpackhi_pd((__m256d)a, (__m256d)b)
                           : _mm256_unpacklo_pd((__m256d)a, (__m256d)b));
}

#else
INLINE lanes fused(lanes a, lanes b, lanes c)
{
#if defined(__aarch64__) && IS_SINGLE
    return vfmaq_f32(c, a, b);
#elif defined(__aarch64__)
    return vfmaq_f64(c, a, b);
#else
    return a * b + c;
#endif
}

INLINE lanes load_first(const void *from, lane_prefix first)
{
    if (first == LANES)
        return *(const loose_lanes *)from;
    lanes x = {0};
    HX_UNROLLED
    for (int i = 0; i < LANES - PARTS; i++)
        if (i < first)
            x[i] = ((const REAL *)from)[i];
    return x;
}

INLINE void store_first(void *to, lane_prefix first, lanes x)
{
    if (first == LANES) {
        *(loose_lanes *)to = x;
        return;
    }
    HX_UNROLLED
    for (int i = 0; i < LANES - PARTS; i++)
        if (i < first)
            ((REAL *)to)[i] = x[i];
}

INLINE lanes swap_parts(lanes x)
{
    lanes swapped = {0};
    HX_UNROLLED
    for (int i = 0; i < LANES; i++)
        swapped[i] = x[i ^ 1];
    return swapped;
}

INLINE lanes interleave(lanes a, lanes b, bool is_high, bool is_first_step)
{
    lanes x = {0};
    (void)is_first_step;
    HX_UNROLLED
    for (int i = 0; i < LANES; i++)
        x[i] = (shuffled_lane(i) < LANES ? a : b)[(shuffled_lane(i) + is_high * LANES / 2) % LANES];
    return x;
}
#endif
#endif

/* What to touch of register v, in a run of `tall` that ends with a partial one. */
INLINE lane_prefix prefix_at(int v, int tall, lane_prefix last)
{
    return v == tall - 1 ? last : first_entries(EACH);
}

/* i x, for a sign of 1 */
INLINE lanes quarter_turn(lanes x, REAL sign)
{
    lanes signs = {0};
    HX_UNROLLED
    for (int i = 0; i < LANES; i++)
        signs[i] = i % 2 ? 1 : -1;
    return sign * signs * swap_parts(x);
}
