/* Limits on memory and processor time: real ones on the address space, and mock files for the rest.
 */
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <hierax/builtin.h>
#include <hierax/solver.h>

#include "base/hash.h"
#include "base/headroom.h"
#include "base/memory.h"
#include "base/system.h"
#include "comm/context.h"
#include "dense/blas.h"
#include "support/harness.h"

static const hx_sharers ALONE = {.node_ranks = 1};
static char root[PATH_MAX];

static void put(const char *name, const char *text)
{
    char path[2 * PATH_MAX];
    (void)snprintf(path, sizeof path, "%s%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        (void)mkdir(path, S_IRWXU);
    }
    FILE *file = fopen(path, "we");
    ck_assert_ptr_nonnull(file);
    ck_assert_int_ge(fputs(text, file), 0);
    ck_assert_int_eq(fclose(file), 0);
}

/* Each rank has a folder of its own. */
static void pretend(void)
{
    strcpy(root, "mock-system-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(root));
    hx_system_pretend(root);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static void stop_pretending(void)
{
    hx_system_pretend("");
    ck_assert_int_eq(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void put_version_2(void)
{
    put("/proc/self/cgroup", "0::/job/step\n");
    put("/proc/self/mountinfo", "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
                                "30 22 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
}

START_TEST(cgroup_version_2)
{
    pretend();
    ck_assert(isinf(hx_headroom_measure().room));
    put_version_2();
    put("/cg/job/step/memory.max", "max\n");
    put("/cg/job/step/cpu.max", "max 100000\n");
    ck_assert(isinf(hx_cgroup_room(&ALONE)) && isinf(hx_cgroup_quota().processors));
    put("/cg/job/memory.max", "8000000000\n");
    put("/cg/job/memory.current", "5000000000\n");
    put("/cg/job/memory.stat", "anon 7\nfile 9999\ninactive_file 200\nactive_file 30\n");
    ck_assert_double_eq(hx_cgroup_room(&ALONE), 3000000230);
    put("/cg/job/memory.stat", "slab_reclaimable 4000\nslab_unreclaimable 50\nslab 4050\n");
    ck_assert_double_eq(hx_cgroup_room(&ALONE), 3000004000);
    put("/cg/job/step/memory.high", "1000\n");
    ck_assert_double_eq(hx_cgroup_room(&ALONE), 1000);
    put("/cg/job/cpu.max", "250000 100000\n");
    put("/cg/cpu.max", "800000 100000\n");
    ck_assert_double_eq(hx_cgroup_quota().processors, 2.5);
    stop_pretending();
}
END_TEST

/* As a container sees it, beside an empty version 2. */
START_TEST(cgroup_version_1)
{
    pretend();
    put("/proc/self/cgroup",
        "0::/\n5:cpuset:/other\n4:memory:/box/1\n3:cpuacct,cpu:/box/1/task\n1:name=systemd:/\n");
    put("/proc/self/mountinfo", "40 36 0:35 / /cg/unified rw - cgroup2 cgroup2 rw\n"
                                "41 36 0:36 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
                                "42 36 0:37 /bo /cg/wrong rw - cgroup cgroup rw,memory\n"
                                "43 36 0:37 /box/1 /cg/memory rw - cgroup cgroup rw,memory\n"
                                "44 36 0:38 /box/1 /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n");
    put("/cg/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("/cg/memory/memory.usage_in_bytes", "600\n");
    put("/cg/cpu/task/cpu.cfs_quota_us", "-1\n");
    put("/cg/cpu/task/cpu.cfs_period_us", "100000\n");
    ck_assert(isinf(hx_cgroup_room(&ALONE)) && isinf(hx_cgroup_quota().processors));
    put("/cg/memory/memory.stat", "inactive_file 1\nhierarchical_memory_limit 5000\n"
                                  "total_inactive_file 20\ntotal_active_file 3\n");
    ck_assert_double_eq(hx_cgroup_room(&ALONE), 4423);
    put("/cg/memory/memory.limit_in_bytes", "4000\n");
    ck_assert_double_eq(hx_cgroup_room(&ALONE), 3423);
    put("/cg/memory/memory.kmem.usage_in_bytes", "500\n");
    ck_assert_double_eq(hx_cgroup_room(&ALONE), 3923);
    put("/cg/cpu/cpu.cfs_quota_us", "25000\n");
    put("/cg/cpu/cpu.cfs_period_us", "50000\n");
    ck_assert_double_eq(hx_cgroup_quota().processors, 0.5);
    stop_pretending();
}
END_TEST

START_TEST(quota_limits_the_cores)
{
    hx_context *alone = NULL;
    pretend();
    put_version_2();
    put("/cg/job/cpu.max", _i ? "150000 100000\n" : "20000 100000\n");
    ASSERT_OK(hx_context_create(MPI_COMM_SELF, &alone));
    ck_assert_int_eq(hx_context_cores(alone), 1);
    ck_assert(alone->crowded == !_i);
    hx_context_destroy(&alone);
    stop_pretending();
}
END_TEST

/* Each rank's `step` is a cgroup of its own. The `job` above leads to one folder, rank 0's. */
START_TEST(a_cgroup_is_shared_by_its_own_ranks)
{
    char text[PATH_MAX];
    char link[2 * PATH_MAX];
    pretend();
    put_version_2();
    (void)snprintf(text, sizeof text, "0::/job/step%d\n", test_rank());
    put("/proc/self/cgroup", text);
    (void)snprintf(text, sizeof text, "../%.99s/cg", root);
    ASSERT_OK(hx_broadcast(test_context(), HX_BYTE, sizeof text, text, 0));
    (void)snprintf(link, sizeof link, "%s/cg", root);
    ck_assert(test_rank() == 0 || symlink(text, link) == 0);
    if (test_rank() == 0)
        put("/cg/job/memory.max", "max\n");
    ASSERT_OK(hx_barrier(test_context()));
    (void)snprintf(text, sizeof text, "/cg/job/step%d/memory.max", test_rank());
    put(text, "4000000000\n");

    hx_context *context = NULL;
    ASSERT_OK(hx_context_create_world(&context));
    ck_assert_double_eq_tol(hx_headroom_measure().room, 4e9, 5e7);
    ASSERT_OK(hx_barrier(context));
    if (test_rank() == 0)
        put("/cg/job/memory.max", "3000000000\n");
    ASSERT_OK(hx_barrier(context));
    ck_assert_double_eq_tol(hx_headroom_measure().room, 3e9 / test_size(), 5e7);
    hx_context_destroy(&context);
    stop_pretending();
    ASSERT_OK(hx_context_create_world(&context)); /* so that no later folder passes for these */
    hx_context_destroy(&context);
}
END_TEST

/* Even so large a block is usually promised by malloc. */
START_TEST(ranks_share_the_node)
{
    pretend();
    put("/proc/meminfo", "MemTotal: 9000000 kB\nMemFree: 1 kB\nMemAvailable:    3000000 kB\n");
    ck_assert_double_eq_tol(hx_headroom_measure().room, 3.072e9 / test_size(), 5e7);
    ck_assert_ptr_null(hx_alloc(3100000000 / test_size(), 1));
    ck_assert_ptr_nonnull(strstr(hx_error_message(), "left in its node's memory"));
    stop_pretending();
}
END_TEST

/* A covariance on a random square, spread evenly. */
typedef struct {
    hx_builtin parameters;
    int count;
    double *x, *y;
    hx_solver *solver;
} job;

static hx_status job_create(job *j, int total, hx_options options)
{
    *j = (job){{HX_MATERN32, 0.1, .nugget = 0.01}, .count = total / test_size()};
    j->x = calloc(3 * (size_t)j->count, sizeof *j->x);
    ck_assert_ptr_nonnull(j->x);
    j->y = j->x + 2 * (size_t)j->count;
    for (int i = 0; i < 2 * j->count; i++)
        j->x[i] = hx_noise(hx_hash((uint64_t)test_rank()) + (uint64_t)i) / 2;
    hx_kernel kernel;
    ASSERT_OK(hx_builtin_kernel(&j->parameters, &kernel));
    const hx_cloud cloud = {j->count, 2, .coordinates = j->x};
    return hx_solver_create(test_context(), &cloud, &kernel, &options, &j->solver);
}

static void job_destroy(job *j)
{
    hx_solver_destroy(&j->solver);
    free(j->x);
}

static void leave_in_cgroup(int megabytes)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%d\n", test_size() * (megabytes << 20));
    put_version_2();
    put("/cg/job/memory.max", text);
    hx_headroom_measure();
}

START_TEST(one_full_cgroup_fails_all_ranks)
{
    job j;
    ASSERT_OK(job_create(&j, 4000, (hx_options){.threads = 1}));
    pretend();
    if (test_rank() == test_size() - 1)
        leave_in_cgroup(24);
    ASSERT_FAILS(hx_solve(j.solver, HX_PLAIN, 1, j.x, j.y), HX_ERROR_MEMORY, "in its cgroup");
    stop_pretending();
    ASSERT_OK(hx_solve(j.solver, HX_PLAIN, 1, j.x, j.y));
    job_destroy(&j);
}
END_TEST

START_TEST(operator_recomputes_what_does_not_fit)
{
    job roomy, tight;
    const hx_options options = {.tolerance = 1e-9, .threads = 1};
    ASSERT_OK(job_create(&roomy, 8000, options));
    ASSERT_OK(job_create(&tight, 8000, options));
    ASSERT_OK(hx_multiply(roomy.solver, HX_PLAIN, 1, roomy.x, roomy.y));
    pretend();
    leave_in_cgroup(30);
    ASSERT_OK(hx_multiply(tight.solver, HX_PLAIN, 1, tight.x, tight.y));
    stop_pretending();
    ck_assert_int_lt(hx_solver_report(tight.solver)->operator_bytes,
                     hx_solver_report(roomy.solver)->operator_bytes / 2);
    ck_assert_mem_eq(tight.y, roomy.y, (size_t)roomy.count * sizeof *roomy.y);
    job_destroy(&roomy);
    job_destroy(&tight);
}
END_TEST

START_TEST(threads_stay_within_the_buffers_of_blas)
{
    ck_assert_int_eq(blas_most_callers_of("OpenBLAS 0.3.21 Haswell MAX_THREADS=64"), 64);
    ck_assert_int_eq(blas_most_callers_of("OpenBLAS 0.3.21 Haswell SINGLE_THREADED"), 50);
    job j;
    ASSERT_OK(job_create(&j, 100, (hx_options){.threads = 1024}));
    ASSERT_OK(hx_solve(j.solver, HX_PLAIN, 1, j.x, j.y));
    ck_assert_int_le(hx_solver_report(j.solver)->threads, blas_most_callers());
    job_destroy(&j);
}
END_TEST

static void limit_addresses(double bytes)
{
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_AS, &limit), 0);
    limit.rlim_cur = isinf(bytes) ? limit.rlim_max : (rlim_t)bytes;
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &limit), 0);
}

static double addresses(void)
{
    return hx_system_number("/proc/self", "status", "VmSize:", NAN);
}

/* It must come before any use of BLAS, whose first buffer is what does not fit. */
START_TEST(address_space)
{
    job j;
    double logdet = 0;
    const hx_options options = {.threads = 8};
    limit_addresses(addresses() + 100e6);
    ASSERT_FAILS(job_create(&j, 20000, options), HX_ERROR_MEMORY, "under ulimit -v");
    job_destroy(&j);

    const double start = addresses();
    limit_addresses(start + 220e6);
    ASSERT_OK(job_create(&j, 20000, options));
    ck_assert_int_eq(hx_solver_report(j.solver)->threads, 1);
    ASSERT_FAILS(hx_logdet(j.solver, &logdet, NULL), HX_ERROR_MEMORY, "needs about ");
    char *unit = NULL;
    double estimate = strtod(strstr(hx_error_message(), "about ") + strlen("about "), &unit);
    estimate *= unit[1] == 'G' ? 1e9 : 1e6;
    ck_assert_double_lt(estimate, start + 600e6);

    limit_addresses(start + 1.5 * (estimate - start));
    ASSERT_OK(hx_logdet(j.solver, &logdet, NULL));
    limit_addresses(INFINITY);
    job_destroy(&j);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("memory");
    if (addresses() < 1e12) /* a sanitizer reserves terabytes, and holds on to freed memory */
        tcase_add_test(tests, address_space);
    tcase_add_test(tests, cgroup_version_2);
    tcase_add_test(tests, cgroup_version_1);
    tcase_add_loop_test(tests, quota_limits_the_cores, 0, 2);
    tcase_add_test(tests, a_cgroup_is_shared_by_its_own_ranks);
    tcase_add_test(tests, ranks_share_the_node);
    tcase_add_test(tests, one_full_cgroup_fails_all_ranks);
    tcase_add_test(tests, operator_recomputes_what_does_not_fit);
    tcase_add_test(tests, threads_stay_within_the_buffers_of_blas);
    return test_run("memory", tests);
}
