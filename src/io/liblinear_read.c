#include "io/liblinear.h"

#include "io/decimal.h"
#include "io/line_reader.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    double label;
    int32_t position; /* in the file's order */
} listed_label;

typedef struct {
    line_reader lines;
    passel_error *error;
    const liblinear_solver *solver;
    double class_count, feature_count, bias, rho;
    listed_label *labels; /* ascending */
    int64_t columns;
    /* The lines that have a weight other than 0, then the intercept's. */
    buffer indices, weights;
    int64_t kept;
    bool ends_with_blanks; /* LIBLINEAR writes one after each weight */
    arena memory;
} import;

#define REFUSE(job, ...) FAIL_ON_LINE((job)->error, &(job)->lines, __VA_ARGS__)

static bool token_is(token word, const char *text) {
    return (size_t)(word.end - word.begin) == strlen(text) && token_starts_with(word, text);
}

static passel_status next_line(import *job) {
    bool found = false;
    passel_status status = line_reader_next(&job->lines, &found, job->error);
    return status || found ? status : REFUSE(job, "%s", "the LIBLINEAR model was cut short");
}

static passel_status start_line(import *job, const char *keyword) {
    if (next_line(job))
        return job->error->status;
    token word = line_reader_word(&job->lines);
    return token_is(word, keyword) ? PASSEL_OK
                                   : REFUSE(job, "a LIBLINEAR model has '%s' here, not '%s'",
                                            keyword, token_shown(word).text);
}

static passel_status end_line(import *job) {
    token word = line_reader_word(&job->lines);
    return token_is_empty(word)
               ? PASSEL_OK
               : REFUSE(job, "the line should end before '%s'", token_shown(word).text);
}

static passel_status read_number(import *job, double *value) {
    token word = line_reader_word(&job->lines);
    if (token_is_empty(word))
        return REFUSE(job, "%s", "the line has too few numbers");
    return decimal_to_double(word.begin, word.end, value) && isfinite(*value)
               ? PASSEL_OK
               : REFUSE(job, "'%s' is not a finite number", token_shown(word).text);
}

static passel_status read_field(import *job, const char *keyword, double *value) {
    return start_line(job, keyword) || read_number(job, value) || end_line(job) ? job->error->status
                                                                                : PASSEL_OK;
}

static passel_status read_count(import *job, const char *keyword, int least, int most,
                                double *value) {
    if (read_field(job, keyword, value))
        return job->error->status;
    return *value >= least && *value <= most && *value == floor(*value)
               ? PASSEL_OK
               : REFUSE(job, "%s must be a whole number from %d to %d", keyword, least, most);
}

static passel_status read_solver(import *job) {
    if (start_line(job, "solver_type"))
        return job->error->status;
    token name = line_reader_word(&job->lines);
    for (size_t i = 0; i < COUNT_OF(LIBLINEAR_SOLVERS); i++)
        if (token_is(name, LIBLINEAR_SOLVERS[i].name))
            job->solver = &LIBLINEAR_SOLVERS[i];
    return job->solver ? end_line(job)
                       : REFUSE(job, "unknown solver_type '%s'", token_shown(name).text);
}

static int by_label(const void *left, const void *right) {
    const listed_label *a = left, *b = right;
    return (a->label > b->label) - (a->label < b->label);
}

static passel_status read_labels(import *job, int64_t count) {
    if (start_line(job, "label"))
        return job->error->status;
    for (int32_t k = 0; k < count; k++) {
        job->labels[k].position = k;
        if (read_number(job, &job->labels[k].label))
            return job->error->status;
    }
    qsort(job->labels, count, sizeof *job->labels, by_label);
    for (int64_t k = 1; k < count; k++)
        if (job->labels[k - 1].label == job->labels[k].label)
            return REFUSE(job, "the label %.15g is listed twice", job->labels[k].label);
    return end_line(job);
}

static passel_status read_classes(import *job) {
    const liblinear_shape shape = job->solver->shape;
    const bool listed = shape == ONE_VS_REST || shape == COLUMN_BY_CLASS;
    if (read_count(job, "nr_class", 2, listed ? MAX_CLASSES : 2, &job->class_count))
        return job->error->status;
    const int64_t count = (int64_t)job->class_count;
    job->columns = count > 2 || shape == COLUMN_BY_CLASS ? count : 1;
    job->labels = ARENA_ARRAY(&job->memory, listed_label, count);
    if (!job->labels)
        return FAIL_NO_MEMORY(job->error);
    job->labels[0] = (listed_label){-1, 1};
    job->labels[1] = (listed_label){1, 0};
    return listed ? read_labels(job, count) : PASSEL_OK;
}

static passel_status read_header(import *job) {
    bool failed = read_solver(job) || read_classes(job) ||
                  read_count(job, "nr_feature", 0, MAX_FEATURES, &job->feature_count) ||
                  read_field(job, "bias", &job->bias) ||
                  (job->solver->shape == ONE_CLASS && read_field(job, "rho", &job->rho)) ||
                  start_line(job, "w") || end_line(job);
    return failed ? job->error->status : PASSEL_OK;
}

/* Where the next line's weights go, or NULL without memory. */
static double *free_line(import *job) {
    bool reserved = BUFFER_RESERVE(&job->indices, int64_t, job->kept + 1) &&
                    BUFFER_RESERVE(&job->weights, double, (job->kept + 1) * job->columns);
    return reserved ? (double *)job->weights.data + job->kept * job->columns : NULL;
}

/* The bias's line, beyond the features, is left where free_line points. */
static passel_status read_weight_line(import *job, int64_t index, bool last) {
    double *weights = free_line(job);
    if (!weights)
        return FAIL_NO_MEMORY(job->error);
    if (next_line(job))
        return job->error->status;
    bool any = false;
    for (int64_t column = 0; column < job->columns; column++) {
        if (read_number(job, &weights[column]))
            return job->error->status;
        any |= weights[column] != 0;
    }
    if (last && job->ends_with_blanks && !is_blank(*job->lines.at))
        return REFUSE(job, "%s", "the LIBLINEAR model was cut short within its last weight");
    job->ends_with_blanks = is_blank(*job->lines.at);
    if (any && index <= (int64_t)job->feature_count)
        ((int64_t *)job->indices.data)[job->kept++] = index;
    return end_line(job);
}

static passel_status read_weights(import *job) {
    const int64_t count = (int64_t)job->feature_count + (job->bias >= 0);
    for (int64_t index = 1; index <= count; index++)
        if (read_weight_line(job, index, index == count))
            return job->error->status;
    double *intercepts = free_line(job);
    if (!intercepts)
        return FAIL_NO_MEMORY(job->error);
    for (int64_t column = 0; column < job->columns; column++) {
        intercepts[column] = (job->bias >= 0 ? job->bias * intercepts[column] : 0) - job->rho;
        if (!isfinite(intercepts[column]))
            return REFUSE(job, "%s", "the bias times its weight is not finite");
    }
    bool found = false;
    passel_status status = line_reader_next(&job->lines, &found, job->error);
    return status || !found
               ? status
               : REFUSE(job, "more lines of weights than the %" PRId64 " that the header implies",
                        count);
}

/* LIBLINEAR gives a tie to the second of two labels, and to the first of more. */
static void copy_classes(const import *job, passel_model *model) {
    for (int32_t k = 0; k < model->class_count; k++) {
        int32_t position = job->labels[k].position;
        model->labels[k] = job->labels[k].label + 0.0;
        model->tie_order[model->class_count > 2 ? position : !position] = k;
    }
}

/* Of two classes the first column speaks for the first listed, and Passel's for the larger. */
static void copy_weights(const import *job, passel_model *model) {
    const double *weights = job->weights.data;
    const bool many = model->class_count > 2;
    const double sign = !many && job->labels[0].position == 0 ? -1 : 1;
    for (int64_t line = 0; line <= job->kept; line++)
        for (int64_t vector = 0; vector < model->vector_count; vector++)
            model_vector(model, vector)[line] =
                sign * weights[line * job->columns + (many ? job->labels[vector].position : 0)];
}

static passel_model *make_model(const import *job) {
    feature_table *features = features_create(job->kept);
    int64_t classes = job->solver->shape == REGRESSION ? 0 : (int64_t)job->class_count;
    passel_model *model = features ? model_create(features, classes) : NULL;
    features_release(features);
    if (!model)
        return NULL;
    memcpy(model->features->index, job->indices.data, job->kept * sizeof(int64_t));
    copy_classes(job, model);
    copy_weights(job, model);
    model->loss = job->solver->loss;
    model->l1_ratio = job->solver->l1;
    model->has_intercept = job->bias >= 0 || job->rho != 0;
    model->c = model->objective = model->gap = NAN;
    model->training.liblinear_solver = job->solver->name;
    model->training.features = (int64_t)job->feature_count;
    return model;
}

passel_status liblinear_read(source *input, passel_model **model, passel_error *error) {
import job = {.lines = {.input = input }, .error = error };
    passel_status status = read_header(&job) || read_weights(&job) ? error->status : PASSEL_OK;
    *model = status ? NULL : make_model(&job);
    line_reader_release(&job.lines);
    buffer_release(&job.indices);
    buffer_release(&job.weights);
    arena_release(&job.memory);
    return status || *model ? status : FAIL_NO_MEMORY(error);
}
