/* A label alone proves nothing, since a site may be called Total. So the numbers are compared with
 * those of the rows above, of the rows since the latest summary and, for the first row, of all. */
#include "io/table/totals.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "io/table/numeral.h"

enum { LABELED_FIELDS = 8, FEW_ROWS = 10, MOST_DECIMALS = 12 };
enum { LABEL_PROVEN = LABEL_STATISTIC + 1 };

/* A sum is no evidence if one term is this much of it, as in 1, 2, 4, 8 and then 15. */
static const double DOMINANT = 0.45;

/* Of one column, over some rows. */
typedef struct {
    double count, sum, size, low, high; /* `size` sums the absolute values */
    double unit;                        /* of the last decimal place that is in use */
} tally;

/* Counts of the columns of one row. */
typedef struct {
    int present;
    int sums, means, extremes; /* they match these; a column counts once */
    int telling;               /* sums that chance does not explain */
    int outlying, far_sums;    /* far outside the others' range; and telling too */
} evidence;

static bool has_word(const char *field, size_t length, const char *words)
{
    for (const char *word = words; *word; word += strcspn(word, "|") + 1) {
        if ((*word | ' ') == (*field | ' ') && strncasecmp(word, field, length) == 0 &&
            word[length] == '|')
            return true;
    }
    return false;
}

static row_label label_of(const char *field)
{
    static const char sums[] = "total|totals|subtotal|sub-total|sum|sums|all|overall|summe|gesamt|"
                               "gesamtergebnis|somme|suma|soma|totale|totaal|summa|razem|Итого|"
                               "Всего|合計|合计|总计|Σ|";
    static const char statistics[] = "mean|average|avg|median|min|max|minimum|maximum|count|sd|std|"
                                     "stdev|stddev|variance|mittelwert|moyenne|promedio|平均|";
    field += *field == '#';
    if (!*field || numeral_starts_as_number(field))
        return LABEL_NONE;
    /* The first word or the last, as in "Total:", "Sum of wells" and "North total". */
    const char *space = strrchr(field, ' ');
    const char *const words[] = {field, space ? space + 1 : NULL};
    for (int k = 0; k < 2 && words[k]; k++) {
        const size_t length = strcspn(words[k], " :.(=");
        if (has_word(words[k], length, sums))
            return LABEL_SUM;
        if (has_word(words[k], length, statistics))
            return LABEL_STATISTIC;
    }
    return LABEL_NONE;
}

row_label totals_label(const record *row)
{
    row_label label = LABEL_NONE;
    for (int i = 0; i < row->count && i < LABELED_FIELDS && !label; i++)
        label = label_of(record_field(row, i));
    return label;
}

bool totals_pass_over(const table_layout *layout, const record *row, table *t)
{
    /* A label comes before the numbers that it names. */
    int place = 0;
    while (place < row->count && !*record_field(row, place))
        place++;
    const char *first = record_field(row, place);
    if (!label_of(first) || !layout_wants(layout, place))
        return false;
    table_note(t, "line %" PRId64 ", '%.40s', sums up other rows and is left out", row->line,
               first);
    return true;
}

/* Of the value's last decimal place, if that is no coarser than `unit`. */
static double finest_unit(double value, double unit)
{
    const double least = pow(10, -MOST_DECIMALS);
    while (unit > least && fabs(value / unit - rint(value / unit)) > 1e-12 * fabs(value / unit))
        unit /= 10;
    return unit;
}

static void clear(tally *tallies, int columns)
{
    for (int j = 0; j < columns; j++)
        tallies[j] = (tally){.low = INFINITY, .high = -INFINITY, .unit = 1};
}

static void add_row(tally *tallies, const table *t, int64_t i)
{
    for (int j = 0; j < t->columns; j++) {
        const double v = t->values[i * t->columns + j];
        tally *a = &tallies[j];
        if (!isnan(v))
            *a = (tally){a->count + 1,
                         a->sum + v,
                         a->size + fabs(v),
                         v < a->low ? v : a->low,
                         v > a->high ? v : a->high,
                         a->count < 100 ? finest_unit(v, a->unit) : a->unit};
    }
}

static bool lies_far_out(const tally *a, double value)
{
    return value - a->high > a->high - a->low || a->low - value > a->high - a->low;
}

static void weigh_value(const tally *a, double value, evidence *e)
{
    /* A spreadsheet sums the digits that it hides, and rounds the result. */
    const double range = a->high - a->low;
    const double rounding = fmin(finest_unit(value, 1) / 2, range / 20);
    const double noise = 1e-12 * a->size + 1e-6 * fabs(value);
    const double hidden = fmin(a->unit * sqrt(a->count), 1e-2 * a->size);
    const bool is_sum = fabs(value - a->sum) <= rounding + hidden + noise;
    const bool is_mean = fabs(value - a->sum / a->count) <= rounding + (hidden + noise) / a->count;
    const bool is_outlying = lies_far_out(a, value);
    const bool is_telling = is_sum && fabs(value) > 10 * (rounding + hidden + noise) &&
                            fmax(a->high, -a->low) < DOMINANT * a->size;
    e->present++;
    e->sums += is_sum;
    e->means += is_mean && !is_sum;
    e->extremes += (value == a->low || value == a->high) && !is_sum && !is_mean;
    e->telling += is_telling;
    e->outlying += is_outlying;
    e->far_sums += is_telling && is_outlying;
}

static evidence weigh(const tally *tallies, const table *t, int64_t i)
{
    evidence e = {0};
    for (int j = 0; j < t->columns; j++) {
        const double value = t->values[i * t->columns + j];
        if (!isnan(value) && tallies[j].count > 0 && !t->is_date[j])
            weigh_value(&tallies[j], value, &e);
    }
    return e;
}

static bool bears_out(const evidence *e, row_label label)
{
    const int matched = e->sums + e->means + (label == LABEL_STATISTIC ? e->extremes : 0);
    return e->present > 0 && matched == e->present;
}

/* Whether a row without a label is a total. Among many rows, chance needs more to rule it out. */
static bool is_plainly_total(const tally *tallies, const table *t, int64_t i, bool is_at_end)
{
    const double *row = t->values + i * t->columns;
    bool is_worth_weighing = is_at_end;
    for (int j = 0; j < t->columns; j++)
        is_worth_weighing |= lies_far_out(&tallies[j], row[j]);
    if (!is_worth_weighing)
        return false;
    const evidence e = weigh(tallies, t, i);
    const bool are_all_sums = e.sums + e.means == e.present && e.telling >= 2;
    const bool has_enough = tallies->count >= FEW_ROWS;
    return is_at_end ? (are_all_sums && (e.far_sums || has_enough)) || (e.far_sums && has_enough)
                     : are_all_sums && e.far_sums >= 2 && has_enough;
}

static hx_status refuse(const table *t, int64_t i, const char *sign)
{
    return hx_fail(HX_ERROR_ARGUMENT,
                   "line %" PRId64 " looks like a row of totals, since %s; delete "
                   "it, or start it with a # and a space",
                   t->lines[i], sign);
}

/* Marks the labeled rows that their numbers bear out. `all` ends as the tally of the unlabeled. */
static hx_status compare_rows(const table *t, row_label *labels, tally *all, tally *group)
{
    clear(all, t->columns);
    for (int64_t i = 1; i < t->rows; i++) {
        if (!labels[i])
            add_row(all, t, i);
    }
    const evidence first = weigh(all, t, 0);
    if (labels[0] && (first.far_sums || bears_out(&first, labels[0])))
        labels[0] = LABEL_PROVEN;
    else if (is_plainly_total(all, t, 0, true))
        return refuse(t, 0, "it holds the sums of the rows below");

    clear(all, t->columns);
    clear(group, t->columns);
    for (int64_t i = 0; i < t->rows; i++) {
        if (labels[i] && labels[i] != LABEL_PROVEN) {
            const evidence of_all = weigh(all, t, i), of_group = weigh(group, t, i);
            if (of_all.far_sums || bears_out(&of_all, labels[i]) || bears_out(&of_group, labels[i]))
                labels[i] = LABEL_PROVEN;
        } else if (!labels[i]) {
            if (is_plainly_total(all, t, i, i + 1 == t->rows) ||
                is_plainly_total(group, t, i, false))
                return refuse(t, i, "it holds the sums of the rows above");
            if (i > 0 && labels[i - 1] == LABEL_PROVEN)
                clear(group, t->columns);
            add_row(all, t, i);
            add_row(group, t, i);
        }
    }
    return HX_OK;
}

/* The labeled rows that are left. Those in a block at the end are summaries if one of them is. */
static hx_status settle_labels(table *t, row_label *labels, const tally *all)
{
    int64_t footer = t->rows, doubts = 0, doubted = 0;
    bool is_proven = false;
    while (footer > 0 && labels[footer - 1])
        is_proven |= labels[--footer] == LABEL_PROVEN;
    for (int64_t i = 0; i < t->rows; i++) {
        if (i >= footer && is_proven)
            labels[i] = LABEL_PROVEN;
        if (!labels[i] || labels[i] == LABEL_PROVEN)
            continue;
        if (all->count > 2 && weigh(all, t, i).outlying)
            return refuse(t, i, "it is labeled so and lies far from the other rows");
        doubts++;
        doubted = i;
    }
    if (doubts)
        table_note(t,
                   "line %" PRId64 " is labeled like a row of totals, but its numbers are not the "
                   "others' sums or means, so it is read as data",
                   t->lines[doubted]);
    return HX_OK;
}

static void drop_proven(table *t, const row_label *labels)
{
    int64_t kept = 0, first_line = 0;
    for (int64_t i = 0; i < t->rows; i++) {
        if (labels[i] == LABEL_PROVEN) {
            first_line = first_line ? first_line : t->lines[i];
            continue;
        }
        memmove(t->values + kept * t->columns, t->values + i * t->columns,
                t->columns * sizeof *t->values);
        t->lines[kept++] = t->lines[i];
    }
    if (kept + 1 == t->rows)
        table_note(t, "line %" PRId64 " is a row of totals or the like, and is left out",
                   first_line);
    else if (kept < t->rows)
        table_note(
            t, "%" PRId64 " rows of totals or the like are left out, the first on line %" PRId64,
            t->rows - kept, first_line);
    t->rows = kept;
}

hx_status totals_remove(table *t, row_label *labels)
{
    /* Labels on most rows are a column's values, such as "total phosphorus". */
    int64_t labeled = 0;
    for (int64_t i = 0; i < t->rows; i++)
        labeled += labels[i] != LABEL_NONE;
    if (2 * labeled >= t->rows)
        memset(labels, LABEL_NONE, t->rows * sizeof *labels);

    tally *all = NULL;
    HX_TRY(HX_NEW(all, 2 * t->columns));
    hx_status status = compare_rows(t, labels, all, all + t->columns);
    if (status == HX_OK)
        status = settle_labels(t, labels, all);
    if (status == HX_OK)
        drop_proven(t, labels);
    free(all);
    return status;
}
