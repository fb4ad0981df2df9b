/* Allocations that fail on demand, and a count of those alive. This sees what the libraries get
 * from base/memory.h and from aligned_alloc. Link with FAULT_WRAPS, and FAULT_LIBS before
 * TEST_LIBS. */
#ifndef HIERAX_TESTS_FAULT_H
#define HIERAX_TESTS_FAULT_H

#include <hierax/comm.h>
#include <hierax/kernel.h>

/* Local. Lets `successes` allocations pass, on any threads, and fails the next one only. */
void fault_arm(int64_t successes);

/* Local. Fails no more, and says whether an allocation did fail since fault_arm. */
bool fault_disarm(void);

/* Local. The allocations not yet freed. */
int64_t fault_live(void);

/* Makes collective calls on test_context(), frees what it made, and returns the first failure. */
typedef hx_status fault_attempt(void *data);

/* Collective. Repeats the attempt while allocation 0, stride, 2 stride, ... fails on the victim.
 * Asserts that every rank gets HX_ERROR_MEMORY with one message, that nothing leaks, and that the
 * attempt succeeds once nothing fails. Returns the number of failures injected. */
int64_t fault_sweep(int victim, int64_t stride, fault_attempt *attempt, void *data);

/* A kernel that calls `sound`, which must outlive it, and fails only during fault_sweep_kernel. */
hx_kernel fault_kernel(const hx_kernel *sound);

/* Collective. As fault_sweep, for that kernel's calls and HX_ERROR_KERNEL. By turns, the call that
 * fails returns an error or gives a NaN. */
int64_t fault_sweep_kernel(int victim, int64_t stride, fault_attempt *attempt, void *data);

#endif
