/* No number is a code by its digits alone: -999 is a fine depth among depths. It must also stand
 * apart from the other values of its column, by a gap or by how often it comes. */
#include "io/table/codes.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "io/table/numeral.h"

/* Fill values from here up have often been through single precision, or were printed short. */
static const double HUGE_CODE = 1e20, HUGE_TOLERANCE = 1e-5;
/* A gap is wide at so many of the spacings between the values next to it. */
static const double WIDE_GAP = 10;
/* Values repeat by chance within so many units of their last place of each other. */
static const double CROWDED = 50;
/* A huge number is a code at so many times the largest ordinary one. */
static const double HUGE_GAP = 1e4;
enum { NEIGHBORS = 8, FEW_VALUES = 8, FEW_REPEATS = 3, MOST_HUGE_CODES = 3 };

typedef enum { PLAIN, POSSIBLE, CUSTOMARY } code_look;
typedef enum { DATA, DOUBTFUL, CODE } verdict;

/* Equal values of a sorted column. */
typedef struct {
    double value;
    int64_t count;
} run;

/* The runs whose values look like no code. */
typedef struct {
    int64_t count;
    const run *runs;
} ordinary;

hx_status codes_create(const table_request *request, declared_codes *codes)
{
    *codes = (declared_codes){.count = request->missing_count, .texts = request->missing};
    HX_TRY(HX_NEW(codes->values, codes->count));
    for (int k = 0; k < codes->count; k++) {
        const numeral code = numeral_parse(codes->texts[k]);
        codes->values[k] = code.kind == NUMERAL_NUMBER ? code.value : NAN;
        codes->are_all |= strcmp(codes->texts[k], TABLE_NO_CODES) == 0;
    }
    return HX_OK;
}

void codes_free(declared_codes *codes)
{
    free(codes->values);
}

bool codes_declare_missing(const declared_codes *codes, const char *text, double value)
{
    for (int k = 0; k < codes->count; k++) {
        const double code = codes->values[k];
        const double tolerance = fabs(code) >= HUGE_CODE ? HUGE_TOLERANCE * fabs(code) : 0;
        /* -99.99 comes back from single precision as -99.9899979. */
        const bool is_single = code != rint(code) && fabs(value - code) <= FLT_EPSILON * fabs(code);
        if (fabs(value - code) <= tolerance || is_single || strcasecmp(text, codes->texts[k]) == 0)
            return true;
    }
    return false;
}

static bool is_near(double size, double code)
{
    return fabs(size - code) <= FLT_EPSILON * code;
}

/* The nines of 999, 99.99 or 9999.9, with up to `whole` before the point; 0 for other numbers. */
static int count_nines(double size, int *whole)
{
    double power = 10;
    for (*whole = 1; power < size; ++*whole)
        power *= 10;
    if (power - size > 1 || size == power)
        return 0;
    double unit = 1;
    for (int decimals = 0; decimals <= 4; decimals++, unit /= 10) {
        if (decimals ? is_near(size, power - unit) : size == power - 1)
            return *whole + decimals;
    }
    return 0;
}

static code_look look_of(double value)
{
    static const double customary[] = {32767, 32768, 65535, 2147483647, 2147483648, 4294967295};
    /* Well logs, and the digits that tell one reason for a gap from another. */
    static const double negative[] = {999.25, 9998, 8888, 7777, 6666, 5555, 88888, 77777};
    static const double possible[] = {888, 777, 666, 998, 8888, 7777, 9998, 1e9, 1e10, 1e12, 1e15};
    const double size = fabs(value);
    if (size >= HUGE_CODE)
        return CUSTOMARY;
    int whole = 0;
    const int nines = size >= 9 ? count_nines(size, &whole) : 0;
    if (nines)
        return whole >= 4 || (value < 0 && whole >= 2 && nines >= 3) ? CUSTOMARY
               : value < 0 || nines >= 2                             ? POSSIBLE
                                                                     : PLAIN;
    code_look look = PLAIN;
    if (4 * size != rint(4 * size)) /* which spares most values the lists */
        return look;
    for (size_t k = 0; k < sizeof possible / sizeof *possible; k++)
        look = size == possible[k] ? POSSIBLE : look;
    for (size_t k = 0; k < sizeof negative / sizeof *negative; k++)
        look = value == -negative[k] ? CUSTOMARY : look;
    for (size_t k = 0; k < sizeof customary / sizeof *customary; k++)
        look = size == customary[k] ? CUSTOMARY : look;
    return look;
}

/* Among the others, a code shows only by coming far more often than its neighbors. Chance repeats
 * values too, where they are close together and have no more decimals than the code. */
static verdict judge_inside(const run *r, code_look look, const ordinary *o, int64_t below)
{
    const double unit = r->value == rint(r->value) ? 1 : 0.01;
    const int64_t first = hx_max(below - NEIGHBORS, 0), end = hx_min(below + NEIGHBORS, o->count);
    const double spacing = (o->runs[end - 1].value - o->runs[first].value) / (double)(end - first);
    bool is_crowded = spacing < CROWDED * unit;
    int64_t most = 1;
    for (int64_t k = first; k < end; k++) {
        most = hx_max(most, o->runs[k].count);
        is_crowded &= fabs(remainder(o->runs[k].value, unit)) < 1e-6 * unit;
    }
    if (look != CUSTOMARY || o->count < FEW_VALUES ||
        r->count <= (most > 1 || is_crowded ? 4 * most : 1))
        return DATA;
    return r->value < 0 && r->count >= FEW_REPEATS ? CODE : DOUBTFUL;
}

static verdict judge_outside(const run *r, code_look look, const ordinary *o, int64_t below)
{
    const double low = o->runs[0].value, high = o->runs[o->count - 1].value;
    const int64_t steps = hx_min(NEIGHBORS, o->count - 1);
    const double gap = below ? r->value - high : low - r->value;
    const double fringe =
        below ? high - o->runs[below - 1 - steps].value : o->runs[steps].value - low;
    const bool is_wide = gap * (double)steps > WIDE_GAP * fringe;
    const bool is_far = gap > high - low, has_enough = o->count >= FEW_VALUES;
    const bool has_odd_sign = r->value <= -99 && low >= 0;
    if (look == PLAIN) /* such as 0 or -1 */
        return is_wide && is_far && has_enough ? DOUBTFUL : DATA;
    if (fabs(r->value) >= HUGE_CODE)
        return fabs(r->value) > HUGE_GAP * fmax(fabs(low), fabs(high)) ? CODE : DATA;
    if (!is_wide && !is_far) {
        if (has_odd_sign && look == CUSTOMARY)
            return has_enough ? CODE : DOUBTFUL;
        return has_odd_sign ? DOUBTFUL : judge_inside(r, look, o, below);
    }
    if (look == CUSTOMARY)
        return has_enough || (is_far && gap > fabs(r->value) / 2 && r->value < 0) ? CODE : DOUBTFUL;
    const bool is_repeated = r->count >= FEW_REPEATS;
    if (has_enough && is_wide && (is_far || has_odd_sign || is_repeated))
        return CODE;
    return is_wide || fabs(r->value) >= 99 ? DOUBTFUL : DATA;
}

static verdict judge(const run *r, code_look look, const ordinary *o)
{
    if (o->count < 2) /* as in a unit right-hand side, or a constant column */
        return look == CUSTOMARY && (o->count == 1 || r->count > 1) ? DOUBTFUL : DATA;
    int64_t below = 0;
    for (int64_t above = o->count; below < above;) {
        const int64_t middle = (below + above) / 2;
        if (o->runs[middle].value < r->value)
            below = middle + 1;
        else
            above = middle;
    }
    return below == 0 || below == o->count ? judge_outside(r, look, o, below)
                                           : judge_inside(r, look, o, below);
}

static hx_status report(table *t, int column, const run *r, verdict v)
{
    if (v == DATA)
        return HX_OK;
    int64_t i = 0;
    while (t->values[i * t->columns + column] != r->value)
        i++;
    char code[32] = "this date", finding[HX_MESSAGE_SIZE / 2];
    if (!t->is_date[column])
        (void)snprintf(code, sizeof code, "%.15g", r->value);
    (void)snprintf(finding, sizeof finding,
                   "line %" PRId64 ", column '%.80s': %s, in %" PRId64 " row(s), stands apart",
                   t->lines[i], t->names[column], code, r->count);
    const char *spelling = t->is_date[column] ? "with it" : code;
    if (v == CODE)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "%s and looks like a code for a missing value; give --missing %s if it is "
                       "one, or --missing " TABLE_NO_CODES " if it is data",
                       finding, spelling);
    table_note(t, "%s; it is read as data, so give --missing %s if it is a code", finding,
               spelling);
    return HX_OK;
}

static int compare_runs(const void *first, const void *second)
{
    const double a = ((const run *)first)->value, b = ((const run *)second)->value;
    return (a > b) - (a < b);
}

static int64_t find_runs(const table *t, int column, run *runs)
{
    int64_t values = 0, count = 0;
    for (int64_t i = 0; i < t->rows; i++) {
        runs[values] = (run){t->values[i * t->columns + column], 1};
        values += !isnan(runs[values].value);
    }
    qsort(runs, values, sizeof *runs, compare_runs);
    for (int64_t i = 0; i < values; i++) {
        if (count > 0 && runs[i].value == runs[count - 1].value)
            runs[count - 1].count++;
        else
            runs[count++] = runs[i];
    }
    return count;
}

/* A repeated extreme may be a code whatever its digits. */
static hx_status check_extremes(table *t, int column, const ordinary *o)
{
    for (int end = 0; end < 2 && o->count > FEW_VALUES; end++) {
        const run *r = end ? &o->runs[o->count - 1] : o->runs;
        const ordinary rest = {o->count - 1, end ? o->runs : o->runs + 1};
        if (r->count > 1)
            HX_TRY(report(t, column, r, judge(r, PLAIN, &rest)));
    }
    return HX_OK;
}

static hx_status check_runs(table *t, int column, run *runs)
{
    const int64_t count = find_runs(t, column, runs);
    int64_t huge = 0, plain = 0;
    for (int64_t i = 0; i < count; i++)
        huge += fabs(runs[i].value) >= HUGE_CODE;
    /* The ordinary runs go to the front, in order. Many huge values are ordinary too. */
    for (int64_t i = 0; i < count; i++) {
        const run r = runs[i];
        if (t->is_date[column] || look_of(r.value) == PLAIN ||
            (huge > MOST_HUGE_CODES && fabs(r.value) >= HUGE_CODE)) {
            runs[i] = runs[plain];
            runs[plain++] = r;
        }
    }
    const ordinary o = {plain, runs};
    for (int64_t i = plain; i < count; i++)
        HX_TRY(report(t, column, &runs[i], judge(&runs[i], look_of(runs[i].value), &o)));
    return check_extremes(t, column, &o);
}

/* One pass clears most columns, which then need no sorting. */
static bool has_suspects(const table *t, int column)
{
    run low = {INFINITY, 0}, high = {-INFINITY, 0};
    for (int64_t i = 0; i < t->rows; i++) {
        const double value = t->values[i * t->columns + column];
        if (look_of(value) != PLAIN)
            return true;
        low = value < low.value ? (run){value, 1}
                                : (run){low.value, low.count + (value == low.value)};
        high = value > high.value ? (run){value, 1}
                                  : (run){high.value, high.count + (value == high.value)};
    }
    return low.count > 1 || high.count > 1;
}

hx_status codes_check(const declared_codes *codes, table *t)
{
    hx_status status = HX_OK;
    run *runs = NULL;
    for (int j = 0; j < t->columns && status == HX_OK && !codes->are_all; j++) {
        if (!has_suspects(t, j))
            continue;
        if (!runs)
            HX_TRY(HX_NEW(runs, t->rows));
        status = check_runs(t, j, runs);
    }
    free(runs);
    return status;
}
