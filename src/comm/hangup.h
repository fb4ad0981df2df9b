/* UCX, under MPI, takes SIGHUP as it is loaded, even from nohup. On that signal it starts to print
 * its debugging lines on standard output. */
#ifndef HIERAX_COMM_HANGUP_H
#define HIERAX_COMM_HANGUP_H

/* Gives SIGHUP the action that it had before, unless UCX_DEBUG_SIGNO asks for UCX's. It also runs
 * when this library is loaded. */
void comm_reclaim_hangup(void);

#endif
