#ifndef PASSEL_VALIDATION_METRICS_H
#define PASSEL_VALIDATION_METRICS_H

#include "passel.h"

typedef struct {
    const char *name;
    size_t offset;   /* in passel_scores */
    double sense;    /* 1 if high scores are good, else -1 */
    unsigned losses; /* a bit for each loss_kind that has it */
} metric;

/* NULL names the loss's default. Refuses a metric that is unknown, or that the loss lacks. */
passel_status metric_find(const char *name, const char *loss, const metric **found,
                          passel_error *error);

static inline double metric_of(const metric *measure, const passel_scores *scores) {
    return *(const double *)((const char *)scores + measure->offset);
}

#endif
