/* A libFuzzer target for the table reader; `make fuzz-table` runs it. */
#include <math.h>
#include <stdlib.h>

#include "io/table.h"

static void check_table(const table *t, bool allow_missing)
{
    for (int64_t i = 0; i < t->rows * t->columns; i++) {
        if (isinf(t->values[i]) || (isnan(t->values[i]) && !allow_missing))
            abort();
    }
    for (int64_t i = 1; i < t->rows; i++) {
        if (t->lines[i] <= t->lines[i - 1])
            abort();
    }
    if (t->rows == 0 || !*t->names[0])
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const table_request requests[] = {{2, (const char *const[]){"x", "y"}, .allow_missing = false},
                                      {2, (const char *const[]){"1", "3"}, true, 2,
                                       (const char *const[]){"-999", "x"}, .may_be_dates = 1},
                                      {2, (const char *const[]){"é", "1"}, .allow_missing = true},
                                      {1, (const char *const[]){"1"}, .allow_missing = false}};
    if (size < 2)
        return 0;
    const table_request *request = &requests[bytes[0] % (sizeof requests / sizeof *requests)];
    FILE *file = fmemopen((void *)(bytes + 1), size - 1, "r");
    table t;
    if (file && table_read_stream(file, request, &t) == HX_OK) {
        check_table(&t, request->allow_missing);
        table_free(&t);
    }
    if (file)
        (void)fclose(file);
    return 0;
}
