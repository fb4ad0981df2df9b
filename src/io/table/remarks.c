#include "io/table/remarks.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "io/table/numeral.h"

bool remarks_is_line(const table_layout *layout, const record *r)
{
    const char *first = record_field(r, 0);
    if (*first != '#')
        return r->count == 1 && strncmp(first, "```", 3) == 0; /* a fence of Markdown */
    if (layout->separator == ' ' || r->count != layout->width || first[1] == ' ')
        return true;
    /* Not a spreadsheet's error, such as #DIV/0!, which stands for a value. */
    return layout_wants(layout, 0) && numeral_parse(first).kind == NUMERAL_TEXT &&
           !strchr("!?", first[strlen(first) - 1]);
}

/* Ends the row at a # in the field, if a number or a missing value comes before it, or if it stands
 * alone. At a field's start and with no space after it, it starts a remark only `beyond` the table.
 */
static bool cut_in_field(record *row, int i, bool beyond)
{
    char *field = row->text + row->starts[i];
    char *hash = strchr(field, '#');
    if (!hash)
        return false;
    char *end = hash;
    while (end > field && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    const bool stands_alone = (end < hash || hash == field) && (!hash[1] || hash[1] == ' ');
    const char kept = *end;
    *end = '\0';
    if (stands_alone || (*field ? numeral_parse(field).kind != NUMERAL_TEXT : beyond)) {
        row->count = *field ? i + 1 : i;
        return true;
    }
    *end = kept;
    return false;
}

/* Words after a last column of numbers cannot have been pushed there by a stray separator. */
static bool ends_in_words(const table_layout *layout, const record *row)
{
    if (!layout->ends_in_number || row->count <= layout->width)
        return false;
    const char *extra = record_field(row, layout->width);
    return numeral_parse(extra).kind == NUMERAL_TEXT && !numeral_starts_as_number(extra) &&
           numeral_parse(record_field(row, layout->width - 1)).kind != NUMERAL_TEXT;
}

hx_status remarks_cut(const table_layout *layout, record *row)
{
    const record whole = *row;
    const int last = (int)hx_min(layout->width, row->count) - 1;
    if (ends_in_words(layout, row))
        row->count = layout->width;
    /* A lone # in a column that is not wanted is a field like any other. */
    const bool is_field = strcmp(record_field(row, last), "#") == 0 && !layout_wants(layout, last);
    int i = is_field ? last + 1 : last;
    while (i < row->count && !cut_in_field(row, i, i >= layout->width))
        i++;
    for (i = (int)hx_max(row->count, layout->width); i < whole.count; i++) {
        if (strpbrk(record_field(&whole, i), "\r\n"))
            return hx_fail(HX_ERROR_ARGUMENT,
                           "line %" PRId64 ": a quote in the remark is not closed on its line",
                           row->line);
    }
    return HX_OK;
}

void remarks_cut_unsized(record *row)
{
    for (int i = 1; i < row->count; i++) {
        const char *hash = strchr(record_field(row, i), '#');
        if (hash && (!hash[1] || hash[1] == ' ') && cut_in_field(row, i, false))
            return;
    }
}
