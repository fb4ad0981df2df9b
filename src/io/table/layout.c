/* Each separator is tried in turn. If columns are named, the header is the first line that has all
 * the names. If they are all numbered, the data start at the first line with a number in one. */
#include "io/table/layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unicase.h>
#include <uninorm.h>

#include "base/memory.h"
#include "io/table/body.h"
#include "io/table/gslib.h"
#include "io/table/numeral.h"
#include "io/table/remarks.h"

enum { NOWHERE = -1, TWICE = -2, LONGEST_NAME = 1000, SHOWN_BYTES = 240 };

typedef struct {
    const table_request *request;
    char *folded[TABLE_MAX_COLUMNS]; /* the wanted names, without case */
    int numbers[TABLE_MAX_COLUMNS];  /* the places that they give if they are numbers */
    bool by_number, wants_hash;
    int *starts;                         /* for a header that is trimmed */
    int before_hash, latest_before_hash; /* of the header, and of the line in hand */
    table_layout *layout;
    char **names;
    bool is_found, is_in_comment, is_over;
    /* The line that came closest to being the header, for the message. */
    int64_t best_score;
    char complaint[HX_MESSAGE_SIZE];
} search;

/* A new string that is the same for all cases and all encodings of accents; NULL if memory fails.
 */
static char *fold(const char *text)
{
    size_t length = 0;
    return (char *)u8_casefold((const uint8_t *)text, strlen(text) + 1, NULL, UNINORM_NFD, NULL,
                               &length);
}

/* The line as a header. One that starts with a # loses that, a label such as "columns:" and,
 * between spaces, units in brackets. */
static record as_header(search *s, const record *line)
{
    if (*record_field(line, 0) != '#')
        return *line;
    const bool by_spaces = s->layout->separator == ' ';
    record header = *line;
    header.starts = s->starts;
    header.count = 0;
    for (int i = 0; i < line->count; i++) {
        const char *field = record_field(line, i);
        const char *name = i == 0 && (field[1] || by_spaces) ? field + strspn(field, "# ") : field;
        const char *colon = header.count == 0 ? strchr(name, ':') : NULL;
        if (colon && (colon[1] == ' ' || (by_spaces && !colon[1])))
            name = colon + 1 + strspn(colon + 1, " ");
        if (!by_spaces || (*name && *name != '(' && *name != '['))
            s->starts[header.count++] = (int)(name - line->text);
    }
    return header;
}

/* Takes remarks off the names, unless a wanted name has a # too. Returns the number of fields
 * before the first remark: only the rows can tell whether those after it are columns. */
static int trim_header(const search *s, const record *header)
{
    int before_hash = header->count;
    for (int i = header->count - 1; i > 0 && !s->wants_hash; i--) {
        char *field = header->text + header->starts[i];
        char *remark = strstr(field, " # ");
        if (remark || *field == '#')
            before_hash = *field == '#' ? i : i + 1;
        while (remark && *remark == ' ')
            *remark-- = '\0';
    }
    return before_hash;
}

static void take_width(search *s, const record *header)
{
    s->layout->width = header->count;
    s->before_hash = s->latest_before_hash;
}

/* Where each name is in the record. An exact match wins over one in another case. */
static hx_status match_names(const search *s, const record *r, int *places)
{
    const int count = s->request->count;
    bool is_exact[TABLE_MAX_COLUMNS];
    for (int j = 0; j < count; j++) {
        places[j] = NOWHERE;
        is_exact[j] = false;
    }
    for (int i = 0; i < r->count; i++) {
        const char *name = record_field(r, i);
        if (!*name || strlen(name) > LONGEST_NAME)
            continue;
        char *folded = fold(name);
        if (!folded)
            return hx_fail(HX_ERROR_MEMORY, "out of memory");
        for (int j = 0; j < count; j++) {
            if (*folded != *s->folded[j] || strcmp(folded, s->folded[j]) != 0)
                continue;
            const bool exact = strcmp(name, s->request->columns[j]) == 0;
            if (exact || !is_exact[j])
                places[j] = places[j] == NOWHERE || exact != is_exact[j] ? i : TWICE;
            is_exact[j] |= exact;
        }
        free(folded);
    }
    return HX_OK;
}

/* Keeps the complaint about the line with the most wanted names, or else with the most words. */
static void complain(search *s, const record *r, int matched, int column, int place)
{
    int words = 0;
    for (int i = 0; i < r->count && s->layout->separator != ' '; i++)
        words += numeral_parse(record_field(r, i)).kind == NUMERAL_TEXT;
    const int64_t score = (int64_t)matched * RECORD_MAX_FIELDS + (words > 1 ? words : 0) + 1;
    if (score <= s->best_score)
        return;
    s->best_score = score;
    char shown[SHOWN_BYTES];
    record_join(r, ", ", shown, SHOWN_BYTES);
    (void)snprintf(s->complaint, sizeof s->complaint,
                   "%s column is named '%.80s'; line %" PRId64 " has: %s (columns can also be "
                   "given by number, from 1)",
                   place == TWICE ? "more than one" : "no", s->request->columns[column], r->line,
                   shown);
}

/* Names the columns after the header, or after their numbers if that is NULL or silent. */
static hx_status name_columns(search *s, const record *header)
{
    for (int j = 0; j < s->request->count; j++) {
        char numbered[24];
        (void)snprintf(numbered, sizeof numbered, "column%d", s->layout->places[j] + 1);
        const char *name = header ? record_field(header, s->layout->places[j]) : "";
        free(s->names[j]);
        s->names[j] = strndup(*name ? name : numbered, LONGEST_NAME);
        if (!s->names[j])
            return hx_fail(HX_ERROR_MEMORY, "out of memory");
    }
    return HX_OK;
}

static hx_status seek_names(search *s, const record *r, bool is_comment)
{
    const int count = s->request->count;
    if (is_comment && s->is_found && !s->is_in_comment)
        return HX_OK;
    int places[TABLE_MAX_COLUMNS];
    HX_TRY(match_names(s, r, places));
    int matched = 0;
    int lacking = NOWHERE;
    for (int j = 0; j < count; j++) {
        matched += places[j] != NOWHERE;
        if (places[j] == NOWHERE && s->numbers[j] < r->count)
            places[j] = s->numbers[j];
        if (places[j] < 0 && lacking == NOWHERE)
            lacking = j;
    }
    if (lacking != NOWHERE) {
        complain(s, r, matched, lacking, places[lacking]);
        s->is_over = s->is_found && !is_comment;
        return HX_OK;
    }
    s->is_found = s->layout->has_header = true;
    s->is_in_comment = is_comment;
    s->layout->first_line = r->line + 1;
    take_width(s, r);
    memcpy(s->layout->places, places, count * sizeof *places);
    return name_columns(s, r);
}

static hx_status seek_numbers(search *s, record *r, bool is_comment)
{
    if (!is_comment)
        remarks_cut_unsized(r);
    int numbers = 0, shifted = 0, values = 0, present = 0, filled = 0;
    for (int j = 0; j < s->request->count; j++) {
        const char *field = record_field(r, s->numbers[j]);
        const numeral_kind kind = is_comment ? NUMERAL_TEXT : numeral_parse(field).kind;
        numbers += kind == NUMERAL_NUMBER || kind == NUMERAL_DATE;
        shifted += numeral_is_value(record_field(r, s->numbers[j] + 1));
        values += *field && kind != NUMERAL_TEXT;
        filled += *field != '\0';
        present += s->numbers[j] < r->count;
    }
    const bool is_wide_enough = present == s->request->count;
    /* Each row may start with a name that has no heading. */
    if (s->layout->has_header && !is_comment && r->count == s->layout->width + 1 &&
        shifted == s->request->count)
        numbers = values = shifted;
    s->is_over = s->is_found = numbers == s->request->count;
    if (s->layout->first_line > 0 || !is_wide_enough)
        return HX_OK;
    if (filled == 0 && !s->layout->has_header)
        return HX_OK;
    if (values == 0 && filled > 0) {
        s->layout->has_header = !is_comment;
        take_width(s, r);
        return name_columns(s, r);
    }
    s->layout->first_line = r->line;
    if (s->layout->has_header || s->layout->width == r->count)
        return HX_OK;
    s->layout->width = r->count;
    return name_columns(s, NULL);
}

static hx_status examine(void *data, const record *line)
{
    search *s = data;
    const char separator = s->layout->separator;
    if (s->is_over || (line->count == 1 && separator != ','))
        return HX_OK;
    const char *first = record_field(line, 0);
    record r = as_header(s, line);
    s->latest_before_hash = trim_header(s, &r);
    if (!s->by_number)
        return seek_names(s, &r, *first == '#');
    /* A row may start with a #, but not with a # and a space. */
    return seek_numbers(s, &r, *first == '#' && (separator == ' ' || first[1] == ' '));
}

static hx_status take_gslib_header(void *data, const record *header)
{
    search *s = data;
    s->layout->separator = '\t'; /* for the complaint, which passes over words between spaces */
    HX_TRY(seek_names(s, header, false));
    s->layout->separator = ' ';
    return HX_OK;
}

static hx_status try_separator(search *s, char separator, const table_head *head)
{
    *s->layout = (table_layout){.separator = separator, .count = s->request->count};
    memcpy(s->layout->places, s->numbers, sizeof s->numbers);
    const hx_status status = records_scan(head, separator, examine, s, &s->is_over);
    /* With the wrong separator, a sound file may seem broken. With the right one, the reading
     * will meet the fault again. */
    if (status == HX_ERROR_ARGUMENT && !s->best_score)
        (void)snprintf(s->complaint, sizeof s->complaint, "%s", hx_error_message());
    return status == HX_ERROR_ARGUMENT ? HX_OK : status;
}

static hx_status prepare(search *s)
{
    s->by_number = true;
    for (int j = 0; j < s->request->count; j++) {
        const char *name = s->request->columns[j];
        const long number = name[strspn(name, "0123456789")] ? 0 : strtol(name, NULL, 10);
        s->numbers[j] = number >= 1 && number <= RECORD_MAX_FIELDS ? (int)number - 1 : NOWHERE;
        s->by_number &= s->numbers[j] != NOWHERE;
        s->wants_hash |= strchr(name, '#') != NULL;
        s->folded[j] = fold(name);
        if (!s->folded[j])
            return hx_fail(HX_ERROR_MEMORY, "out of memory");
    }
    (void)snprintf(s->complaint, sizeof s->complaint, "%s",
                   s->by_number ? "no line has numbers in all of the columns asked for"
                                : "the file holds no table");
    return HX_NEW(s->starts, RECORD_MAX_FIELDS);
}

hx_status layout_find(const table_head *head, const table_request *request, table_layout *layout,
                      table *result)
{
    search s = {.request = request, .layout = layout, .names = result->names};
    *layout = (table_layout){.count = request->count};
    hx_status status = prepare(&s);
    if (status == HX_OK)
        status = gslib_find_header(head, request, take_gslib_header, &s);
    for (const char *c = LAYOUT_SEPARATORS; *c && status == HX_OK && !s.is_found; c++)
        status = try_separator(&s, *c, head);
    free(s.starts);
    for (int j = 0; j < request->count; j++)
        free(s.folded[j]);
    if (status == HX_OK && !s.is_found)
        return hx_fail(HX_ERROR_ARGUMENT, "%s", s.complaint);
    return status == HX_OK ? body_survey(head, s.before_hash, layout, result) : status;
}
