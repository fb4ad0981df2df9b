/* Agreeing on a failure at no cost to the ranks that have none. */
#ifndef HIERAX_COMM_VETO_H
#define HIERAX_COMM_VETO_H

#include <hierax/comm.h>

/* Stands for hx_agree where the ranks' next communication starts with a vote, as every collective
 * of hierax/comm.h does, and where nothing that lasts changes before it. A rank that has failed
 * votes at once, and the others get its status from that call. Plans and mail do not vote first. */
static inline hx_status hx_veto(hx_context *context, hx_status status)
{
    const hx_status agreed = status == HX_OK ? HX_OK : hx_agree(context, status);
    return agreed != HX_OK ? agreed : status;
}

#endif
