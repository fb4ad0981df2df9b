/* A model gives the same bits on several ranks as on one, and fails on all of them together. */
#include <math.h>
#include <string.h>

#include <hierax.h>

#include "base/hash.h"
#include "support/harness.h"

enum { N = 1000, M = 40, COLUMNS = 3 };

/* Targets follow the sites. */
static double points[N + M][2], heights[N + M], noise[N], values[N];

typedef struct {
    hx_model_summary summary;
    double at_sites[COLUMNS][N], at_targets[COLUMNS][M];
} results;

static void make_data(void)
{
    for (uint64_t i = 0; i < N + M; i++) {
        points[i][0] = hx_noise(5 * i);
        points[i][1] = hx_noise(5 * i + 1);
        heights[i] = hx_noise(5 * i + 2);
    }
    for (uint64_t i = 0; i < N; i++) {
        noise[i] = 0.001 * (1 + hx_noise(5 * i + 3));
        values[i] =
            heights[i] + sin(9 * points[i][0]) * cos(7 * points[i][1]) + 0.3 * hx_noise(5 * i + 4);
    }
}

/* Of several ranks, the first has no sites and the last no targets. */
static hx_range share(const hx_context *context, int64_t total, bool of_targets)
{
    const int rank = hx_context_rank(context), takers = hx_context_size(context) - 1;
    const int place = of_targets ? rank : rank - 1;
    if (takers == 0 || place < 0 || place == takers)
        return (hx_range){0, takers == 0 ? total : 0};
    return (hx_range){total * place / takers,
                      total * (place + 1) / takers - total * place / takers};
}

static hx_sites sites_of(int64_t first, int64_t count, bool has_noise)
{
    return (hx_sites){count, 2, points[first], heights + first, has_noise ? noise + first : NULL};
}

static void run(hx_context *context, bool is_spline, results *r)
{
    const hx_range own = share(context, N, false), aim = share(context, M, true);
    const hx_sites sites = sites_of(own.first, own.count, true);
    const hx_sites targets = sites_of(N + aim.first, aim.count, false);
    const hx_builtin matern = {HX_MATERN, .lengths = {0.5, 0.6}, .point_noise = true,
                               .smoothness = 1.2};
    const hx_model_settings process = {{matern, 30}, .covariates = 1, .restricted = true};
    const hx_model_settings spline = {.covariance.kernel.point_noise = true,
                                      .spline = HX_SPLINE_THIN_PLATE,
                                      .degree = 1,
                                      .covariates = 1};
    hx_model *model = NULL;
    ASSERT_OK(hx_model_create(context, &sites, 1, values + own.first,
                              is_spline ? &spline : &process, NULL, &model));
    if (is_spline) {
        ASSERT_OK(hx_model_predict(model, &targets, r->at_targets[0], NULL));
        ASSERT_OK(hx_model_differentiate(model, &targets, r->at_targets[1]));
        memmove(r->at_targets[2], r->at_targets[1] + aim.count, aim.count * sizeof(double));
    } else {
        ASSERT_OK(hx_model_fit(
            model, &(hx_fit_options){.fixed = HX_LENGTH | HX_SMOOTHNESS | HX_VARIANCE}));
        ASSERT_OK(hx_model_predict(model, &targets, r->at_targets[0], r->at_targets[1]));
        ASSERT_OK(hx_model_draw(model, &targets, 1, 5, r->at_targets[2]));
        ASSERT_OK(hx_model_leave_one_out(model, r->at_sites[0], r->at_sites[1]));
        ASSERT_OK(hx_model_sample(model, 1, 5, r->at_sites[2]));
    }
    ASSERT_OK(hx_model_summarize(model, &r->summary));
    hx_model_destroy(&model);
}

START_TEST(ranks_change_no_bit)
{
    static results alone, together;
    hx_context *context = test_context(), *first = NULL;
    ASSERT_OK(hx_context_split(context, test_rank() == 0 ? 0 : -1, 0, &first));
    if (first)
        run(first, _i, &alone);
    hx_context_destroy(&first);
    ASSERT_OK(hx_broadcast(context, HX_BYTE, sizeof alone, &alone, 0));
    run(context, _i, &together);

    const hx_range own = share(context, N, false), aim = share(context, M, true);
    for (int j = 0; j < COLUMNS; j++) {
        for (int64_t i = 0; i < own.count && !_i; i++)
            ck_assert_double_eq(together.at_sites[j][i], alone.at_sites[j][own.first + i]);
        for (int64_t i = 0; i < aim.count; i++)
            ck_assert_double_eq(together.at_targets[j][i], alone.at_targets[j][aim.first + i]);
    }
    const hx_model_summary *a = &alone.summary, *b = &together.summary;
    ck_assert_int_gt(b->report.level_count, 1);
    if (_i)
        return;
    ck_assert_double_eq(a->log_likelihood, b->log_likelihood);
    ck_assert_double_eq(a->errors.kernel.nugget, b->errors.kernel.nugget);
    ck_assert_double_eq_tol(b->coefficients[1], 1, 4 * b->coefficient_errors[1]);
    ck_assert_int_gt(b->report.factorizations, b->evaluations);
}
END_TEST

START_TEST(a_fault_on_one_rank_fails_all)
{
    hx_context *context = test_context();
    const bool is_odd = test_rank() == 1;
    const hx_sites sites = sites_of(20 * (int64_t)test_rank(), 20, false);
    const double nans[40] = {NAN};
    hx_model_settings settings = {.covariance.kernel.nugget = is_odd};
    hx_model *model = NULL;
    double out[40];
    ASSERT_FAILS(hx_model_create(context, &sites, 1, values, &settings, NULL, &model),
                 HX_ERROR_ARGUMENT, "disagree");
    settings.covariance.kernel.nugget = 0.1;
    ASSERT_FAILS(
        hx_model_create(context, is_odd ? NULL : &sites, 1, values, &settings, NULL, &model),
        HX_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(
        hx_model_create(context, &sites, 1, is_odd ? nans : values, &settings, NULL, &model),
        HX_ERROR_ARGUMENT, "site 0 of rank 1 has a value");
    ck_assert_ptr_null(model);

    ASSERT_OK(hx_model_create(context, &sites, 1, values, &settings, NULL, &model));
    const hx_sites bad = {20, 2, .coordinates = nans};
    ASSERT_FAILS(hx_model_predict(model, is_odd ? &bad : &sites, out, NULL), HX_ERROR_ARGUMENT,
                 "target 0 of rank 1 has a coordinate");
    ASSERT_FAILS(hx_model_predict(model, &sites, out, is_odd ? NULL : out + 20), HX_ERROR_ARGUMENT,
                 "a place for the results");
    ASSERT_FAILS(hx_model_differentiate(model, &sites, out), HX_ERROR_ARGUMENT, "needs a spline");
    ASSERT_FAILS(hx_model_draw(model, &sites, 1, is_odd, out), HX_ERROR_ARGUMENT, "the seed");
    ASSERT_FAILS(hx_model_fit(model, &(hx_fit_options){.fixed = HX_LENGTH}), HX_ERROR_ARGUMENT,
                 "must be given");
    ASSERT_OK(hx_model_leave_one_out(model, out, out + 20));
    ck_assert(out[20] > 0.1 && out[20] < 1.2);
    hx_model_destroy(&model);
}
END_TEST

int main(void)
{
    make_data();
    TCase *tests = tcase_create("ranks");
    tcase_add_loop_test(tests, ranks_change_no_bit, 0, 2);
    tcase_add_test(tests, a_fault_on_one_rank_fails_all);
    return test_run("model", tests);
}
