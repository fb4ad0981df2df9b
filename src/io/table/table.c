#include "io/table.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "io/table/codes.h"
#include "io/table/layout.h"
#include "io/table/numeral.h"
#include "io/table/remarks.h"
#include "io/table/totals.h"

/* The header must lie in the first chunk. */
enum { CHUNK_BYTES = 1 << 20, FIRST_CAPACITY = 256, SHOWN_BYTES = 40 };

/* The first number seen with one of the decimal marks. */
typedef struct {
    int64_t line;
    char text[SHOWN_BYTES];
    bool is_decimal; /* in some number it cannot be a separator of thousands */
} mark_witness;

typedef enum { UNSEEN, NUMBERS, DATES, ZONED_DATES } value_form;

typedef struct {
    const table_request *request;
    table_layout layout;
    table *result;
    int64_t capacity;
    mark_witness point, comma;
    value_form forms[TABLE_MAX_COLUMNS];
    declared_codes codes;
    row_label *labels;
} reader;

static hx_status grow(reader *r)
{
    table *t = r->result;
    if (t->rows == TABLE_MAX_ROWS)
        return hx_fail(HX_ERROR_ARGUMENT, "more than the limit of %d rows", TABLE_MAX_ROWS);
    r->capacity = hx_min(hx_max(2 * r->capacity, FIRST_CAPACITY), TABLE_MAX_ROWS);
    double *values = hx_realloc(t->values, r->capacity * t->columns, sizeof *values);
    t->values = values ? values : t->values;
    int64_t *lines = hx_realloc(t->lines, r->capacity, sizeof *lines);
    t->lines = lines ? lines : t->lines;
    row_label *labels = hx_realloc(r->labels, r->capacity, sizeof *labels);
    r->labels = labels ? labels : r->labels;
    return values && lines && labels ? HX_OK : HX_ERROR_MEMORY;
}

/* Three groups of digits or letters, as in 1/2/2024, 01.02.2024 or 1 Feb 2024. */
static bool looks_like_date(const char *text)
{
    char day[3], month[10], year[3];
    return sscanf(text, "%2[0-9]%*1[/. -]%9[0-9A-Za-z]%*1[/. -]%2[0-9]", day, month, year) == 3
               ? strlen(month) < 3 || !numeral_starts_as_number(month)
               : sscanf(text, "%*4[0-9]%*1[/-]%2[0-9]%*1[/-]%2[0-9]", month, day) == 2;
}

static const char *fault_of(numeral_kind kind, const char *text)
{
    if (kind != NUMERAL_DATE && looks_like_date(text))
        return "is not a number, nor a date in the form 2024-01-31";
    switch (kind) {
    case NUMERAL_DATE:
        return "is a date, where a number is needed";
    case NUMERAL_MISSING:
        return "is a missing value, and every row needs one";
    case NUMERAL_GROUPED:
        return "is not a plain number; save it without separators between thousands";
    case NUMERAL_INFINITE:
        return "is not a finite number";
    default:
        return "is not a number; if it marks a missing value, name it in --missing";
    }
}

static void witness(mark_witness *mark, const numeral *number, int64_t line, const char *text)
{
    mark->is_decimal |= !number->may_be_grouped;
    if (!mark->line) {
        mark->line = line;
        (void)snprintf(mark->text, sizeof mark->text, "%s", text);
    }
}

/* A column holds numbers, dates in a zone, or dates in none. */
static const char *fault_in_form(reader *r, int column, const numeral *number)
{
    const bool is_date = number->kind == NUMERAL_DATE;
    const value_form form = !is_date ? NUMBERS : number->has_zone ? ZONED_DATES : DATES;
    const value_form before = r->forms[column];
    r->forms[column] = form;
    r->result->is_date[column] = is_date;
    if (before == UNSEEN || before == form)
        return NULL;
    if (before == NUMBERS || form == NUMBERS)
        return is_date ? "is a date among numbers" : "is a number among dates";
    return "differs from the rows above in having a time zone or none; give all a zone";
}

static hx_status read_value(reader *r, const record *row, int column, double *value)
{
    const char *text = record_field(row, r->layout.places[column]);
    numeral number = numeral_parse(text);
    if (codes_declare_missing(&r->codes, text, number.value))
        number = (numeral){.kind = NUMERAL_MISSING, .value = NAN};
    *value = number.value;
    if (number.mark)
        witness(number.mark == ',' ? &r->comma : &r->point, &number, row->line, text);
    if (number.kind == NUMERAL_MISSING && r->request->allow_missing)
        return HX_OK;
    const bool is_value = number.kind == NUMERAL_NUMBER ||
                          (number.kind == NUMERAL_DATE && column < r->request->may_be_dates);
    const char *fault = is_value ? fault_in_form(r, column, &number) : fault_of(number.kind, text);
    return fault ? hx_fail(HX_ERROR_ARGUMENT, "line %" PRId64 ", column '%.80s': '%.*s' %s",
                           row->line, r->result->names[column], SHOWN_BYTES, text, fault)
                 : HX_OK;
}

/* A row may end early, as some programs save it, but only where no field can have shifted. */
static hx_status check_width(const table_layout *layout, const record *row)
{
    int count = row->count;
    while (count > layout->width && !*record_field(row, count - 1))
        count--;
    if (count == layout->width || (count < layout->width && layout->separator != ' '))
        return HX_OK;
    const char *advice = "";
    if (count > layout->width)
        advice =
            layout->separator == ','
                ? "; a value with a comma in it needs quotes, each column a name, and a remark a #"
                : "; each column needs a name, and a remark a # before it";
    return hx_fail(HX_ERROR_ARGUMENT, "line %" PRId64 " has %d fields where the table has %d%s",
                   row->line, count, layout->width, advice);
}

static hx_status read_row(void *data, const record *line)
{
    reader *r = data;
    table *t = r->result;
    if (line->line < r->layout.first_line || remarks_is_line(&r->layout, line))
        return HX_OK;
    record row = *line;
    HX_TRY(remarks_cut(&r->layout, &row));
    if (totals_pass_over(&r->layout, &row, t))
        return HX_OK;
    HX_TRY(check_width(&r->layout, &row));
    if (t->rows == r->capacity)
        HX_TRY(grow(r));
    for (int j = 0; j < t->columns; j++)
        HX_TRY(read_value(r, &row, j, &t->values[t->rows * t->columns + j]));
    r->labels[t->rows] = totals_label(&row);
    t->lines[t->rows++] = row.line;
    return HX_OK;
}

static hx_status check_marks(const reader *r)
{
    if (r->comma.line && r->point.line)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "line %" PRId64 " has '%s' but line %" PRId64 " has '%s'; use one decimal "
                       "mark, and no separators between thousands",
                       r->comma.line, r->comma.text, r->point.line, r->point.text);
    /* Semicolons are what spreadsheets write where the comma is the decimal mark. */
    if (r->comma.line && !r->comma.is_decimal && r->layout.separator != ';')
        return hx_fail(HX_ERROR_ARGUMENT,
                       "line %" PRId64 ": the comma in '%s' may mark decimals or thousands; use "
                       "decimal points, and no separators between thousands",
                       r->comma.line, r->comma.text);
    return HX_OK;
}

static hx_status check_size(int64_t bytes)
{
    if (bytes > TABLE_MAX_BYTES)
        return hx_fail(HX_ERROR_ARGUMENT, "the file is larger than the limit of %d GiB",
                       (int)(TABLE_MAX_BYTES >> 30));
    return HX_OK;
}

static hx_status read_chunk(FILE *file, char *chunk, size_t *size)
{
    *size = fread(chunk, 1, CHUNK_BYTES, file);
    return ferror(file) ? hx_fail(HX_ERROR_ARGUMENT, "%s", strerror(errno)) : HX_OK;
}

static bool starts_with(const char *bytes, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static hx_status check_is_text(const char *head, size_t size)
{
    if (starts_with(head, size, "\xFF\xFE") || starts_with(head, size, "\xFE\xFF"))
        return hx_fail(HX_ERROR_ARGUMENT, "the file is in UTF-16; save it as CSV in UTF-8");
    if (starts_with(head, size, "PK\3\4") || starts_with(head, size, "\xD0\xCF\x11\xE0") ||
        starts_with(head, size, "\x1F\x8B"))
        return hx_fail(HX_ERROR_ARGUMENT, "the file is a workbook or is compressed; give CSV");
    return size ? HX_OK : hx_fail(HX_ERROR_ARGUMENT, "the file is empty");
}

static hx_status scan_rest(record_scanner *scanner, FILE *file, char *chunk)
{
    for (int64_t total = CHUNK_BYTES; !feof(file); total += CHUNK_BYTES) {
        size_t size = 0;
        HX_TRY(check_size(total));
        HX_TRY(read_chunk(file, chunk, &size));
        HX_TRY(records_feed(scanner, chunk, size));
    }
    return records_finish(scanner);
}

static hx_status read_table(reader *r, FILE *file, char *chunk)
{
    static const char byte_order_mark[] = "\uFEFF";
    size_t size = 0;
    HX_TRY(read_chunk(file, chunk, &size));
    HX_TRY(check_is_text(chunk, size));
    const size_t skip = starts_with(chunk, size, byte_order_mark) ? strlen(byte_order_mark) : 0;
    const table_head head = {chunk + skip, size - skip, feof(file)};
    HX_TRY(layout_find(&head, r->request, &r->layout, r->result));

    record_scanner scanner;
    hx_status status = records_open(&scanner, r->layout.separator, read_row, r);
    if (status == HX_OK)
        status = records_feed(&scanner, head.bytes, head.size);
    if (status == HX_OK)
        status = scan_rest(&scanner, file, chunk);
    records_close(&scanner);
    HX_TRY(status);
    if (r->result->rows == 0)
        return hx_fail(HX_ERROR_ARGUMENT, "there are no rows below the header");
    HX_TRY(check_marks(r));
    HX_TRY(totals_remove(r->result, r->labels));
    return codes_check(&r->codes, r->result);
}

hx_status table_read_stream(FILE *file, const table_request *request, table *result)
{
    *result = (table){0};
    if (request->count < 1 || request->count > TABLE_MAX_COLUMNS)
        return hx_fail(HX_ERROR_ARGUMENT, "from 1 to %d columns can be read", TABLE_MAX_COLUMNS);
    HX_TRY(HX_NEW(result->names, request->count));
    result->columns = request->count;
    reader r = {.request = request, .result = result};
    char *chunk = NULL;
    hx_status status = HX_NEW(chunk, CHUNK_BYTES);
    if (status == HX_OK)
        status = HX_NEW(result->is_date, request->count);
    if (status == HX_OK)
        status = codes_create(request, &r.codes);
    if (status == HX_OK)
        status = read_table(&r, file, chunk);
    free(chunk);
    free(r.labels);
    codes_free(&r.codes);
    if (status != HX_OK)
        table_free(result);
    return status;
}

hx_status table_read(const char *path, const table_request *request, table *result)
{
    *result = (table){0};
    FILE *file = fopen(path, "rb");
    if (!file)
        return hx_fail(HX_ERROR_ARGUMENT, "cannot read %s: %s", path, strerror(errno));
    struct stat about;
    hx_status status = check_size(fstat(fileno(file), &about) == 0 ? about.st_size : 0);
    if (status == HX_OK)
        status = table_read_stream(file, request, result);
    (void)fclose(file);
    return status == HX_OK ? HX_OK : hx_fail(status, "%s: %s", path, hx_error_message());
}

bool table_row_is_whole(const table *t, int64_t row, int columns)
{
    int j = 0;
    while (j < columns && !isnan(t->values[row * t->columns + j]))
        j++;
    return j == columns;
}

void table_note(table *t, const char *format, ...)
{
    if (t->note_count == TABLE_MAX_NOTES)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(t->notes[t->note_count++], sizeof *t->notes, format, arguments);
    va_end(arguments);
}

void table_free(table *t)
{
    for (int j = 0; t->names && j < t->columns; j++)
        free(t->names[j]);
    free(t->names);
    free(t->is_date);
    free(t->values);
    free(t->lines);
    *t = (table){0};
}
