/* Tables as people save them give the clean file's numbers, or a message with the cause. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/table.h"
#include "support/harness.h"

static const table_request by_name = {2, (const char *const[]){"x", "höhe"},
                                      .allow_missing = false};
static const table_request by_number = {2, (const char *const[]){"1", "2"}, .allow_missing = false};

static hx_status read_text(const char *text, const table_request *request, table *t)
{
    FILE *file = fmemopen((char *)text, strlen(text), "r");
    ck_assert_ptr_nonnull(file);
    const hx_status status = table_read_stream(file, request, t);
    (void)fclose(file);
    return status;
}

static void assert_clean(const char *text, const table_request *request)
{
    static const double expected[] = {1.5, -2, 0.25, 1234.5};
    table t;
    ASSERT_OK(read_text(text, request, &t));
    ck_assert_int_eq(t.rows, 2);
    ck_assert_mem_eq(t.values, expected, sizeof expected);
    table_free(&t);
}

/* These are read by name and by number. */
static const char *const with_header[] = {
    "x,höhe\n1.5,-2\n0.25,1234.5\n",
    "\uFEFFx,höhe\r\n1.5,-2\r\n0.25,1234.5",
    "x,höhe\r1.5,-2\r\r0.25,1234.5\r",
    "X;HÖHE\n1,5;-2\n0,25;1234,5\n;\n;\n",
    "x\tho\u0308he\n1,5\t\u22122\n0,25\t1234,5\n",
    "\"x\",\" höhe \"\n\"1,5\",\"-2\"\n\"0,25\",\"1234,5\"\n",
    "Survey of 2024\n\nx, höhe, site\n1.5, -2, \"a,\nb\"\n  \n2.5e-1, 1.2345D3, 5\" pipe\n",
    "sep=;\nx;höhe;\n1.5;-2;\n.25;+1234.5;\n",
    "x,höhe,note\n1.5,-2\n0.25,1234.5,caf\xE9; a;b\n",
    "# x and höhe, in m\n# x höhe\n  1.5   -2\n# halfway\n0.25 1234.5 \n",
    "# x,höhe\n1.5,-2\n# halfway\n0.25,1234.5\n",
    /* GSLIB */
    "x höhe\n2\nx\nhöhe\n1.5 -2\n0.25 1234.5\n",
    "\r\n3 2 1 1\r\nX location\r\nhöhe  m\r\nzone\r\n1.5\t-2\t1\r\n0.25\t1234.5\t2\r\n",
    "Wells\n2\nx\nhöhe\n1.5,-2\n0.25,1234.5\n",
    /* Headers after a # */
    "# x, höhe\n1.5 -2\n0.25 1234.5\n",
    "#x,höhe,n\n1.5\t-2\t1\n0.25\t1234.5\t2\n",
    "# x höhe\n1.5,-2\n0.25,1234.5\n",
    "## Columns: x [m] höhe (m)\n1.5 -2\n0.25 1234.5\n",
    /* R's write.table */
    "\"x\" \"höhe\"\n\"1\" 1.5 -2\n\"7\" 0.25 1234.5\n",
    "\"x\",\"höhe\",\"n\"\n\"a b\",1.5,-2,\"c\"\n\"d\",0.25,1234.5,\n",
    "x\thöhe\n1\t1.5\t-2\n2\t0.25\t1234.5\n",
    "x höhe\nA1 1.5 -2\nB2 0.25 1234.5\n",
    /* Remarks */
    "x höhe\n1.5 -2 # read \"twice\"\n0.25 1234.5#3\n",
    "x,höhe # m, m\n1.5,-2 # wet, cold\n#9,9\n# 9,9\n0.25,1234.5,#2\n",
    "x höhe # in meters\n1.5 -2 suspect reading\n0.25 1234.5\n",
    "x,höhe,n\n1.5,-2,7,checked\n0.25,1234.5,8\n",
    "```csv\nx,höhe\n1.5,-2\n0.25,1234.5\n```\n",
    /* Units */
    "x,höhe\nm,1/s\n1.5,-2\n0.25,1234.5\n",
    "x höhe\n[km] [-]\n--- ----\n1.5 -2\n0.25 1234.5\n",
    "x;höhe;n\n;°C;\n1,5;-2;a\n0,25;1234,5;b\n",
};

START_TEST(variants_give_the_clean_result)
{
    assert_clean(with_header[_i], &by_name);
    assert_clean(with_header[_i], &by_number);
}
END_TEST

START_TEST(columns_are_found_in_any_order)
{
    assert_clean("id,HÖHE,X,x\n#1,-2,9,1.5\n#2,1234.5,9,0.25\n", &by_name);
    assert_clean("1.5 -2 # a remark\n0.25 1234.5\n", &by_number);
    assert_clean("at,x,höhe,n\n12 # 3,1.5,-2,#\nb,0.25,1234.5,#4\n", &by_name);
    assert_clean("# x höhe\n1.5 -2\n0.25 1234.5\n", &by_name);
    assert_clean("n # x höhe\na 1 1.5 -2\nb 2 0.25 1234.5\n", &by_name);
    assert_clean("1.5,-2\n0.25,1234.5\n", &by_number);
    assert_clean("Title\n1,5;-2\n0,25;1234,5\n", &by_number);
    assert_clean("2024,x\n-2,1.5\n1234.5,0.25\n",
                 &(table_request){2, (const char *const[]){"x", "2024"}, .allow_missing = false});
}
END_TEST

static const struct {
    const char *text, *words;
} faults[] = {
    {"x,höhe\n", "no rows"},
    {"Title\nx,depth\n1,2\n", "no column is named 'höhe'; line 2 has: x, depth"},
    {"x,x,höhe\n1,2,3\n", "more than one column is named 'x'"},
    {"x,höhe\r\n1,2\r\n\r\n3,about 4\r\n", "line 4, column 'höhe': 'about 4' is not a number"},
    {"x,höhe,n\n1,2,\"a\nb\"\n3,,c\n", "line 4, column 'höhe': '' is a missing value"},
    {"x,höhe\n1,2\nm,m\n", "line 3, column 'x': 'm' is not a number"},
    {"x,höhe\n1 m,2 m\n1,2\n", "line 2, column 'x': '1 m' is not a number"},
    {"x,höhe\n1,2,5\n2,3,5\n", "line 2 has 3 fields"},
    {"x höhe\n4 2 5\n7 3 5\n", "each column needs a name"},
    {"n,x,höhe\na,1,2,5\nb,2,3,5\n", "line 2 has 4 fields"},
    {"n,x,höhe,m\na,1,2,b\nc,3,4,5,d\n", "line 3 has 5 fields"},
    {"x höhe\n1 2 # \"a\n3 4 # b\"\n", "a quote in the remark"},
    {"Wells\n2\nx\ndepth\n1 2\n", "no column is named 'höhe'; line 4 has: x, depth"},
    {"x,höhe\n2024-01-31,2\n", "is a date, where a number is needed"},
    {"x,höhe\n01/02/2024,2\n", "in the form 2024-01-31"},
    {"x,höhe\n1,0x10\n", "not a number"},
    {"x,höhe\n1,1e999\n", "not a finite"},
    {"x,höhe\n1,5,2,5\n", "line 2 has 4 fields"},
    {"x n höhe\n1 2\n", "line 2 has 2 fields"},
    {"x,höhe\n1,\"1,234\"\n", "decimals or thousands"},
    {"x;höhe\n1,5;1.234\n", "one decimal mark"},
    {"x;höhe\n1;1.234,5\n", "thousands"},
    {"x,höhe,n\n1,2,\"a\n3,4,b\n", "line 2: a quote"},
    {"\xFF\xFEx", "UTF-16"},
    {"PK\3\4", "workbook"},
};

START_TEST(faults_are_named)
{
    table t;
    ASSERT_FAILS(read_text(faults[_i].text, &by_name, &t), HX_ERROR_ARGUMENT, faults[_i].words);
    ck_assert_ptr_null(t.values);
}
END_TEST

START_TEST(missing_values_keep_their_rows)
{
    table_request request = by_number;
    table t;
    ASSERT_FAILS(read_text("NA,NA\n1,2\n", &request, &t), HX_ERROR_ARGUMENT, "line 1");
    ASSERT_FAILS(read_text("x,y,n\n,,a\n1,2,b\n", &request, &t), HX_ERROR_ARGUMENT, "line 2");
    request.allow_missing = true;
    ASSERT_OK(read_text("1,\n\n2,n/a\n3,4\n", &request, &t));
    ck_assert(t.rows == 3 && isnan(t.values[1]) && isnan(t.values[3]) && t.values[5] == 4);
    ck_assert_int_eq(t.lines[2], 4);
    ck_assert_str_eq(t.names[1], "column2");
    table_free(&t);
}
END_TEST

static const table_request with_dates = {2, (const char *const[]){"1", "2"}, .may_be_dates = 1};

static const struct {
    const char *text;
    double days;
} dates[] = {
    {"1970-01-01", 0},
    {"1958-03", -4324},
    {"2024/02/29", 19782},
    {"2024-02-29 18:00", 19782.75},
    {"2024-02-29T00:00:43.2Z", 19782.0005},
    {"2024-02-29T01:30:00+01:30", 19782},
    {"2024-02-29 18:00:00 -0600", 19783},
};

START_TEST(dates_are_days)
{
    char text[100];
    (void)snprintf(text, sizeof text, "t,y\nUTC,ppm\n%s,1\n", dates[_i].text);
    table t;
    ASSERT_OK(read_text(text, &with_dates, &t));
    ck_assert(t.rows == 1 && t.is_date[0] && !t.is_date[1]);
    ck_assert_double_eq_tol(t.values[0], dates[_i].days, 1e-10);
    table_free(&t);
}
END_TEST

START_TEST(unclear_dates_are_refused)
{
    table t;
    ASSERT_FAILS(read_text("2023-02-28,1\n2023-02-29,1\n", &with_dates, &t), HX_ERROR_ARGUMENT,
                 "nor a date");
    ASSERT_FAILS(read_text("2023-02-28,1\n2024,1\n", &with_dates, &t), HX_ERROR_ARGUMENT,
                 "a number among dates");
    ASSERT_FAILS(read_text("2023-02-28T10:00Z,1\n2023-02-28T11:00,1\n", &with_dates, &t),
                 HX_ERROR_ARGUMENT, "time zone");
}
END_TEST

START_TEST(rows_cross_chunks)
{
    enum { ROWS = 200000 };
    FILE *file = tmpfile();
    ck_assert_ptr_nonnull(file);
    for (int i = 0; i < ROWS; i++)
        (void)fprintf(file, "%d,\"%d.5\"\r\n", i, i);
    rewind(file);
    table t;
    ASSERT_OK(table_read_stream(file, &by_number, &t));
    int64_t right = 0;
    for (int i = 0; i < t.rows; i++)
        right += t.values[2 * i] == i && t.values[2 * i + 1] == i + 0.5 && t.lines[i] == i + 1;
    ck_assert_int_eq(right, ROWS);
    table_free(&t);
    (void)fclose(file);
}
END_TEST

START_TEST(limits_are_refused)
{
    char path[] = "table-XXXXXX";
    const int descriptor = mkstemp(path);
    ck_assert_int_eq(write(descriptor, "1,2\n", 4), 4);
    table t;
    ck_assert_int_eq(ftruncate(descriptor, 1 << 30), 0);
    ASSERT_FAILS(table_read(path, &by_number, &t), HX_ERROR_ARGUMENT, "line 2: a row is longer");
    ck_assert_int_eq(ftruncate(descriptor, TABLE_MAX_BYTES + 1), 0);
    ASSERT_FAILS(table_read(path, &by_number, &t), HX_ERROR_ARGUMENT, "larger than the limit");
    close(descriptor);
    unlink(path);
    ASSERT_FAILS(table_read(path, &by_number, &t), HX_ERROR_ARGUMENT, path);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("table");
    tcase_add_loop_test(tests, variants_give_the_clean_result, 0,
                        sizeof with_header / sizeof *with_header);
    tcase_add_test(tests, columns_are_found_in_any_order);
    tcase_add_loop_test(tests, faults_are_named, 0, sizeof faults / sizeof *faults);
    tcase_add_test(tests, missing_values_keep_their_rows);
    tcase_add_loop_test(tests, dates_are_days, 0, sizeof dates / sizeof *dates);
    tcase_add_test(tests, unclear_dates_are_refused);
    tcase_add_test(tests, rows_cross_chunks);
    tcase_add_test(tests, limits_are_refused);
    return test_run("io", tests);
}
