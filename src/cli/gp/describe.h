/* What `gp` prints of its model. All calls are local. */
#ifndef HIERAX_CLI_GP_DESCRIBE_H
#define HIERAX_CLI_GP_DESCRIBE_H

#include "cli/sites.h"

typedef struct {
    const cli_session *cli;
    const cli_survey *survey;
    const hx_model_settings *settings;
} gp_subject;

/* For hx_fit_options, with a subject as its data: a line on standard error. */
void gp_show_step(void *data, const hx_covariance *covariance, double log_likelihood);

/* Sets the JSON keys, prints the same for people, and notes what a fit ran into. */
void gp_describe(const gp_subject *g, const hx_model_summary *s);

#endif
