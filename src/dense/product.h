/* A large product, whose bits do not depend on how its result is cut into parts. */
#ifndef HIERAX_DENSE_PRODUCT_H
#define HIERAX_DENSE_PRODUCT_H

#include "dense/block.h"

/* c = alpha op(a) op(b) + beta c, where beta is 0 or 1 */
typedef struct {
    block c;
    double beta, alpha;
    block_op op_a;
    block a;
    block_op op_b;
    block b;
    bool is_lower; /* only up to, and near, the diagonal that ends in c's last corner */
} product;

/* In the entries' own arithmetic: real or complex. */
double product_operations(const product *p);

/* Whether it is large, and this processor has the routine that such products rest on. */
bool product_can_be_cut(const product *p);

/* One of several parts of about equal work, which may be empty. */
product product_part(const product *p, int part, int parts);

/* On this thread alone. */
void product_run(const product *p);

#endif
