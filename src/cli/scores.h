/* Shows a model's metrics, for predict and for train's --test. */
#ifndef PASSEL_CLI_SCORES_H
#define PASSEL_CLI_SCORES_H

#include "cli/cli.h"

/* On stderr: labels and features that the model lacks. */
void scores_warn(const char *name, const passel_model *model, const passel_scores *scores);
/* One line on stderr. */
void scores_print(const passel_scores *scores);
json_t *scores_json(const passel_scores *scores, bool regression);

#endif
