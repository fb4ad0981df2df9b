#include "io/table/date.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

enum { SECONDS_A_DAY = 86400 };

/* The readers move `*text` past what they accept, and leave it alone if they accept nothing. */

/* The mark, unless it is NUL, and then so many digits of a number up to `most`. */
static bool read_part(const char **text, char mark, int digits, int most, int *part)
{
    const char *c = *text;
    if (mark && *c++ != mark)
        return false;
    int value = 0;
    for (int i = 0; i < digits; i++, c++) {
        if (!isdigit((unsigned char)*c))
            return false;
        value = 10 * value + (*c - '0');
    }
    if (value > most)
        return false;
    *part = value;
    *text = c;
    return true;
}

static double read_fraction(const char **text)
{
    double fraction = 0, unit = 1;
    if ((**text == '.' || **text == ',') && isdigit((unsigned char)(*text)[1])) {
        while (isdigit((unsigned char)*++*text))
            fraction += (**text - '0') * (unit /= 10);
    }
    return fraction;
}

/* All of the text must be a zone. Gives its seconds east of Greenwich. */
static bool parse_zone(const char *text, int *offset)
{
    text += *text == ' ';
    if (strcmp(text, "Z") == 0 || strcmp(text, "UTC") == 0 || strcmp(text, "GMT") == 0)
        return true;
    const char sign = *text;
    int hours = 0, minutes = 0;
    if ((sign != '+' && sign != '-') || !read_part(&text, sign, 2, 23, &hours))
        return false;
    (void)read_part(&text, *text == ':' ? ':' : '\0', 2, 59, &minutes);
    *offset = (sign == '-' ? -60 : 60) * (60 * hours + minutes);
    return !*text;
}

/* All of the text must be a time of day, after the T or the space that joins it to a date. */
static bool parse_time(const char *text, double *seconds, bool *has_zone)
{
    int hour = 0, minute = 0, second = 0, offset = 0;
    if (!read_part(&text, *text == 'T' ? 'T' : ' ', 2, 24, &hour))
        return false;
    if (read_part(&text, ':', 2, 59, &minute) && read_part(&text, ':', 2, 60, &second))
        *seconds = read_fraction(&text);
    *has_zone = *text;
    if (*has_zone && !parse_zone(text, &offset))
        return false;
    *seconds += 60 * (60 * hour + minute) + second - offset;
    return true;
}

bool date_parse(const char *text, double *days, bool *has_zone)
{
    int year = 0, month = 0, day = 1;
    if (!read_part(&text, '\0', 4, 9999, &year))
        return false;
    const char mark = *text == '/' ? '/' : '-';
    if (!read_part(&text, mark, 2, 12, &month))
        return false;
    double seconds = 0;
    *has_zone = false;
    if (*text && !read_part(&text, mark, 2, 31, &day))
        return false;
    if (*text && !parse_time(text, &seconds, has_zone))
        return false;
    struct tm date = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
    *days = ((double)timegm(&date) + seconds) / SECONDS_A_DAY;
    return date.tm_mon == month - 1; /* a day that the month lacks is carried into another */
}
