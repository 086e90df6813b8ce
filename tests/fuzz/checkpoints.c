/* Checkpoints. One that is sealed may still lie about the optimum, so only the run is checked. */
#include "fuzz.h"

typedef struct {
    const char *method, *rule, *loss;
    double l1_ratio;
    int replicas;
    bool searches;
} job;

static const job JOBS[] = {
    {.rule = "dual", .replicas = 3},
    {.rule = "dual", .loss = "squared"},
    {.rule = "newton", .loss = "hinge"},
    {.l1_ratio = 1},
    {.method = "cyclades++", .loss = "squared", .replicas = 2},
    {.method = "dsm", .loss = "squared", .replicas = 3},
    {.method = "admm", .loss = "squared"},
    {.loss = "squared", .searches = true},
};

static void count_epoch(const passel_progress *progress, void *epochs_left) {
    (void)progress;
    --*(int *)epochs_left;
}

static bool is_spent(void *epochs_left) {
    return *(int *)epochs_left <= 0;
}

static passel_status run_job(job chosen, const char *path, int epochs) {
    static passel_data *data;
    data = data ? data : sample_rows();
    const passel_options options = {.loss = chosen.loss,
                                    .c = 1,
                                    .l1_ratio = chosen.l1_ratio,
                                    .intercept = true,
                                    .tolerance = 1e-10,
                                    .replicas = chosen.replicas,
                                    .deterministic = true,
                                    .method = chosen.method,
                                    .rule = chosen.rule,
                                    .checkpoint = path,
                                    .on_progress = count_epoch,
                                    .should_stop = is_spent,
                                    .progress_context = &epochs};
    const passel_cv_options plan = {.folds = 2, .c_count = 3};
    passel_model *model = NULL;
    passel_validation *validation = NULL;
    passel_report report;
    passel_status status =
        chosen.searches
            ? passel_cross_validate(fuzz_wide_machine, data, &options, &plan, &validation, &model,
                                    &fuzz_error)
            : passel_train(fuzz_wide_machine, data, &options, &model, &report, &fuzz_error);
    passel_validation_free(validation);
    passel_model_free(model);
    return status;
}

void sow_checkpoints(const char *folder) {
    for (int k = 0; k < (int)COUNT_OF(JOBS); k++) {
        remove(seed_path(folder, k));
        REQUIRE(!run_job(JOBS[k], seed_path(folder, k), JOBS[k].searches ? 8 : 2));
    }
}

/* Each job refuses the checkpoints of the others. */
bool accepts_checkpoint(blob input) {
    (void)input;
    for (size_t k = 0; k < COUNT_OF(JOBS); k++) {
        passel_status status = run_job(JOBS[k], INPUT, 4);
        if (status == PASSEL_INTERRUPTED || !refused(status))
            return true;
    }
    return false;
}
