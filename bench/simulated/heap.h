/* All simulated ranks share one heap, and SimGrid charges its page faults as computation. */
#ifndef HIERAX_BENCH_HEAP_H
#define HIERAX_BENCH_HEAP_H

/* Makes malloc keep all that it takes, and touches that many bytes, or most of what is free. */
void heap_warm(double bytes);
/* The bytes by which the heap has grown since. */
double heap_growth(void);

#endif
