#include "cli/curve.h"

#include <stdlib.h>

typedef struct {
    passel_progress *steps;
    int64_t count, capacity;
    bool failed;
} recording;

static void record(const passel_progress *progress, void *context) {
    recording *log = context;
    if (log->count == log->capacity) {
        int64_t capacity = 2 * log->capacity + 256;
        passel_progress *grown = reallocarray(log->steps, (size_t)capacity, sizeof *grown);
        if (!grown) {
            log->failed = true;
            return;
        }
        log->steps = grown;
        log->capacity = capacity;
    }
    log->steps[log->count++] = *progress;
}

static int by_class_and_epoch(const void *a, const void *b) {
    const passel_progress *first = a, *second = b;
    if (first->label != second->label)
        return first->label > second->label ? 1 : -1;
    return (first->epoch > second->epoch) - (first->epoch < second->epoch);
}

/* Classes that share their passes take turns to report. This puts each one's steps together, and
 * the running totals in that order. */
static void sort_by_class(const recording *log) {
    passel_progress *steps = log->steps;
    for (int64_t i = log->count - 1; i > 0; i--) {
        steps[i].seconds -= steps[i - 1].seconds;
        steps[i].passes -= steps[i - 1].passes;
        steps[i].rounds -= steps[i - 1].rounds;
    }
    if (log->count > 0)
        qsort(steps, (size_t)log->count, sizeof *steps, by_class_and_epoch);
    for (int64_t i = 1; i < log->count; i++) {
        steps[i].seconds += steps[i - 1].seconds;
        steps[i].passes += steps[i - 1].passes;
        steps[i].rounds += steps[i - 1].rounds;
    }
}

/* A point of the curve is what a limit of that many epochs on each class would give, so a class
 * that has finished stays at its last step. */
static bool sum_classes(const recording *log, curve *sum) {
    sort_by_class(log);
    int64_t longest = 1;
    for (int64_t i = 0; i < log->count; i++)
        longest = log->steps[i].epoch > longest ? log->steps[i].epoch : longest;
    free(sum->points);
    *sum = (curve){calloc((size_t)longest, sizeof *sum->points), longest};
    passel_progress before = {0};
    for (int64_t next = 0; sum->points && next < log->count; before = log->steps[next - 1]) {
        const passel_progress *step = &log->steps[next++];
        for (int64_t epoch = 1; epoch <= longest; epoch++) {
            while (next < log->count && step[1].label == step->label && step[1].epoch <= epoch)
                step = &log->steps[next++];
            curve_point *point = &sum->points[epoch - 1];
            point->seconds += step->seconds - before.seconds;
            point->passes += step->passes - before.passes;
            point->rounds += step->rounds - before.rounds;
            point->objective += step->objective;
        }
    }
    return sum->points != NULL;
}

passel_status curve_train(const passel_machine *machine, const passel_data *data,
                          passel_options options, passel_report *report, curve *path,
                          passel_error *error) {
    recording log = {0};
    options.on_progress = record;
    options.progress_context = &log;
    passel_model *model = NULL;
    passel_status status = passel_train(machine, data, &options, &model, report, error);
    passel_model_free(model);
    if (status == PASSEL_OK && (log.failed || !sum_classes(&log, path)))
        status = cli_no_memory(error);
    free(log.steps);
    return status;
}
