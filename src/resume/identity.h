/* What a checkpoint is of: the options that shape the job, as text, and hashes of its rows. */
#ifndef PASSEL_RESUME_IDENTITY_H
#define PASSEL_RESUME_IDENTITY_H

#include "io/data.h"

/* The slots that are left over are empty, as is that of an option which is not given. */
enum { IDENTITY_SLOTS = 32, IDENTITY_TEXT = 28 };

typedef struct {
    char option[IDENTITY_SLOTS][IDENTITY_TEXT];
    int64_t rows;
    uint64_t data, row_weights, folds; /* the last two are 0 if there are none */
} job_identity;

/* Without the rows. `cv` is NULL unless the job is a cross-validation. */
job_identity identity_of_options(const passel_options *options, const passel_cv_options *cv);
/* By all ranks together. */
void identity_add_rows(job_identity *job, const team *workers, const passel_data *data,
                       const passel_options *options, const passel_cv_options *cv);
/* Names the first difference. The rows count only if `job` has them. */
passel_status identity_check(const job_identity *saved, const job_identity *job, const char *path,
                             passel_error *error);

/* By all ranks together: a hash of the rows, their labels and their order, which depends neither on
 * the files that they came from nor on how they are divided. */
uint64_t rows_fingerprint(const team *workers, const passel_data *data);

#endif
