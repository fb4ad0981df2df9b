/* Codes for a missing value and rows of totals never pass silently, and honest data do. */
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "io/table.h"
#include "support/harness.h"

enum { ROWS = 60, COLUMNS = 3 };

static const table_request plain = {COLUMNS, (const char *const[]){"x", "y", "v"},
                                    .allow_missing = true};

static FILE *start_table(void)
{
    FILE *file = tmpfile();
    ck_assert_ptr_nonnull(file);
    (void)fputs("well,x,y,v\n", file);
    return file;
}

static hx_status finish_table(FILE *file, const table_request *request, table *t)
{
    rewind(file);
    const hx_status status = table_read_stream(file, request, t);
    (void)fclose(file);
    return status;
}

static double uniform(int row, int column)
{
    return (1 + hx_noise(COLUMNS * row + column)) / 2;
}

typedef enum { PASSES, NOTED, REFUSED } outcome;

/* Values from `low` to `high`, with `text` in the first `count` of every seventh row. */
static const struct {
    double low, high;
    const char *text;
    int count;
    outcome outcome;
} columns[] = {
    {12, 17, "-999", 4, REFUSED},      {12, 17, "-999.0", 1, REFUSED},
    {12, 17, "-99.99", 2, REFUSED},    {12, 17, "-99.9899979", 2, REFUSED},
    {12, 17, "9999", 1, REFUSED},      {12, 17, "99", 2, REFUSED},
    {12, 17, "1e30", 1, REFUSED},      {12, 17, "-3.4028235e38", 3, REFUSED},
    {12, 17, "-32768", 1, REFUSED},    {12, 17, "-999.25", 1, REFUSED},
    {-40, 40, "-99.9", 1, REFUSED},    {0, 40000, "-999", 1, REFUSED},
    {-5000, 3000, "-999", 4, REFUSED}, {-5000, 3000, "-999", 2, NOTED},
    {315, 400, "0", 3, NOTED},         {-1200, -800, "-999", 1, PASSES},
    {-998, 0, "-999", 1, PASSES},      {0, 995, "999", 1, PASSES},
    {-99.8, -95, "-99.9", 1, PASSES},  {40, 98, "99", 6, PASSES},
    {0, 30, "0", 8, PASSES},           {12, 17, "2500", 1, PASSES},
    {12, 17, "-10000", 1, PASSES},     {1e29, 2e30, "1e30", 1, PASSES},
};

static FILE *write_column(int k)
{
    FILE *file = start_table();
    for (int i = 0; i < ROWS; i++) {
        (void)fprintf(file, "w%d,%d,%d,", i, 1 + i % 8, 1 + i / 8);
        if (i % 7 == 0 && i / 7 < columns[k].count)
            (void)fprintf(file, "%s\n", columns[k].text);
        else
            (void)fprintf(file, "%.3f\n",
                          columns[k].low + (columns[k].high - columns[k].low) * uniform(i, 0));
    }
    return file;
}

static int count_gaps(const table *t)
{
    int gaps = 0;
    for (int64_t i = 0; i < t->rows; i++)
        gaps += !table_row_is_whole(t, i, COLUMNS);
    return gaps;
}

static void assert_read(int k, const char *missing, int gaps, int notes)
{
    table_request request = plain;
    request.missing = &missing;
    request.missing_count = missing != NULL;
    table t;
    ASSERT_OK(finish_table(write_column(k), &request, &t));
    ck_assert_int_eq(count_gaps(&t), gaps);
    ck_assert_int_eq(t.note_count, notes);
    table_free(&t);
}

START_TEST(a_code_is_told_from_a_value)
{
    table t;
    if (columns[_i].outcome == REFUSED)
        ASSERT_FAILS(finish_table(write_column(_i), &plain, &t), HX_ERROR_ARGUMENT,
                     "line 2, column 'v'");
    else
        assert_read(_i, NULL, 0, columns[_i].outcome == NOTED);
    assert_read(_i, columns[_i].text, columns[_i].count, 0);
    assert_read(_i, TABLE_NO_CODES, 0, 0);
}
END_TEST

START_TEST(a_declared_code_has_many_spellings_and_hides_no_other)
{
    table_request request = plain;
    request.missing = (const char *const[]){"-99.99", "1e30", "n.d."};
    request.missing_count = 3;
    FILE *file = start_table();
    (void)fputs("a,1,1,-99.9899979\nb,1,2,1.00000002E+30\nc,2,1,N.D.\nd,2,2,-99.98\n", file);
    table t;
    ASSERT_OK(finish_table(file, &request, &t));
    ck_assert_int_eq(count_gaps(&t), 3);
    table_free(&t);
    ASSERT_FAILS(finish_table(write_column(0), &request, &t), HX_ERROR_ARGUMENT, "--missing -999");
}
END_TEST

/* Writes so many rows of wells, or with no file only adds them up. They show fewer digits than
 * their sums have. */
static void write_wells(FILE *file, int first, int count, double sums[COLUMNS])
{
    for (int i = first; i < first + count; i++) {
        const double row[] = {1000 * uniform(i, 0), 200 * uniform(i, 1) - 100, 12 + uniform(i, 2)};
        if (file)
            (void)fprintf(file, "w%d,%.0f,%.1f,%.2f\n", i, row[0], row[1], row[2]);
        for (int j = 0; j < COLUMNS; j++)
            sums[j] += row[j];
    }
}

/* The coordinates and the value are the sums times these. */
static const struct {
    const char *label;
    double coordinates, value;
    outcome outcome;
    int rows;
} footers[] = {
    {"Total", 1, 1, NOTED, ROWS},
    {"GRAND TOTAL:", 1.0 / ROWS, 1, NOTED, ROWS},
    {"Summe", 0, 1, NOTED, ROWS},
    {"Average", 1.0 / ROWS, 1.0 / ROWS, NOTED, ROWS},
    {"", 1, 1, REFUSED, 0},
    {"Yhteensä", 0, 1, REFUSED, 0},
    {"Total", 0.9, 0.9, REFUSED, 0},
    {"Total", 0.5 / ROWS, 1.02 / ROWS, NOTED, ROWS + 1},
    {"Totnes", 0.5 / ROWS, 1.02 / ROWS, PASSES, ROWS + 1},
    {"center", 1.0 / ROWS, 1.0 / ROWS, PASSES, ROWS + 1},
    {"far", 0.7, 0.6, PASSES, ROWS + 1},
};

START_TEST(a_total_is_told_from_a_point)
{
    for (int on_top = 0; on_top < 2; on_top++) {
        FILE *file = start_table();
        double sums[COLUMNS] = {0};
        write_wells(on_top ? NULL : file, 0, ROWS, sums);
        (void)fprintf(file, "%s,%.0f,%.1f,%.2f\n", footers[_i].label,
                      footers[_i].coordinates * sums[0], footers[_i].coordinates * sums[1],
                      footers[_i].value * sums[2]);
        write_wells(on_top ? file : NULL, 0, ROWS, sums);
        table t;
        const hx_status status = finish_table(file, &plain, &t);
        if (footers[_i].outcome == REFUSED) {
            ASSERT_FAILS(status, HX_ERROR_ARGUMENT,
                         on_top ? "line 2 looks like a row of totals"
                                : "line 62 looks like a row of totals");
            continue;
        }
        ASSERT_OK(status);
        ck_assert_int_eq(t.rows, footers[_i].rows);
        ck_assert_int_eq(t.note_count, footers[_i].outcome == NOTED);
        table_free(&t);
    }
}
END_TEST

START_TEST(subtotals_and_a_block_of_statistics_are_left_out)
{
    FILE *file = start_table();
    double all[COLUMNS] = {0};
    for (int first = 0; first < ROWS; first += ROWS / 3) {
        double sums[COLUMNS] = {0};
        write_wells(file, first, ROWS / 3, sums);
        (void)fprintf(file, "Zone %d total,%g,%g,%g\n", first, sums[0], sums[1], sums[2]);
    }
    write_wells(NULL, 0, ROWS, all);
    (void)fprintf(file, "\nSum,,,%g\nStd. dev.,290,58,0.29\n,Count,60,60\n", all[2]);
    table t;
    ASSERT_OK(finish_table(file, &plain, &t));
    ck_assert(t.rows == ROWS && t.lines[ROWS - 1] == ROWS + 3 && t.note_count == 2);
    table_free(&t);
}
END_TEST

/* Grids, graded points and unit vectors have rows that are sums of others by their nature. */
START_TEST(regular_points_are_no_totals)
{
    FILE *file = start_table();
    for (int i = 0; i < 27; i++) {
        const int x = i % 3 - 1, y = i / 3 % 3 - 1, z = i / 9 - 1;
        if (_i == 0)
            (void)fprintf(file, "a,%d,%d,%d\n", x, y, z);
        else if (_i == 1)
            (void)fprintf(file, "a,%d,%d,%d\n", 1 << i, 1 << i, i == 0);
        else
            (void)fprintf(file, "total phosphorus,%d,%d,%d\n", i, i, i);
    }
    table t;
    ASSERT_OK(finish_table(file, &plain, &t));
    ck_assert(t.rows == 27 && t.note_count == 0);
    table_free(&t);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("impostors");
    tcase_add_loop_test(tests, a_code_is_told_from_a_value, 0, sizeof columns / sizeof *columns);
    tcase_add_test(tests, a_declared_code_has_many_spellings_and_hides_no_other);
    tcase_add_loop_test(tests, a_total_is_told_from_a_point, 0, sizeof footers / sizeof *footers);
    tcase_add_test(tests, subtotals_and_a_block_of_statistics_are_left_out);
    tcase_add_loop_test(tests, regular_points_are_no_totals, 0, 3);
    return test_run("io", tests);
}
