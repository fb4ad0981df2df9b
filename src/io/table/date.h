/* Dates and times as ISO 8601 writes them. */
#ifndef HIERAX_IO_TABLE_DATE_H
#define HIERAX_IO_TABLE_DATE_H

#include <stdbool.h>

/* Whether the text is a date, such as 2024-03, 2024-03-01 or 2024-03-01T12:30:00.5+01:00. If so,
 * gives the days since 1970-01-01: in UTC if the time has a zone, and else by the same clock. */
bool date_parse(const char *text, double *days, bool *has_zone);

#endif
