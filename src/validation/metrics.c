#include "validation/metrics.h"

#include "base/error.h"
#include "base/losses.h"
#include "base/numbers.h"

#include <stdio.h>

enum { REGRESSION = 1 << LOSS_SQUARED, CLASSIFIERS = (1 << LOSS_COUNT) - 1 - REGRESSION };

/* A loss's default is the first that it has. */
static const metric METRICS[] = {
    {"accuracy", offsetof(passel_scores, accuracy), 1, CLASSIFIERS},
    {"log-loss", offsetof(passel_scores, log_loss), -1, 1 << LOSS_LOGISTIC},
    {"auc", offsetof(passel_scores, auc), 1, CLASSIFIERS},
    {"rmse", offsetof(passel_scores, rmse), -1, REGRESSION},
    {"r2", offsetof(passel_scores, r2), 1, REGRESSION},
};

passel_status metric_find(const char *name, const char *loss, const metric **found,
                          passel_error *error) {
    const loss_kind kind = loss_named(loss);
    char choices[64] = "";
    int length = 0;
    for (*found = METRICS; *found < METRICS + COUNT_OF(METRICS); ++*found) {
        if (!((*found)->losses >> kind & 1))
            continue;
        if (!name || !strcmp(name, (*found)->name))
            return PASSEL_OK;
        length += snprintf(choices + length, sizeof choices - length, "%s%s", length ? ", " : "",
                           (*found)->name);
    }
    return FAIL(error, PASSEL_BAD_USAGE, "the %s loss has no metric '%s'; choose from %s",
                LOSSES[kind].name, name, choices);
}
