#include "comm/farewell.h"

#include <pthread.h>

#include "comm/runtime.h"
#include "comm/vote.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static hx_context *newest;

void comm_enlist(hx_context *context)
{
    pthread_mutex_lock(&lock);
    context->older = newest;
    newest = context;
    pthread_mutex_unlock(&lock);
}

void comm_delist(hx_context *context)
{
    pthread_mutex_lock(&lock);
    hx_context **place = &newest;
    while (*place && *place != context)
        place = &(*place)->older;
    if (*place)
        *place = context->older;
    pthread_mutex_unlock(&lock);
}

bool comm_has_contexts(void)
{
    pthread_mutex_lock(&lock);
    const bool has = newest && (newest->older || !newest->is_internal);
    pthread_mutex_unlock(&lock);
    return has;
}

/* The first context from here on whose other ranks have yet to be told. */
static hx_context *first_untold(hx_context *context)
{
    while (context && (context->size == 1 || context->is_deserted))
        context = context->older;
    return context;
}

/* A vote blocks, and the others may wait on any context, so each gets a thread where MPI allows it.
 * Else they go by age, an order on which the ranks agree. */
static void *tell_from(void *first)
{
    for (hx_context *context = first, *next = NULL; context; context = next) {
        pthread_t thread;
        next = first_untold(context->older);
        const bool is_passed_on = next && comm_thread_level() == MPI_THREAD_MULTIPLE &&
                                  pthread_create(&thread, NULL, tell_from, next) == 0;
        (void)comm_vote(context, HX_OK, (comm_call){.name = "farewell", .is_last = true});
        if (is_passed_on) {
            pthread_join(thread, NULL);
            break;
        }
    }
    return NULL;
}

void comm_bid_farewell(void)
{
    pthread_mutex_lock(&lock);
    tell_from(first_untold(newest));
    pthread_mutex_unlock(&lock);
}
