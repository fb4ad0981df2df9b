/* What one field of a table says. */
#ifndef HIERAX_IO_TABLE_NUMERAL_H
#define HIERAX_IO_TABLE_NUMERAL_H

#include <stdbool.h>

typedef enum {
    NUMERAL_NUMBER,
    NUMERAL_DATE,    /* its value is in days since 1970-01-01 */
    NUMERAL_MISSING, /* empty, or a word such as NA */
    NUMERAL_GROUPED, /* digits with separators between thousands, such as 1,234.5 */
    NUMERAL_INFINITE,
    NUMERAL_TEXT
} numeral_kind;

typedef struct {
    numeral_kind kind;
    double value;        /* NaN unless it is a number or a date */
    char mark;           /* the decimal point or comma, or NUL */
    bool may_be_grouped; /* the mark could also separate thousands, as in 1,234 */
    bool has_zone;       /* of a date */
} numeral;

numeral numeral_parse(const char *text);

/* Whether it is a number or a date. */
bool numeral_is_value(const char *text);

/* Whether a digit comes first, after any signs: as in 12 m, <0.5 or 1/2/2024. */
bool numeral_starts_as_number(const char *text);

#endif
