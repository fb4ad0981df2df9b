#include "io/table/gslib.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "io/table/numeral.h"

enum { LINE_OF_COUNT = 2, NAME_BYTES = 256 };

typedef struct {
    const table_request *request;
    long expected;
    record header;
    int starts[TABLE_MAX_COLUMNS];
    bool is_over, is_found;
} search;

static void add_name(search *s, const record *line)
{
    const int start = s->starts[s->header.count] = s->header.count * NAME_BYTES;
    char *name = s->header.text + start;
    record_join(line, " ", name, NAME_BYTES);
    bool is_wanted = false;
    for (int j = 0; j < s->request->count; j++)
        is_wanted |= strcasecmp(name, s->request->columns[j]) == 0;
    if (!is_wanted)
        name[strcspn(name, " \t,")] = '\0';
    s->header.count++;
    s->header.line = line->line;
}

static hx_status examine(void *data, const record *line)
{
    search *s = data;
    const char *first = record_field(line, 0);
    if (s->is_over || line->line < LINE_OF_COUNT)
        return HX_OK;
    if (line->line == LINE_OF_COUNT) {
        char *rest = NULL; /* a grid's sizes may follow */
        s->expected = strtol(first, &rest, 10);
        s->is_over = (*rest && *rest != '\t') ||
                     (line->count > 1 && !numeral_starts_as_number(record_field(line, 1))) ||
                     s->expected < 1 || s->expected > TABLE_MAX_COLUMNS;
        return s->is_over ? HX_OK : HX_NEW(s->header.text, s->expected * NAME_BYTES);
    }
    const bool is_name =
        !numeral_starts_as_number(first) && numeral_parse(first).kind == NUMERAL_TEXT;
    s->is_found = s->expected > 0 && s->header.count == s->expected;
    s->is_over = !is_name || s->header.count == s->expected;
    if (!s->is_over)
        add_name(s, line);
    return HX_OK;
}

hx_status gslib_find_header(const table_head *head, const table_request *request,
                            record_handler handle, void *data)
{
    search s = {.request = request};
    s.header.starts = s.starts;
    hx_status status = records_scan(head, ' ', examine, &s, &s.is_over);
    if (status != HX_ERROR_MEMORY) /* a table of another kind may seem broken */
        status = s.is_found ? handle(data, &s.header) : HX_OK;
    free(s.header.text);
    return status;
}
