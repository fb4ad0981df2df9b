#include "io/table/records.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { PARSER_BLOCK = 1 << 16, SCAN_BLOCK = 1 << 12 };

static bool is_blank(char c)
{
    return !c || isspace((unsigned char)c);
}

static hx_status reserve(record_scanner *s, int length)
{
    if (s->count == RECORD_MAX_FIELDS)
        return hx_fail(HX_ERROR_ARGUMENT, "line %" PRId64 ": more than the limit of %d columns",
                       s->first_line, RECORD_MAX_FIELDS);
    if (length <= s->capacity)
        return HX_OK;
    char *text = hx_realloc(s->text, 2 * (int64_t)length, 1);
    if (!text)
        return HX_ERROR_MEMORY;
    s->text = text;
    s->capacity = 2 * length;
    return HX_OK;
}

static void on_field(void *bytes, size_t size, void *scanner)
{
    record_scanner *s = scanner;
    const char *field = bytes;
    for (; size > 0 && is_blank(*field); size--)
        field++;
    while (size > 0 && is_blank(field[size - 1]))
        size--;
    if (s->status != HX_OK || (size == 0 && csv_get_delim(&s->parser) == ' '))
        return;
    s->status = reserve(s, s->length + (int)size + 1);
    if (s->status != HX_OK)
        return;
    s->starts[s->count++] = s->length;
    for (size_t i = 0; i < size; i++)
        s->text[s->length++] = (char)(field[i] ? field[i] : ' ');
    s->text[s->length++] = '\0';
    s->has_content |= size > 0;
}

static void on_record(int terminator, void *scanner)
{
    (void)terminator;
    record_scanner *s = scanner;
    if (s->status == HX_OK && s->has_content)
        s->status = s->handle(
            s->data, &(record){s->first_line, s->count, s->text, s->starts, s->starts_quoted});
    s->count = s->length = 0;
    s->bytes = 0;
    s->has_content = false;
}

hx_status records_open(record_scanner *scanner, char separator, record_handler handle, void *data)
{
    *scanner = (record_scanner){.handle = handle, .data = data, .line = 1};
    (void)csv_init(&scanner->parser, CSV_REPALL_NL);
    csv_set_delim(&scanner->parser, (unsigned char)separator);
    csv_set_blk_size(&scanner->parser, PARSER_BLOCK);
    return HX_NEW(scanner->starts, RECORD_MAX_FIELDS);
}

/* The bytes hold a line end only as their last, so that the line of every record is known. */
static hx_status feed_line(record_scanner *s, const char *bytes, size_t count)
{
    if (s->bytes == 0) {
        s->first_line = s->line;
        s->starts_quoted = *bytes == '"';
    }
    s->bytes += (int64_t)count;
    if (s->bytes > RECORD_MAX_BYTES)
        return hx_fail(HX_ERROR_ARGUMENT,
                       "line %" PRId64 ": a row is longer than the limit of %d MiB; is a quote "
                       "left open, or is this no table?",
                       s->first_line, RECORD_MAX_BYTES >> 20);
    if (csv_parse(&s->parser, bytes, count, on_field, on_record, s) != count)
        return hx_fail(HX_ERROR_MEMORY, "%s", csv_strerror(csv_error(&s->parser)));
    const char last = bytes[count - 1];
    s->line += last == '\r' || (last == '\n' && !(count == 1 && s->after_return));
    s->after_return = last == '\r';
    return s->status;
}

hx_status records_feed(record_scanner *scanner, const char *bytes, size_t count)
{
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end + 1 < count && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        end++;
        HX_TRY(feed_line(scanner, bytes + start, end - start));
    }
    return HX_OK;
}

hx_status records_finish(record_scanner *scanner)
{
    HX_TRY(feed_line(scanner, "\n", 1));
    if (scanner->bytes > 0)
        return hx_fail(HX_ERROR_ARGUMENT, "line %" PRId64 ": a quote is opened and never closed",
                       scanner->first_line);
    return HX_OK;
}

void records_close(record_scanner *scanner)
{
    csv_free(&scanner->parser);
    free(scanner->starts);
    free(scanner->text);
}

hx_status records_scan(const table_head *head, char separator, record_handler handle, void *data,
                       const bool *is_over)
{
    record_scanner scanner;
    hx_status status = records_open(&scanner, separator, handle, data);
    for (size_t at = 0; at < head->size && status == HX_OK && !*is_over; at += SCAN_BLOCK)
        status = records_feed(&scanner, head->bytes + at,
                              (size_t)hx_min(SCAN_BLOCK, (int64_t)(head->size - at)));
    if (status == HX_OK && head->is_whole && !*is_over)
        status = records_finish(&scanner);
    records_close(&scanner);
    return status;
}

void record_join(const record *r, const char *between, char *text, int size)
{
    *text = '\0';
    for (int i = 0, length = 0; i < r->count && length < size; i++)
        length +=
            snprintf(text + length, size - length, "%s%s", i ? between : "", record_field(r, i));
}
