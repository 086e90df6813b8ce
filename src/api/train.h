#ifndef PASSEL_API_TRAIN_H
#define PASSEL_API_TRAIN_H

#include "engine/dual_trail.h"
#include "resume/checkpoint.h"

/* What a fit shares with others. Either may be NULL. */
typedef struct {
    dual_trail *trail; /* of fits that differ in C alone */
    checkpoint *book;  /* in place of the options' file. It borrows the model's weights */
} fit_company;

/* passel_train, as one of several fits. */
passel_status train_among(const passel_machine *machine, const passel_data *data,
                          const passel_options *options, fit_company company, passel_model **model,
                          passel_report *report, passel_error *error);
/* passel_check_options, without a look at the checkpoint. */
passel_status train_check(const passel_machine *machine, const passel_options *options,
                          passel_error *error);

#endif
