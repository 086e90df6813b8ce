/* Takes a model's vectors through the driver: in waves that share the rows, or one at a time. */
#ifndef PASSEL_ENGINE_ONE_VS_REST_H
#define PASSEL_ENGINE_ONE_VS_REST_H

#include "engine/driver.h"
#include "io/model.h"

/* Trains the model of zeros on rows with these labels. `total` gets the sum of the proofs and of
 * the epochs, the worst outcome, and the fallback if any vector needed it. */
passel_status one_vs_rest(const drive *job, const double *label, passel_model *model,
                          drive_result *total, passel_error *error);

#endif
