/* Shows a model's metrics, for predict and for train's --test. */
#ifndef PASSEL_CLI_SCORES_H
#define PASSEL_CLI_SCORES_H

#include "cli/cli.h"

/* On stderr: labels and features that the model lacks. Without `by_line` a position is a row's. */
void scores_warn(const char *path, const passel_model *model, const passel_scores *scores,
                 bool by_line);
/* One line on stderr. */
void scores_print(const passel_scores *scores);
json_t *scores_json(const passel_scores *scores, bool regression);

#endif
