#include "io/table/body.h"

#include <stdlib.h>
#include <string.h>

#include "io/table/numeral.h"
#include "io/table/remarks.h"

enum { SURVEYED_ROWS = 200, MOST_UNIT_ROWS = 3 };

typedef struct {
    table_layout layout;
    int unit_rows, rows;
    bool is_over;
    /* Counts of rows */
    int readable[2];              /* all wanted fields are values: in place, and shifted by one */
    int fitting, wider, spilled;  /* as wide as the header; one wider; and that field is filled */
    int quoted, worded, counted;  /* the first field is a quoted name; a word; the row's number */
    int last_numbers, last_words; /* in the last column */
    bool has_points;
} survey;

static bool is_unit(const char *field)
{
    return numeral_parse(field).kind == NUMERAL_TEXT &&
           (!numeral_starts_as_number(field) || strncmp(field, "10^", 3) == 0 ||
            (strncmp(field, "1/", 2) == 0 && !numeral_starts_as_number(field + 2)));
}

/* The wanted fields are units or empty, so the row could not be a point. A pure number has the unit
 * 1, which passes beside two others. */
static bool has_units(const table_layout *layout, const record *r)
{
    int units = 0, ones = 0, empty = 0;
    for (int j = 0; j < layout->count; j++) {
        const char *field = record_field(r, layout->places[j]);
        units += is_unit(field);
        ones += strcmp(field, "1") == 0;
        empty += numeral_parse(field).kind == NUMERAL_MISSING;
    }
    return units > ones && units + ones + empty == layout->count;
}

static bool is_readable(const table_layout *layout, const record *r, int shift)
{
    for (int j = 0; j < layout->count; j++) {
        if (!numeral_is_value(record_field(r, layout->places[j] + shift)))
            return false;
    }
    return true;
}

static void count_row(survey *s, const record *r)
{
    const int width = s->layout.width;
    const numeral first = numeral_parse(record_field(r, 0));
    s->is_over = ++s->rows == SURVEYED_ROWS;
    for (int shift = 0; shift < 2; shift++)
        s->readable[shift] += is_readable(&s->layout, r, shift);
    s->fitting += r->count == width;
    s->wider += r->count == width + 1;
    s->spilled += *record_field(r, width) != '\0';
    s->quoted += r->starts_quoted && !first.mark;
    s->worded += first.kind == NUMERAL_TEXT;
    s->counted += first.value == s->rows && !first.mark;
    const numeral_kind last = numeral_parse(record_field(r, width - 1)).kind;
    s->last_numbers += r->count == width && last == NUMERAL_NUMBER;
    s->last_words += last == NUMERAL_TEXT;
    for (int i = 0; i < r->count; i++)
        s->has_points |= numeral_parse(record_field(r, i)).mark == '.';
}

static hx_status examine(void *data, const record *line)
{
    survey *s = data;
    table_layout *layout = &s->layout;
    if (s->is_over || line->line < layout->first_line || remarks_is_line(layout, line))
        return HX_OK;
    if (s->rows == 0 && layout->has_header && s->unit_rows < MOST_UNIT_ROWS &&
        has_units(layout, line)) {
        s->unit_rows++;
        layout->first_line = line->line + 1;
        return HX_OK;
    }
    record row = *line;
    HX_TRY(remarks_cut(layout, &row));
    count_row(s, &row);
    return HX_OK;
}

static hx_status survey_with(const table_head *head, const table_layout *layout, char separator,
                             survey *s)
{
    *s = (survey){.layout = *layout};
    s->layout.separator = separator;
    const hx_status status = records_scan(head, separator, examine, s, &s->is_over);
    return status == HX_ERROR_ARGUMENT ? HX_OK : status; /* the reading will meet it again */
}

/* R's write.table starts each row with a name, which has no heading. Rows that are too wide may as
 * well end in a column without one, or hold a decimal comma, so the names must look like R's. */
static bool has_row_names(const survey *s)
{
    const table_layout *layout = &s->layout;
    if (!layout->has_header || s->wider < s->rows || s->spilled == 0 || s->readable[1] == 0)
        return false;
    return s->quoted == s->rows || (s->worded == s->rows && layout_wants(layout, 0)) ||
           (s->counted == s->rows && s->rows > 1 && (layout->separator != ',' || s->has_points));
}

static hx_status drop_header_remark(const table_head *head, int before_hash, table_layout *layout)
{
    bool is_possible = before_hash > 0 && before_hash < layout->width;
    for (int j = 0; j < layout->count; j++)
        is_possible &= layout->places[j] < before_hash;
    if (!is_possible)
        return HX_OK;
    table_layout narrow = *layout;
    narrow.width = before_hash;
    narrow.ends_in_number = layout_wants(layout, before_hash - 1);
    survey s;
    HX_TRY(survey_with(head, &narrow, layout->separator, &s));
    layout->width = s.fitting == s.rows ? before_hash : layout->width;
    return HX_OK;
}

hx_status body_survey(const table_head *head, int before_hash, table_layout *layout, table *result)
{
    survey s, other;
    HX_TRY(drop_header_remark(head, before_hash, layout));
    HX_TRY(survey_with(head, layout, layout->separator, &s));
    for (const char *c = LAYOUT_SEPARATORS; *c && !s.readable[0] && !has_row_names(&s); c++) {
        HX_TRY(survey_with(head, layout, *c, &other));
        if (other.readable[0] && other.fitting)
            s = other;
    }
    *layout = s.layout;
    if (has_row_names(&s)) {
        layout->width++;
        for (int j = 0; j < layout->count; j++)
            layout->places[j]++;
        if (s.quoted < s.rows)
            table_note(result, "the rows have one field more than the header, so the first is "
                               "taken for a row name, as R writes it");
    }
    layout->ends_in_number =
        layout_wants(layout, layout->width - 1) || (s.last_numbers > 0 && s.last_words == 0);
    return HX_OK;
}
