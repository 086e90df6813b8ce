#include "io/liblinear.h"

#include "io/decimal.h"
#include "io/output.h"

#include <inttypes.h>

/* The format has a line for every index. This many zeros take LIBLINEAR 2 GiB. */
enum { MOST_PADDING = 1 << 28 };

#define REFUSE(error, format, ...)                                                                 \
    FAIL(error, PASSEL_BAD_DATA, "LIBLINEAR's format cannot hold this model: " format, __VA_ARGS__)

static passel_status check_labels(const passel_model *model, passel_error *error) {
    for (int64_t k = 0; k < model->class_count; k++) {
        double label = model->labels[k];
        if (label != floor(label) || label < INT32_MIN || label > INT32_MAX)
            return REFUSE(error, "the label %.15g is not a whole number of 32 bits", label);
    }
    return PASSEL_OK;
}

/* 0 without features. */
static int64_t largest_index(const passel_model *model) {
    return model->features->count ? model->features->index[model->features->count - 1] : 0;
}

static passel_status check_indices(const passel_model *model, passel_error *error) {
    const int64_t largest = largest_index(model), vectors = model->vector_count;
    if (model->features->count && model->features->index[0] == 0)
        return REFUSE(error, "index 0 has a weight, and its indices start at 1; %s",
                      "add 1 to the data's indices and train again");
    if (largest >= INT32_MAX / vectors)
        return REFUSE(error,
                      "it has a weight for each index up to %" PRId64
                      ", and counts them in 32 bits; use --format tsv",
                      largest);
    if ((largest - model->features->count) * vectors > MOST_PADDING)
        return REFUSE(error,
                      "it has a weight for each index up to %" PRId64
                      ", which takes more than 2^28 zeros, the limit; use --format tsv",
                      largest);
    return PASSEL_OK;
}

static const char *solver_name(const passel_model *model) {
    const liblinear_solver *solver = LIBLINEAR_SOLVERS;
    while (solver->loss != model->loss || (solver->l1 && model->l1_ratio < 1))
        solver++;
    return solver->name;
}

/* Of two classes LIBLINEAR's one column speaks for the first, so the larger goes first. */
static void write_header(output *file, const passel_model *model) {
    const int64_t classes = model->class_count;
    char text[128];
    output_write(file, text,
                 snprintf(text, sizeof text, "solver_type %s\nnr_class %" PRId64 "%s",
                          solver_name(model), classes ? classes : 2, classes ? "\nlabel" : ""));
    for (int64_t k = 0; k < classes; k++)
        output_write(file, text,
                     snprintf(text, sizeof text, " %d", (int)model->labels[classes > 2 ? k : !k]));
    output_write(file, text,
                 snprintf(text, sizeof text, "\nnr_feature %" PRId64 "\nbias %d\nw\n",
                          largest_index(model), model->has_intercept ? 1 : -1));
}

/* A column of -1 gives zeros. */
static void write_line(output *file, const passel_model *model, int64_t column) {
    for (int64_t vector = 0; vector < model->vector_count; vector++) {
        char text[DECIMAL_MAX_BYTES + 2];
        char *end = decimal_from_double(text, column < 0 ? 0 : model_vector(model, vector)[column]);
        *end++ = ' ';
        if (vector == model->vector_count - 1)
            *end++ = '\n';
        output_write(file, text, end - text);
    }
}

static passel_status write_model(const passel_model *model, const char *path, passel_error *error) {
    output file;
    if (check_labels(model, error) || check_indices(model, error) ||
        output_open(&file, path, error))
        return error->status;
    write_header(&file, model);
    for (int64_t index = 1, column = 0; column < model->features->count && !file.failure; index++)
        write_line(&file, model, model->features->index[column] == index ? column++ : -1);
    if (model->has_intercept)
        write_line(&file, model, model->features->count);
    return output_close(&file, PASSEL_OK, error);
}

passel_status passel_model_export_liblinear(const passel_model *model, const char *path,
                                            passel_error *error) {
    passel_model *trimmed = model_trim(model);
    passel_status status = trimmed ? write_model(trimmed, path, error) : FAIL_NO_MEMORY(error);
    passel_model_free(trimmed);
    return status;
}
