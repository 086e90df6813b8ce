#include "inspect/inspect.h"

#include "base/error.h"
#include "base/numbers.h"
#include "engine/classes.h"
#include "engine/conflicts.h"
#include "io/model_read.h"

#include <math.h>
#include <stdlib.h>

static void tally_rows(const passel_data *data, const double *labels, passel_inspection *found) {
    found->least_label = found->greatest_label = data->label[0];
    for (int64_t i = 0; i < data->rows.count; i++) {
        found->least_label = fmin(found->least_label, data->label[i]);
        found->greatest_label = fmax(found->greatest_label, data->label[i]);
        found->empty_rows += data->rows.start[i] == data->rows.start[i + 1];
        if (found->class_count > 0)
            found->classes[place_of(data->label[i], labels, found->class_count)].rows++;
    }
}

/* Labels that training would refuse are something to report, not a failure. */
static passel_status inspect_labels(const passel_machine *machine, const passel_data *data,
                                    arena *scratch, passel_inspection *found, passel_error *error) {
    team workers;
    if (team_start(&workers, machine, error))
        return error->status;
    const double *labels = NULL;
    int64_t count = 0;
    passel_status status = classes_find(&workers, data, NULL, scratch, &labels, &count, error);
    team_stop(&workers);
    if (status != PASSEL_OK && status != PASSEL_BAD_DATA)
        return status;
    found->class_count = status == PASSEL_OK || count == 1 ? count : 0;
    found->classes = calloc((size_t)found->class_count + 1, sizeof *found->classes);
    if (!found->classes)
        return FAIL_NO_MEMORY(error);
    for (int64_t k = 0; k < found->class_count; k++)
        found->classes[k].label = labels[k];
    tally_rows(data, labels, found);
    return PASSEL_OK;
}

static passel_status inspect_features(const inspector *job, passel_inspection *found,
                                      passel_error *error) {
    if (!job->holders)
        return FAIL_NO_MEMORY(error);
    inspect_frequencies(job, &found->frequencies);
    inspect_sparsity(job, &found->sparsity);
    inspect_batches(job, found);
    return job->scratch->failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}

passel_status passel_inspect(const passel_machine *machine, const passel_data *data, uint64_t seed,
                             passel_inspection **inspection, passel_error *error) {
    *inspection = NULL;
    passel_inspection *found = calloc(1, sizeof *found);
    if (!found)
        return FAIL_NO_MEMORY(error);
    found->shape = passel_data_shape(data);
    arena scratch = {0};
    inspector job = {&data->rows, conflicts_count_holders(&data->rows, &scratch), seed, &scratch};
    bool failed = inspect_features(&job, found, error) ||
                  inspect_labels(machine, data, &scratch, found, error);
    arena_release(&scratch);
    if (failed) {
        passel_inspection_free(found);
        return error->status;
    }
    inspect_advise(passel_machine_layout(machine), found);
    *inspection = found;
    return PASSEL_OK;
}

void passel_inspection_free(passel_inspection *inspection) {
    if (inspection)
        free(inspection->classes);
    free(inspection);
}

passel_status passel_read_model_or_data(const passel_machine *machine, const char *path,
                                        passel_model **model, passel_data **data,
                                        passel_error *error) {
    *model = NULL;
    *data = NULL;
    source input;
    if (source_open(&input, path, error))
        return error->status;
    passel_status status = model_is_next(&input) ? model_read(&input, model, error)
                                                 : data_read_opened(machine, &input, data, error);
    source_close(&input);
    return status;
}
