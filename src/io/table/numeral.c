#include "io/table/numeral.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/table/date.h"

#define DIGITS "0123456789"
#define MINUS_SIGN "\u2212"

enum { LONGEST_NUMBER = 400 };

static bool is_among(const char *text, const char *const *words)
{
    while (*words && strcasecmp(text, *words) != 0)
        words++;
    return *words;
}

static numeral_kind kind_of_word(const char *text)
{
    static const char *const missing[] = {"",     "NA", "N/A", "#N/A", "<NA>", "NaN",     "-NaN",
                                          "null", "?",  "-",   "--",   "None", "missing", NULL};
    static const char *const infinite[] = {"inf", "infinity", NULL};
    if (is_among(text, missing))
        return NUMERAL_MISSING;
    text += *text == '-' || *text == '+';
    if (is_among(text, infinite))
        return NUMERAL_INFINITE;
    const bool is_grouped =
        strspn(text, DIGITS) > 0 && !text[strspn(text, DIGITS ".,' \u00a0\u202f\u2019")];
    return is_grouped ? NUMERAL_GROUPED : NUMERAL_TEXT;
}

static bool may_be_grouped(const char *number)
{
    number += *number == '-' || *number == '+';
    const size_t lead = strspn(number, DIGITS);
    return lead >= 1 && lead <= 3 && *number != '0' && number[lead] == '.' &&
           strspn(number + lead + 1, DIGITS) == 3 && !number[lead + 4];
}

/* Rewrites a decimal comma, a typeset minus and Fortran's exponent as strtod wants them. False if
 * the text has anything that no decimal number has. */
static bool respell(const char *text, char plain[LONGEST_NUMBER + 1], char *mark)
{
    int length = 0;
    for (; *text && length < LONGEST_NUMBER; text++) {
        char c = *text;
        if (c == '.' || c == ',') {
            *mark = c;
            c = '.';
        } else if (c == 'e' || c == 'E' || c == 'd' || c == 'D') {
            c = 'e';
        } else if (c == MINUS_SIGN[0] && strncmp(text, MINUS_SIGN, strlen(MINUS_SIGN)) == 0) {
            c = '-';
            text += strlen(MINUS_SIGN) - 1;
        } else if ((c < '0' || c > '9') && c != '-' && c != '+') {
            return false;
        }
        plain[length++] = c;
    }
    plain[length] = '\0';
    return length > 0 && !*text;
}

numeral numeral_parse(const char *text)
{
    char plain[LONGEST_NUMBER + 1];
    char mark = '\0';
    char *end = NULL;
    const double value = respell(text, plain, &mark) ? strtod(plain, &end) : NAN;
    if (!end || *end) {
        numeral date = {.kind = NUMERAL_DATE};
        return date_parse(text, &date.value, &date.has_zone)
                   ? date
                   : (numeral){.kind = kind_of_word(text), .value = NAN};
    }
    if (!isfinite(value))
        return (numeral){.kind = NUMERAL_INFINITE, .value = NAN};
    return (numeral){NUMERAL_NUMBER, value, mark, may_be_grouped(plain), false};
}

bool numeral_is_value(const char *text)
{
    return !isnan(numeral_parse(text).value);
}

bool numeral_starts_as_number(const char *text)
{
    while (*text && !isdigit((unsigned char)*text) && strchr("<>~=+-. ", *text))
        text++;
    return isdigit((unsigned char)*text);
}
