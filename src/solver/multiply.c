/* Products, to a tolerance that is checked as a solution's is. */
#include "solver/pursuit.h"
#include "solver/survey.h"
#include "solver/witness.h"

static hx_status apply(const batch *b, attempt *a)
{
    a->used = a->suspect = PART_OPERATOR;
    return apply_part(b->solver, PART_OPERATOR, b->side, b->in, b->out);
}

static hx_status multiply_batch(batch *b)
{
    hx_solver *s = b->solver;
    double ratio = 0;
    HX_TRY(survey_product_ratio(b, &ratio));
    HX_TRY(build_operator(s, threshold_for(s, PRODUCT_THRESHOLD * s->options.tolerance * ratio)));
    return pursue(b, b->out, b->in, apply);
}

hx_status hx_multiply(hx_solver *solver, hx_operation operation, int64_t count, const void *x,
                      void *y)
{
    return vectors_map(solver, (vector_map){operation, -1, -1, .work = multiply_batch}, count, x,
                       y);
}
