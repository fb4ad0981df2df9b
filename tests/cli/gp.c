/* hierax gp against dense algebra. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "cli/command.h"

enum { N = 3000, M = 60, TERMS = 3, WIDTH = 1 + TERMS + M };
static const double VARIANCE = 1.5, NUGGET = 0.02;

/* Sites from N on are those of the predictions. */
static double draw(int site, int which)
{
    return hx_noise(8 * (uint64_t)site + which);
}

static double longitude(int i)
{
    return 180 + 30 * draw(i, 0);
}

static double latitude(int i)
{
    return 40 + 20 * draw(i, 1);
}

static double height(int i)
{
    return 500 + 400 * draw(i, 2);
}

static double noise(int i)
{
    return 0.05 * (1 + draw(i, 3));
}

static double value(int i)
{
    return 100 + 0.01 * height(i) + sin(5 * draw(i, 0)) * cos(4 * draw(i, 1)) + 0.3 * draw(i, 4);
}

static void write_sites(const char *path, int first, int count)
{
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    (void)fputs("lon,lat,height,noise,<v>\n170,NA,1,1,1\n", file);
    for (int i = first; i < first + count; i++)
        (void)fprintf(file, "%.17g,%.17g,%.17g,%.17g,%.17g\n", longitude(i), latitude(i), height(i),
                      noise(i), value(i));
    ck_assert_int_eq(fclose(file), 0);
}

typedef struct {
    const char *options;
    int n, ranks;
    bool on_sphere, has_noise;
    double lengths[2];
    int terms;   /* of height, latitude and 1, in this order */
    double mean; /* NaN for the data's own */
} model;

static const model models[] = {
    {"--length 8", N, 1, false, false, {8, 8}, 0, NAN},
    {"--length 12,5 --noise noise --trend height,lat", 1200, 3, false, true, {12, 5}, 3, NAN},
    {"--length 900 --sphere --mean 100 --trend height", 1200, 2, true, false, {900}, 1, 100},
};

static double covariance(const model *m, int i, int j)
{
    const double east = longitude(i) - longitude(j), north = latitude(i) - latitude(j);
    double s = hypot(east / m->lengths[0], north / m->lengths[1]);
    if (m->on_sphere) {
        const double degree = M_PI / 180;
        const double haversine =
            pow(sin(north * degree / 2), 2) +
            cos(latitude(i) * degree) * cos(latitude(j) * degree) * pow(sin(east * degree / 2), 2);
        s = 2 * 6371.0088 * sqrt(haversine) / m->lengths[0];
    }
    return VARIANCE * (1 + sqrt(3) * s) * exp(-sqrt(3) * s) +
           (i == j ? NUGGET + (m->has_noise ? noise(i) : 0) : 0);
}

static double term(int i, int t)
{
    return t == 0 ? height(i) : t == 1 ? latitude(i) : 1;
}

/* The columns y - mean, H and K, each times L^-1, where L L^T = A. */
static double white[WIDTH][N];

/* Returns log det A. */
static double whiten(const model *m, double mean)
{
    static double a[N * N];
    const int n = m->n;
    for (int j = 0; j < n; j++) {
        for (int i = j; i < n; i++)
            a[j * n + i] = covariance(m, i, j);
        white[0][j] = value(j) - mean;
        for (int t = 0; t < TERMS; t++)
            white[1 + t][j] = term(j, t);
        for (int k = 0; k < M; k++)
            white[1 + TERMS + k][j] = covariance(m, j, N + k);
    }
    ck_assert_int_eq(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', n, a, n), 0);
    ck_assert_int_eq(LAPACKE_dtrtrs(LAPACK_COL_MAJOR, 'L', 'N', 'N', n, WIDTH, a, n, *white, N), 0);
    double logdet = 0;
    for (int i = 0; i < n; i++)
        logdet += 2 * log(a[i * n + i]);
    return logdet;
}

static double dot(const model *m, int a, int b)
{
    return cblas_ddot(m->n, white[a], 1, white[b], 1);
}

/* u^T (H^T A^-1 H)^-1 v */
static double trend_form(const model *m, const double *u, const double *v)
{
    double gram[TERMS][TERMS], x[TERMS];
    for (int k = 0; k < TERMS * TERMS; k++)
        gram[k / TERMS][k % TERMS] = dot(m, 1 + k / TERMS, 1 + k % TERMS);
    memcpy(x, v, sizeof x);
    ck_assert_int_eq(LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', m->terms, 1, *gram, TERMS, x, TERMS), 0);
    return cblas_ddot(m->terms, u, 1, x, 1);
}

START_TEST(regression_matches_dense_algebra)
{
    const model *m = &models[_i];
    write_sites("data.csv", 0, m->n);
    write_sites("new.csv", N, M);
    const json_t *result = command_succeeds(m->ranks,
                                            "gp data.csv --coords lon,lat --value 5 --variance %g "
                                            "--nugget %g %s --predict new.csv --output out.csv",
                                            VARIANCE, NUGGET, m->options);
    ck_assert(command_number(result, "n") == m->n && command_number(result, "rows_skipped") == 1);

    double mean = isnan(m->mean) ? 0 : m->mean;
    for (int i = 0; isnan(m->mean) && i < m->n; i++)
        mean += value(i) / m->n;
    const double logdet = whiten(m, mean);
    const double g[TERMS] = {dot(m, 0, 1), dot(m, 0, 2), dot(m, 0, 3)};
    const double likelihood =
        -0.5 * (dot(m, 0, 0) - trend_form(m, g, g) + logdet + m->n * log(2 * M_PI));
    ck_assert_double_eq_tol(command_number(result, "log_likelihood") / likelihood, 1, 1e-8);
    if (m->terms)
        ck_assert_double_eq_tol(
            json_number_value(json_array_get(json_object_get(result, "trend"), 0)),
            trend_form(m, (double[TERMS]){1}, g), 1e-8);

    command_shell("sed -n 2p out.csv | grep -qx ,");
    const table *out = command_read("out.csv", 2, (const char *[]){"mean", "variance"});
    ck_assert_int_eq(out->rows, M);
    for (int k = 0; k < M; k++) {
        const int c = 1 + TERMS + k;
        double u[TERMS];
        for (int t = 0; t < TERMS; t++)
            u[t] = term(N + k, t) - dot(m, 1 + t, c);
        ck_assert_double_eq_tol(out->values[2 * k], mean + dot(m, 0, c) + trend_form(m, u, g),
                                1e-6 * sqrt(VARIANCE));
        ck_assert_double_eq_tol(out->values[2 * k + 1],
                                VARIANCE - dot(m, c, c) + trend_form(m, u, u), 1e-6 * VARIANCE);
    }
}
END_TEST

START_TEST(a_fit_recovers_a_sampled_field)
{
    const char *sampling = "gp data.csv --coords lon,lat --length 4,2 --variance 3 --nugget 0.1 "
                           "--mean 7 --samples 2";
    write_sites("data.csv", 0, 1500);
    command_succeeds(1, "%s --output one.csv", sampling);
    command_succeeds(2, "%s --output two.csv", sampling);
    command_shell("cmp one.csv two.csv && paste -d , data.csv one.csv > field.csv");

    const char *model_options = "gp field.csv --coords lon,lat --value sample2";
    const double truth = command_number(
        command_succeeds(1, "%s --length 4,2 --variance 3 --nugget 0.1", model_options),
        "log_likelihood");
    const json_t *fit = command_succeeds(2, "%s --fit --anisotropic", model_options);
    /* Twice the gain is chi-squared with four degrees of freedom: below 18.5 in 999 of 1,000. */
    const double gain = command_number(fit, "log_likelihood") - truth;
    ck_assert_msg(gain > 0 && 2 * gain < 18.5, "the fit gained %g", gain);
    const json_t *lengths = json_object_get(fit, "length");
    ck_assert_double_eq_tol(json_number_value(json_array_get(lengths, 0)) / 4, 1, 0.25);
    ck_assert_double_eq_tol(json_number_value(json_array_get(lengths, 1)) / 2, 1, 0.25);
    ck_assert_double_eq_tol(command_number(fit, "variance") / 3, 1, 0.35);
    ck_assert_double_eq_tol(command_number(fit, "nugget") / 0.1, 1, 0.25);
}
END_TEST

START_TEST(a_fit_with_a_noise_column_is_a_maximum)
{
    const char *options = "gp data.csv --coords lon,lat --value 5 --trend height --noise noise";
    write_sites("data.csv", 0, 300);
    const json_t *fit = command_succeeds(1, "%s --fit --plot map.svg", options);
    command_shell("grep -q '&#60;v&#62;' map.svg && tail -n 1 map.svg | grep -q '</svg>'");
    const double best = command_number(fit, "log_likelihood");
    const double length = command_number(fit, "length"), nugget = command_number(fit, "nugget");
    const double variance = command_number(fit, "variance");
    for (int step = 0; step < 4; step++) {
        const double factor = step % 2 ? 1.05 : 0.95;
        const json_t *near = command_succeeds(
            1, "%s --length %.17g --variance %.17g --nugget %.17g", options,
            length * (step < 2 ? factor : 1), variance * (step < 2 ? 1 : factor), nugget);
        ck_assert_double_lt(command_number(near, "log_likelihood"), best);
    }
}
END_TEST

START_TEST(a_fit_keeps_what_is_fixed_and_reports_errors)
{
    write_sites("data.csv", 0, 200);
    const json_t *fit = command_succeeds(
        2, "gp data.csv --coords lon,lat --value 5 --trend height --kernel matern --smoothness 2 "
           "--nugget 0.03 --fit --fix smoothness,nugget --reml --leave-one-out held.csv "
           "--samples 50 --conditional --sample-output draws.csv --output out.csv");
    ck_assert(command_number(fit, "smoothness") == 2 && command_number(fit, "nugget") == 0.03);
    ck_assert(command_number(fit, "factorizations") > command_number(fit, "evaluations"));
    const json_t *errors = json_object_get(fit, "standard_errors");
    ck_assert(command_number(errors, "length") > 0 && !json_object_get(errors, "nugget"));
    ck_assert_double_eq_tol(
        json_number_value(json_array_get(json_object_get(fit, "trend"), 0)), 0.01,
        4 * json_number_value(json_array_get(json_object_get(errors, "trend"), 0)));

    /* Held-out values, and a draw, lie as far from their means as their variances say. */
    command_shell("paste -d , data.csv held.csv out.csv draws.csv | sed 2d > all.csv");
    const table *t = command_read("all.csv", 6, (const char *[]){"5", "6", "7", "59", "8", "9"});
    double squares[2] = {0};
    for (const double *row = t->values; row < t->values + 6 * t->rows; row += 3)
        squares[(row - t->values) % 2] += pow(row[0] - row[1], 2) / row[2] / (double)t->rows;
    ck_assert_double_eq_tol(squares[0], 1, 0.3);
    ck_assert_double_eq_tol(squares[1], 1, 0.8);
}
END_TEST

/* 30 by 7 nodes, rounded as a file has them, on both sides of the date line. */
START_TEST(a_map_follows_a_lattice)
{
    FILE *file = fopen("lattice.csv", "w");
    ck_assert_ptr_nonnull(file);
    (void)fputs("lon,lat,v\n", file);
    for (int row = 0; row < 7; row++)
        for (int i = 0; i < 30; i++)
            (void)fprintf(file, "%.3f,%d,%g\n", remainder(175 + i / 3.0, 360), row, sin(i + row));
    ck_assert_int_eq(fclose(file), 0);
    const char *options = "gp lattice.csv --coords lon,lat --value v --sphere --length 90 "
                          "--nugget 0.1";
    command_succeeds(2, "%s --plot map.svg --grid grid.csv", options);
    command_shell("test $(sed -n '/<g /,/<.g>/p; /<.g>/q' map.svg | grep -c '<rect') = 210");
    command_shell("grep -q '>180</text>' map.svg && ! grep '<rect.*[0-9][.][0-9]' map.svg");
    command_succeeds(1, "%s --predict grid.csv --output out.csv", options);
    command_shell("cut -d , -f 3,4 grid.csv | cmp - out.csv");
    const table *grid = command_read("grid.csv", 2, (const char *[]){"lon", "lat"});
    ck_assert_int_eq(grid->rows % 210, 0);
    ck_assert_double_eq_tol(grid->values[2], 175, 1e-3);
}
END_TEST

/* A rise, a season and noise. The likelihood has a hill at a long length, where the season is
 * noise, and a far higher one at a short length. */
static const struct {
    int rows, a_year;
    double season;
    const char *options, *long_start, *short_start;
} series[] = {
    {600, 12, 3, "", "--length 50", "--length 2 --nugget 0.1"},
    {600, 12, 3, "--kernel gaussian --trend t", "--length 50", "--length 0.3 --nugget 0.1"},
    {360, 12, 3, "--kernel matern52 --noise noise", "--length 50", "--length 1 --nugget 0.01"},
    /* The season is too faint for a few neighbors to see. The long hill is so low that a free
     * search leaves it. */
    {2000, 100, 0.12, "--kernel gaussian --trend t", "--length 1.9 --fix length",
     "--length 0.3 --nugget 0.1"},
};

START_TEST(a_default_fit_finds_the_highest_hill)
{
    FILE *file = fopen("series.csv", "w");
    ck_assert_ptr_nonnull(file);
    (void)fputs("t,y,noise\n", file);
    for (int i = 0; i < series[_i].rows; i++) {
        const double t = (double)i / series[_i].a_year;
        const double rise = 0.8 * t + 0.004 * series[_i].season * t * t;
        (void)fprintf(file, "%.5f,%.5f,%.5f\n", 1960 + t,
                      315 + rise + series[_i].season * sin(2 * M_PI * t) + 0.5 * draw(i, 0),
                      noise(i));
    }
    ck_assert_int_eq(fclose(file), 0);
    const char *starts[] = {series[_i].long_start, series[_i].short_start, ""};
    double heights[3];
    for (int k = 0; k < 3; k++)
        heights[k] =
            command_number(command_succeeds(k == 2 && _i == 0 ? 2 : 1,
                                            "gp series.csv --coords t --value y --fit %s %s",
                                            series[_i].options, starts[k]),
                           "log_likelihood");
    ck_assert_double_gt(heights[1], heights[0] + 10);
    ck_assert_double_eq_tol(heights[2], heights[1], 0.01);
}
END_TEST

START_TEST(dates_and_codes_give_the_clean_result)
{
    const char *options = "--coords t --value v --length 30 --nugget 0.1 --output out.csv";
    command_write_file("clean.csv", "t,v\n19723,1\n19754,3\n19783,2\n");
    command_write_file("dated.csv",
                       "t,v\n2024-01-01,1\n2024-01-15,-999\n2024-02-01,3\n2024-03-01,2\n");
    const double clean =
        command_number(command_succeeds(1, "gp clean.csv %s", options), "log_likelihood");
    const json_t *dated = command_succeeds(2, "gp dated.csv --missing -999 %s", options);
    ck_assert(command_number(dated, "log_likelihood") == clean);
    ck_assert(command_number(dated, "rows_skipped") == 1);
    command_shell("grep -q 'days since 1970' stderr");
    command_fails(1, "gp dated.csv --coords t --value v --fit", 2, "--missing -999");
    command_fails(2,
                  "gp dated.csv --coords t --value v --missing -999 --fit --predict clean.csv "
                  "--output out.csv",
                  2, "holds dates in dated.csv");
    command_fails(1,
                  "solve dated.csv --coords t --rhs v --kernel gaussian --length 1 --missing -999",
                  2, "line 3, column 'v': '-999' is a missing value");
}
END_TEST

#define GP "gp small.csv --coords x,y --value v "

static const struct {
    int status;
    const char *arguments, *words;
} failures[] = {
    {2, GP, "--length, or --fit"},
    {2, GP "--length 1 --kernel laplace", "must be a covariance"},
    {2, GP "--length 1 --predict small.csv", "needs an --output"},
    {2, GP "--length 1 --sphere", "small.csv: line 3"},
    {2, GP "--length 1 --nugget 1 --trend same", "covariate 1 of the trend is constant"},
    {2, GP "--length 1 --kernel matern", "--smoothness"},
    {2, GP "--fit --fix sill", "no parameter is called 'sill'"},
    {2, GP "--length 1 --fix nugget", "are for --fit"},
    {2, GP "--length 1 --mean 1 --degree 1", "not both"},
    {2, "gp small.csv --coords x,y --fit --value same", "do not vary"},
    {3, GP "--length 1", "lines 2 and 5"},
};

START_TEST(a_failure_is_one_message_and_its_status)
{
    command_write_file("small.csv", "x,y,v,same\n0,0,1,2\n1,100,2,2\n2,2,,2\n0,0,3,2\n");
    command_fails(2, failures[_i].arguments, failures[_i].status, failures[_i].words);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("gp");
    tcase_add_loop_test(tests, regression_matches_dense_algebra, 0, sizeof models / sizeof *models);
    tcase_add_test(tests, a_fit_recovers_a_sampled_field);
    tcase_add_test(tests, a_fit_with_a_noise_column_is_a_maximum);
    tcase_add_test(tests, a_fit_keeps_what_is_fixed_and_reports_errors);
    tcase_add_test(tests, a_map_follows_a_lattice);
    tcase_add_loop_test(tests, a_default_fit_finds_the_highest_hill, 0,
                        sizeof series / sizeof *series);
    tcase_add_test(tests, dates_and_codes_give_the_clean_result);
    tcase_add_loop_test(tests, a_failure_is_one_message_and_its_status, 0,
                        sizeof failures / sizeof *failures);
    return command_run_tests("cli", tests);
}
