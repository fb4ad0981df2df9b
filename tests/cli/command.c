#include "cli/command.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LINE_BYTES = 4096 };

static json_t *latest_result;
static table latest_table;
static char complaints[LINE_BYTES];

static void read_text(const char *path, char text[LINE_BYTES])
{
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    text[fread(text, 1, LINE_BYTES - 1, file)] = '\0';
    (void)fclose(file);
}

static int run(int ranks, const char *arguments)
{
    char line[2 * LINE_BYTES];
    (void)snprintf(line, sizeof line,
                   "\"$LAUNCH\" '%.0d' ../hierax %s --json >stdout 2>stderr </dev/null",
                   ranks > 1 ? ranks : 0, arguments);
    const int outcome = system(line);
    read_text("stderr", complaints);
    ck_assert_msg(WIFEXITED(outcome), "%s: %.1000s", arguments, complaints);
    return WEXITSTATUS(outcome);
}

const json_t *command_succeeds(int ranks, const char *format, ...)
{
    char arguments[LINE_BYTES];
    va_list list;
    va_start(list, format);
    (void)vsnprintf(arguments, sizeof arguments, format, list);
    va_end(list);
    const int status = run(ranks, arguments);
    ck_assert_msg(status == 0, "%s: status %d: %.1000s", arguments, status, complaints);
    json_decref(latest_result);
    latest_result = json_load_file("stdout", 0, NULL);
    ck_assert_msg(json_is_object(latest_result), "%s: the output is not one object", arguments);
    return latest_result;
}

void command_fails(int ranks, const char *arguments, int exit_status, const char *words)
{
    const int status = run(ranks, arguments);
    const char *found = strstr(complaints, words);
    ck_assert_msg(status == exit_status && found && !strstr(found + 1, words),
                  "%s: status %d: %.1000s", arguments, status, complaints);
    command_shell("test ! -s stdout");
}

double command_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    ck_assert_msg(json_is_number(value), "'%s' is not a number", key);
    return json_number_value(value);
}

void command_write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

void command_shell(const char *line)
{
    ck_assert_msg(system(line) == 0, "failed: %s", line);
}

const table *command_read(const char *path, int count, const char *const *columns)
{
    table_free(&latest_table);
    const hx_status status =
        table_read(path, &(table_request){count, columns, .allow_missing = true}, &latest_table);
    ck_assert_msg(status == HX_OK, "%s", hx_error_message());
    return &latest_table;
}

int command_run_tests(const char *name, TCase *tests)
{
    char folder[] = "scratch-XXXXXX";
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    bool passed = mkdtemp(folder) && chdir(folder) == 0;
    if (passed) {
        srunner_run_all(runner, CK_ENV);
        char line[LINE_BYTES];
        (void)snprintf(line, sizeof line, "rm -r ../%s", folder);
        passed = system(line) == 0 && srunner_ntests_failed(runner) == 0;
    }
    srunner_free(runner);
    json_decref(latest_result);
    table_free(&latest_table);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
