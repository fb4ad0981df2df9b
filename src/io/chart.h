/* Curves over one axis, as SVG. */
#ifndef HIERAX_IO_CHART_H
#define HIERAX_IO_CHART_H

#include <stdint.h>
#include <stdio.h>

enum { CHART_MAX_CURVES = 8, CHART_LABEL_SIZE = 96 };

typedef struct {
    double x, y[CHART_MAX_CURVES]; /* a y that is not finite is left out */
} chart_sample;

typedef struct {
    const char *title, *axis;
    int curves;
    int64_t count;
    chart_sample *samples;
    char labels[CHART_MAX_CURVES][CHART_LABEL_SIZE];
} chart;

/* Sorts the samples. Errors stay on the stream. */
void chart_write(FILE *file, const chart *plot);

#endif
