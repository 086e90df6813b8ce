#include "cli/inspect.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    double weight;
    int32_t column, vector;
} placed_weight;

/* Intercepts are not counted as weights. */
typedef struct {
    passel_model_view model;
    int64_t nonzero_weights, used_features;
    placed_weight *largest;
    int64_t largest_count;
} model_survey;

/* The intercept is the column after the features. */
static double weight_at(const passel_model_view *model, int64_t vector, int64_t column) {
    return model->weights[vector * (model->feature_count + 1) + column];
}

static double label_of(const passel_model_view *model, int64_t vector) {
    return model->labels[vector + model->class_count - model->vector_count];
}

static int largest_first(const void *left, const void *right) {
    const placed_weight *a = left, *b = right;
    if (fabs(a->weight) != fabs(b->weight))
        return fabs(a->weight) > fabs(b->weight) ? -1 : 1;
    return a->column != b->column ? a->column - b->column : a->vector - b->vector;
}

/* Returns the size that a later weight must exceed to be among the `top`. */
static double keep_largest(model_survey *found, int64_t top) {
    qsort(found->largest, (size_t)found->largest_count, sizeof *found->largest, largest_first);
    if (found->largest_count < top)
        return 0;
    found->largest_count = top;
    return top ? fabs(found->largest[top - 1].weight) : INFINITY;
}

/* `largest` has room for 2 * top + 1. */
static void survey_weights(model_survey *found, int64_t top) {
    double bar = 0;
    for (int32_t column = 0; column < found->model.feature_count; column++) {
        int64_t before = found->nonzero_weights;
        for (int32_t vector = 0; vector < found->model.vector_count; vector++) {
            double weight = weight_at(&found->model, vector, column);
            found->nonzero_weights += weight != 0;
            if (fabs(weight) > bar)
                found->largest[found->largest_count++] = (placed_weight){weight, column, vector};
            if (found->largest_count > 2 * top)
                bar = keep_largest(found, top);
        }
        found->used_features += found->nonzero_weights > before;
    }
    keep_largest(found, top);
}

/* The share of the weights that are 0. */
static double sparsity(const model_survey *found) {
    double all = (double)found->model.data_features * (double)found->model.vector_count;
    return all > 0 ? 1 - (double)found->nonzero_weights / all : 0;
}

/* Null for no array. */
static json_t *numbers_json(const double *numbers, int64_t count, int64_t stride) {
    json_t *array = numbers ? json_array() : json_null();
    for (int64_t i = 0; numbers && i < count; i++)
        array = cli_appended(array, json_real(numbers[i * stride]));
    return array;
}

// clang-format off
static json_t *largest_json(const model_survey *found) {
    const passel_model_view *model = &found->model;
    json_t *array = json_array();
    for (const placed_weight *at = found->largest; at < found->largest + found->largest_count; at++)
        array = cli_appended(array, json_pack("{sI sf so}",
            "feature", (json_int_t)model->indices[at->column],
            "weight", at->weight,
            "label", model->class_count ? json_real(label_of(model, at->vector)) : json_null()));
    return array;
}

static json_t *survey_json(const model_survey *found) {
    const passel_model_view *model = &found->model;
    return json_pack("{ss ss? so sf sb so sb sb so so so sI so so sI sI sI sf so so}",
        "loss", model->loss,
        "liblinear_solver", model->liblinear_solver,
        "c", cli_finite_or_null(model->c),
        "l1_ratio", model->l1_ratio,
        "intercept", model->intercept,
        "class_weights", numbers_json(model->class_weights, model->class_count, 1),
        "balanced", model->balanced,
        "row_weights", model->had_row_weights,
        "tolerance", cli_finite_or_null(model->tolerance),
        "objective", cli_finite_or_null(model->objective),
        "gap", cli_finite_or_null(model->gap),
        "classes", (json_int_t)model->class_count,
        "labels", numbers_json(model->labels, model->class_count, 1),
        "rows", model->data_rows ? json_integer(model->data_rows) : json_null(),
        "features", (json_int_t)model->data_features,
        "used_features", (json_int_t)found->used_features,
        "nonzero_weights", (json_int_t)found->nonzero_weights,
        "sparsity", sparsity(found),
        "intercepts", numbers_json(model->weights + model->feature_count, model->vector_count,
                                   model->feature_count + 1),
        "largest_weights", largest_json(found));
}
// clang-format on

/* As they would be given to train. */
static void print_options(const passel_model_view *model) {
    printf("options    --loss %s -c %.15g --l1-ratio %.15g%s", model->loss, model->c,
           model->l1_ratio, model->intercept ? "" : " --no-intercept");
    const char *separator = " --class-weight ";
    if (model->balanced) {
        printf("%sbalanced", separator);
        separator = ",";
    }
    for (int64_t k = 0; model->class_weights && k < model->class_count; k++)
        if (model->class_weights[k] != 1) {
            printf("%s%.15g:%.15g", separator, model->labels[k], model->class_weights[k]);
            separator = ",";
        }
    if (model->had_row_weights)
        fputs(" --row-weights FILE", stdout);
    if (!isnan(model->tolerance))
        printf(" --tol %.15g", model->tolerance);
    putchar('\n');
}

static void print_training(const passel_model_view *model) {
    if (model->liblinear_solver) {
        printf("solver     LIBLINEAR's %s; its file holds no C and no gap\n",
               model->liblinear_solver);
        return;
    }
    print_options(model);
    printf("objective  %.10g, with a proven gap of %.2e%s\n", model->objective,
           cli_gap_shown(model->gap), model->gap > model->tolerance ? ", short of --tol" : "");
    if (model->data_rows)
        printf("rows       %" PRId64 "\n", model->data_rows);
}

static void print_shape(const model_survey *found) {
    enum { SHOWN_LABELS = 20 };
    const passel_model_view *model = &found->model;
    if (model->class_count)
        printf("classes    %" PRId64 ":", model->class_count);
    else
        fputs("classes    none: regression", stdout);
    for (int64_t k = 0; k < model->class_count && k < SHOWN_LABELS; k++)
        printf(" %.15g", model->labels[k]);
    puts(model->class_count > SHOWN_LABELS ? " ..." : "");
    printf("features   %" PRId64 ", of which %" PRId64 " have a weight\n", model->data_features,
           found->used_features);
    printf("weights    %" PRId64 " nonzero; sparsity %.2f%%\n", found->nonzero_weights,
           100 * sparsity(found));
    if (model->vector_count == 1)
        printf("intercept  %.6g\n", weight_at(model, 0, model->feature_count));
}

static void print_largest(const model_survey *found) {
    const passel_model_view *model = &found->model;
    if (found->largest_count)
        printf("\nLargest weights\n%12s %13s%s\n", "feature", "weight",
               model->class_count ? "  for label" : "");
    for (int64_t i = 0; i < found->largest_count; i++) {
        placed_weight at = found->largest[i];
        printf("%12" PRId64 " %13.6g", model->indices[at.column], at.weight);
        if (model->class_count)
            printf("  %9.15g", label_of(model, at.vector));
        putchar('\n');
    }
}

int inspect_model(const passel_model *model, uint64_t top, bool json) {
    model_survey found = {passel_model_describe(model)};
    uint64_t weights = (uint64_t)found.model.feature_count * (uint64_t)found.model.vector_count;
    top = top < weights ? top : weights;
    found.largest = calloc(2 * top + 1, sizeof *found.largest);
    passel_error error;
    if (!found.largest) {
        cli_no_memory(&error);
        return cli_report(&error);
    }
    survey_weights(&found, (int64_t)top);
    int status = json ? cli_print_json(survey_json(&found)) : 0;
    if (!json) {
        print_training(&found.model);
        print_shape(&found);
        print_largest(&found);
    }
    free(found.largest);
    return status;
}
