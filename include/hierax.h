/* Hierax: solves dense kernel systems across MPI ranks. This header includes the whole API. */
#ifndef HIERAX_H
#define HIERAX_H

#include <hierax/bem.h>
#include <hierax/builtin.h>
#include <hierax/comm.h>
#include <hierax/kernel.h>
#include <hierax/level.h>
#include <hierax/mail.h>
#include <hierax/model.h>
#include <hierax/solver.h>
#include <hierax/status.h>
#include <hierax/surface.h>

#endif
