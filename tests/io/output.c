/* Output files appear whole or not at all, and users' text stays text. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/output.h"
#include "io/quote.h"
#include "support/harness.h"

static bool has_only_named_files; /* as a network's file system may */

int real_open(const char *path, int flags, mode_t mode) __asm__("__real_open");
int wrap_open(const char *path, int flags, mode_t mode) __asm__("__wrap_open");

int wrap_open(const char *path, int flags, mode_t mode)
{
    return has_only_named_files && (flags & O_TMPFILE) == O_TMPFILE ? -1
                                                                    : real_open(path, flags, mode);
}

static hx_status write_file(const char *path, const char *text, hx_status outcome)
{
    output_file file;
    HX_TRY(output_open(path, &file));
    (void)fputs(text, file.stream);
    return output_close(&file, outcome);
}

static void assert_only_content(const char *expected)
{
    char text[16] = "";
    FILE *file = fopen("file", "r");
    ck_assert(file && fgets(text, sizeof text, file));
    (void)fclose(file);
    ck_assert_str_eq(text, expected);
    glob_t drafts;
    ck_assert_int_eq(glob(".hierax-*", 0, NULL, &drafts), GLOB_NOMATCH);
}

START_TEST(a_link_and_the_mode_are_kept)
{
    has_only_named_files = _i;
    ASSERT_OK(write_file("file", "old", HX_OK));
    ck_assert(chmod("file", 0640) == 0 && symlink("file", "link") == 0);
    ck_assert(output_is_same_file("link", "./file") && output_is_same_file("new", "./new"));
    ck_assert(!output_is_same_file("file", "new"));
    ASSERT_OK(write_file("link", "new", HX_OK));
    assert_only_content("new");
    struct stat about;
    ck_assert(stat("file", &about) == 0 && (about.st_mode & ACCESSPERMS) == 0640);
    unlink("link");
}
END_TEST

START_TEST(a_failure_keeps_the_old_file)
{
    has_only_named_files = _i;
    ASSERT_OK(write_file("file", "old", HX_OK));
    ASSERT_STATUS(write_file("file", "new", HX_ERROR_MEMORY), HX_ERROR_MEMORY);
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, limit.rlim_max});
    const hx_status status = write_file("file", "too long", HX_OK);
    setrlimit(RLIMIT_FSIZE, &limit);
    ASSERT_FAILS(status, HX_ERROR_SYSTEM, "cannot write");
    assert_only_content("old");
    ASSERT_FAILS(output_check("absent/file"), HX_ERROR_ARGUMENT, "absent/file");
    ASSERT_STATUS(output_check("."), HX_ERROR_ARGUMENT);
}
END_TEST

START_TEST(an_interrupt_keeps_the_old_file)
{
    has_only_named_files = _i;
    ASSERT_OK(write_file("file", "old", HX_OK));
    const pid_t child = fork();
    if (child == 0) {
        /* Check's own handler would pass the signal on to the whole process group. */
        (void)signal(SIGTERM, SIG_DFL);
        output_file file;
        if (output_open("file", &file) == HX_OK)
            (void)raise(SIGTERM);
        _exit(0);
    }
    int outcome = 0;
    ck_assert_int_eq(waitpid(child, &outcome, 0), child);
    ck_assert(WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGTERM);
    assert_only_content("old");
}
END_TEST

static void assert_quoted(void (*quote)(FILE *, const char *), const char *text,
                          const char *expected)
{
    char written[64] = "";
    FILE *file = fmemopen(written, sizeof written, "w");
    quote(file, text);
    (void)fclose(file);
    ck_assert_str_eq(written, expected);
}

START_TEST(text_stays_text)
{
    assert_quoted(quote_csv, "plain", "plain");
    assert_quoted(quote_csv, "=A(\"b\",1)", "\"'=A(\"\"b\"\",1)\"");
    assert_quoted(quote_xml, "<a>\1é\xE9", "&#60;a&#62; &#233;&#65533;");
}
END_TEST

int main(void)
{
    char folder[] = "output-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return EXIT_FAILURE;
    TCase *tests = tcase_create("output");
    tcase_add_loop_test(tests, a_link_and_the_mode_are_kept, 0, 2);
    tcase_add_loop_test(tests, a_failure_keeps_the_old_file, 0, 2);
    tcase_add_loop_test(tests, an_interrupt_keeps_the_old_file, 0, 2);
    tcase_add_test(tests, text_stays_text);
    const int status = test_run("io", tests);
    unlink("file");
    return chdir("..") == 0 && rmdir(folder) == 0 ? status : EXIT_FAILURE;
}
