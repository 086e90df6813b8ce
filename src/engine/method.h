/* From the user's options, the machine and the data to the way to train. */
#ifndef PASSEL_ENGINE_METHOD_H
#define PASSEL_ENGINE_METHOD_H

#include "engine/bundle_shape.h"
#include "engine/rule.h"

typedef struct {
    const char *name;
    const rule *first_rule;
    const rule *fallback; /* takes over if the first rule stalls; may be NULL */
    double epoch_budget;  /* the fallback also takes over after this many epochs */
    plan seating;
    bundle_shape bundling;
    passel_design *own_design; /* for the caller to free, even after a failure */
    row_scale scale;
} method;

/* All of these take options that have been through preset_apply. */
passel_status method_check(const passel_machine *machine, const passel_options *options,
                           passel_error *error);
int method_agents(const passel_machine *machine, const passel_options *options);
/* For options that passed method_check. */
const kernel_set *method_kernels(const passel_options *options);
all_reduce_kind method_all_reduce(const passel_options *options);
passel_status method_choose(problem *task, const passel_options *options, int64_t vectors,
                            method *chosen, passel_error *error);

#endif
