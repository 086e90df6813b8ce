/* Drives every parallel path through the public interface, for ThreadSanitizer to watch. */
#include "passel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ROWS = 60000, FIELDS = 12, WORKERS = 4 };
/* The newton rule needs few features, and the dual rule is meant for many. */
enum { NARROW = 4, WIDE = 5000 };

typedef struct {
    const char *rule, *schedule;
    int replicas;
    int values_per_field;
    const char *exchange;
    bool no_intercept;
    int batch_rows;
    int more_classes; /* than two */
    double l1_ratio;
} scenario;

static const scenario SCENARIOS[] = {
    {"dual", NULL, 0, NARROW, .more_classes = 3},
    {"dual", NULL, 0, WIDE, .more_classes = 18},
    {"dual", "serial", WORKERS, WIDE},
    {"dual", "lock-free", 1, WIDE},
    {"dual", "lock-free", 2, NARROW},
    {"dual", "hot-cold", 1, WIDE},
    {"dual", "hot-cold", 2, NARROW, "sampled"},
    {"newton", NULL, 0, NARROW},
    {"proximal", NULL, 0, NARROW, .no_intercept = true, .l1_ratio = 1},
    {"proximal", NULL, 0, WIDE, .l1_ratio = 0.01},
    {"dual", "cyclades-hot", 1, WIDE},
    {"sgd", "lock-free", 1, NARROW},
    {"sgd", "lock-free", 2, NARROW, "token"},
    {"sgd", "lock-free", 2, NARROW, "sampled"},
    {"sgd", "cyclades", 1, WIDE, .no_intercept = true, .batch_rows = 16},
    {"sgd", "cyclades-hot", 2, WIDE, "sampled"},
    {"sgd", "mini-batch", 1, NARROW, .batch_rows = 100},
    {"dual", "serial", WORKERS, NARROW, "neighbours"},
    {"dual", "lock-free", 2, NARROW, "neighbours"},
    {"sgd", "mini-batch", 2, NARROW, "neighbours", .batch_rows = 100},
    {"sgd", "round-robin", 1, NARROW},
};

typedef struct {
    char path[32];
} scratch_file;

static passel_error error;

static void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "failed: %s %s\n", what, error.message);
    exit(1);
}

static scratch_file open_scratch(void) {
    scratch_file file;
    int descriptor = memfd_create("race", 0);
    require(descriptor >= 0, "create a scratch file");
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", descriptor);
    return file;
}

/* About 10 MB, so that every worker parses several parts. One field gives the label away nine
 * times in ten. */
static void write_rows(const char *path, int values_per_field, int classes) {
    unsigned short state[3] = {1, 2, 3};
    FILE *file = fopen(path, "w");
    require(file, "open the data");
    for (int row = 0; row < ROWS; row++) {
        int hint = (int)(erand48(state) * classes);
        fprintf(file, "%d %d:1", erand48(state) < 0.9 ? hint : !hint, 1 + hint);
        for (int field = 1; field < FIELDS; field++) {
            long index =
                classes - 2 + (long)field * values_per_field + nrand48(state) % values_per_field;
            fprintf(file, " %ld:%.6f", index, erand48(state));
        }
        fputc('\n', file);
    }
    require(fclose(file) == 0, "write the data");
}

static passel_model *train(const passel_machine *machine, const char *path, scenario plan) {
    passel_data *data = NULL;
    require(passel_data_read(machine, path, &data, &error) == PASSEL_OK, "read");
    require(passel_data_shape(data).rows == ROWS, "read every row");
    passel_options options = passel_default_options();
    options.rule = plan.rule;
    options.schedule = plan.schedule;
    options.replicas = plan.replicas;
    options.l1_ratio = plan.l1_ratio;
    options.c = 0.1;
    options.exchange = plan.exchange;
    options.intercept = !plan.no_intercept;
    /* In a ring the agents get furthest apart. */
    if (plan.exchange && !strcmp(plan.exchange, "neighbours"))
        options.neighbours.kind = "ring";
    options.batch_rows = plan.batch_rows;
    options.tolerance = strcmp(plan.rule, "sgd") ? 1e-3 : 0.3;
    passel_model *model = NULL;
    passel_report report;
    require(passel_train(machine, data, &options, &model, &report, &error) == PASSEL_OK, "train");
    require(report.outcome == PASSEL_CONVERGED, "converge");
    require(!plan.more_classes || report.passes < (double)report.epochs, "share passes");
    printf("%s, %s, %d replicas: gap %.1e\n", report.rule, report.schedule, report.replicas,
           report.gap);
    passel_data_free(data);
    return model;
}

int main(void) {
    passel_machine *machine = NULL;
    require(passel_machine_open(NULL, WORKERS, &machine, &error) == PASSEL_OK, "plan");
    scratch_file rows = open_scratch();
    for (size_t i = 0; i < sizeof SCENARIOS / sizeof *SCENARIOS; i++) {
        write_rows(rows.path, SCENARIOS[i].values_per_field, 2 + SCENARIOS[i].more_classes);
        passel_model *model = train(machine, rows.path, SCENARIOS[i]);
        passel_scores scores;
        passel_status status =
            passel_predict_file(machine, model, rows.path, "/dev/null", true, &scores, &error);
        require(status == PASSEL_OK && scores.accuracy > 0.85, "predict");
        passel_model_free(model);
    }
    passel_machine_free(machine);
    return 0;
}
