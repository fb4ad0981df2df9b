/* Rows that sum up the others, as spreadsheets add them: totals, subtotals, means and the like. */
#ifndef HIERAX_IO_TABLE_TOTALS_H
#define HIERAX_IO_TABLE_TOTALS_H

#include "io/table/layout.h"

enum { LABEL_NONE, LABEL_SUM, LABEL_STATISTIC };
typedef uint8_t row_label;

/* What the row's first fields call it. */
row_label totals_label(const record *row);

/* Whether such a label stands in a wanted column, so that the row is no point. If so, notes it. */
bool totals_pass_over(const table_layout *layout, const record *row, table *t);

/* Takes out, with a note, the rows that both label and numbers show to be summaries. It refuses a
 * row of which one of the two leaves little doubt, and notes one with weaker signs. */
hx_status totals_remove(table *t, row_label *labels);

#endif
