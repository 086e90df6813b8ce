#ifndef PASSEL_API_TRAIN_H
#define PASSEL_API_TRAIN_H

#include "passel.h"

struct dual_trail;

/* passel_train as one of several fits that differ in C alone. `trail` may be NULL. */
passel_status train_on_trail(const passel_machine *machine, const passel_data *data,
                             const passel_options *options, struct dual_trail *trail,
                             passel_model **model, passel_report *report, passel_error *error);

#endif
