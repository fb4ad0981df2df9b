/* What the tests of the commands share: the file a.obj, built up piece by piece, and its results.
 */
#ifndef HIERAX_TESTS_BEM_SCENE_H
#define HIERAX_TESTS_BEM_SCENE_H

#include "bem/shapes.h"
#include "cli/command.h"

void scene_start(void);
void scene_box(const char *group, vec3 low, vec3 size, int cells);
void scene_square(const char *group, vec3 low, double side, int cells); /* along x and y */

/* A number in a list of lists. */
double scene_item(const json_t *result, const char *key, size_t row, size_t column);

/* One of the normalized capacitance matrix. */
double scene_entry(const json_t *result, size_t row, size_t column);

/* The estimate meets the accuracy, and the error is within the estimate. */
void scene_assert_within(const json_t *result, double value, double exact, double accuracy);

#endif
