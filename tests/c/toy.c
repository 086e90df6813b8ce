#include "toy.h"

#include "base/random.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ORDER = TOY_MAX_FEATURES + 1 };

toy toy_from_dense(int rows, int features, const float *values, const double *labels) {
    toy made = {0};
    int64_t *start = ARENA_ARRAY(&made.memory, int64_t, rows + 1), count = 0;
    uint32_t *column = ARENA_ARRAY(&made.memory, uint32_t, (int64_t)rows * features);
    float *value = ARENA_ARRAY(&made.memory, float, (int64_t)rows *features);
    double *label = ARENA_ARRAY(&made.memory, double, rows);
    bool ones = true;
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < features; j++) {
            if (values[i * features + j] == 0)
                continue;
            column[count] = j;
            value[count] = values[i * features + j];
            ones &= value[count++] == 1;
        }
        start[i + 1] = count;
        label[i] = labels[i];
    }
    made.data = (passel_data){.name = "toy",
                              .rows = {rows, features, start, column, ones ? NULL : value},
                              .label = label,
                              .features = features_create(features)};
    for (int j = 0; j < features; j++)
        made.data.features->index[j] = j;
    return made;
}

toy toy_make(toy_recipe recipe) {
    random_stream stream = random_open(recipe.seed, 7);
    float *values = calloc((size_t)recipe.rows * recipe.features + 1, sizeof *values);
    double *labels = calloc(recipe.rows, sizeof *labels);
    for (int i = 0; i < recipe.rows; i++) {
        float *row = values + (int64_t)i * recipe.features;
        double score = 2 * random_unit(&stream) - 1.3;
        for (int j = 0; j < recipe.features; j++) {
            if (random_unit(&stream) < recipe.density)
                row[j] = recipe.ones ? 1 : (float)(3 * random_unit(&stream) - 1);
            score += row[j] * sin(j + 1);
        }
        if (recipe.big_column != 0)
            row[0] = (float)(recipe.big_column * (1 + 0.01 * (random_unit(&stream) + score)));
        bool positive = i < 2 ? i == 0 : score > 0;
        labels[i] = positive ? 1 : -1;
        if (recipe.classes)
            labels[i] = (i < recipe.classes ? i : (int)fabs(2 * score)) % recipe.classes;
    }
    toy made = toy_from_dense(recipe.rows, recipe.features, values, labels);
    free(values);
    free(labels);
    return made;
}

void toy_free(toy *made) {
    features_release(made->data.features);
    arena_release(&made->memory);
}

/* A row's loss with its first two derivatives by the margin. */
typedef struct {
    long double value, slope, curvature;
} expansion;

/* The hinge is rounded as softplus is, over `width`. */
static expansion expand(loss_kind loss, long double margin, long double label, long double width) {
    long double short_by = 1 - margin;
    if (loss == LOSS_SQUARED)
        return (expansion){(label - margin) * (label - margin), 2 * (margin - label), 2};
    if (loss == LOSS_SQUARED_HINGE)
        return short_by > 0 ? (expansion){short_by * short_by, -2 * short_by, 2} : (expansion){0};
    if (loss == LOSS_HINGE && width == 0)
        return (expansion){fmaxl(0, short_by)};
    long double scale = loss == LOSS_HINGE ? width : 1;
    long double z = loss == LOSS_HINGE ? short_by / width : -margin;
    if (fabsl(z) > 100)
        return z > 0 ? (expansion){scale * z, -1} : (expansion){0};
    long double wrong = 1 / (1 + expl(-z));
    return (expansion){scale * log1pl(expl(z)), -wrong, wrong * (1 - wrong) / scale};
}

/* The L1 penalty is rounded as a hyperbola is. */
static expansion expand_penalty(toy_goal goal, long double weight, long double width) {
    long double size = hypotl(weight, width), ratio = goal.l1_ratio, ridge = 1 - ratio;
    if (ratio == 0 || size == 0)
        return (expansion){weight * weight / 2, weight, 1};
    return (expansion){ratio * size + ridge * weight * weight / 2,
                       ratio * weight / size + ridge * weight,
                       ratio * width * width / (size * size * size) + ridge};
}

/* Fills x with row i times its sign. */
static expansion expand_row(const toy *made, toy_goal goal, int64_t i, const long double *w,
                            long double width, long double *x) {
    const sparse_rows *rows = &made->data.rows;
    long double label = made->data.label[i], margin = 0;
    long double sign = goal.loss == LOSS_SQUARED || label == goal.positive ? 1 : -1;
    memset(x, 0, ORDER * sizeof *x);
    for (int64_t k = rows->start[i]; k < rows->start[i + 1]; k++)
        x[rows->column[k]] = sign * (rows->value ? rows->value[k] : 1);
    x[rows->column_count] = goal.intercept ? sign : 0;
    for (int64_t j = 0; j <= rows->column_count; j++)
        margin += x[j] * w[j];
    expansion at = expand(goal.loss, margin, label, width);
    long double cost = (long double)goal.c * (goal.row_weights ? goal.row_weights[i] : 1);
    return (expansion){cost * at.value, cost * at.slope, cost * at.curvature};
}

static long double objective_at(const toy *made, toy_goal goal, const long double *w,
                                long double width) {
    long double total = 0, x[ORDER];
    for (int64_t i = 0; i < made->data.rows.count; i++)
        total += expand_row(made, goal, i, w, width, x).value;
    for (int64_t j = 0; j < made->data.rows.column_count; j++)
        total += expand_penalty(goal, w[j], width).value;
    return total;
}

long double toy_objective(const toy *made, toy_goal goal, const double *weights) {
    long double w[ORDER] = {0};
    for (int64_t j = 0; j <= made->data.rows.column_count; j++)
        w[j] = weights[j];
    return objective_at(made, goal, w, 0);
}

/* Gauss-Jordan elimination on the Hessian, with minus the gradient as its last column. */
static void newton_direction(const toy *made, toy_goal goal, const long double *w,
                             long double width, long double *step) {
    int size = (int)made->data.rows.column_count + goal.intercept;
    long double system[ORDER][ORDER + 1] = {0}, x[ORDER];
    for (int j = 0; j < made->data.rows.column_count; j++) {
        system[j][j] = expand_penalty(goal, w[j], width).curvature;
        system[j][size] = -expand_penalty(goal, w[j], width).slope;
    }
    for (int64_t i = 0; i < made->data.rows.count; i++) {
        expansion at = expand_row(made, goal, i, w, width, x);
        for (int a = 0; a < size; a++) {
            system[a][size] -= at.slope * x[a];
            for (int b = 0; b < size && x[a] != 0; b++)
                system[a][b] += at.curvature * x[a] * x[b];
        }
    }
    system[made->data.rows.column_count][made->data.rows.column_count] +=
        goal.intercept * 1e-9L * goal.c;
    for (int pivot = 0; pivot < size; pivot++)
        for (int a = 0; a < size; a++)
            for (int b = size; a != pivot && b >= pivot; b--)
                system[a][b] -= system[a][pivot] / system[pivot][pivot] * system[pivot][b];
    for (int j = 0; j < size; j++)
        step[j] = system[j][size] / system[j][j];
}

static void descend(const toy *made, toy_goal goal, long double *w, long double width) {
    long double best = objective_at(made, goal, w, width);
    int most = goal.loss == LOSS_LOGISTIC && goal.l1_ratio == 0 ? 12 : 40;
    for (int halvings = 0, steps = 0; halvings < most && (steps < 40 || goal.l1_ratio == 0);
         steps++) {
        long double step[ORDER] = {0}, next[ORDER];
        newton_direction(made, goal, w, width, step);
        for (halvings = 0; halvings < most; halvings++) {
            for (int j = 0; j < ORDER; j++)
                next[j] = w[j] + ldexpl(step[j], -halvings);
            long double objective = objective_at(made, goal, next, width);
            if (objective < best) {
                best = objective;
                memcpy(w, next, sizeof next);
                break;
            }
        }
    }
}

long double toy_optimum(const toy *made, toy_goal goal, double *weights) {
    long double w[ORDER] = {0};
    for (int halvings = 0; halvings <= (goal.loss == LOSS_HINGE || goal.l1_ratio > 0 ? 36 : 0);
         halvings += 2)
        descend(made, goal, w, ldexpl(1, -halvings));
    for (int64_t j = 0; weights && j <= made->data.rows.column_count; j++)
        weights[j] = (double)w[j];
    return objective_at(made, goal, w, 0);
}

void toy_bench_open(toy_bench *bench, const toy *made, toy_goal goal, const char *xml_path,
                    int threads) {
    passel_error error;
    *bench = (toy_bench){.task = {.rows = &made->data.rows,
                                  .kernels = kernels_best(true),
                                  .workers = &bench->workers,
                                  .loss = goal.loss,
                                  .row_weight = goal.row_weights,
                                  .c = goal.c,
                                  .l1_ratio = goal.l1_ratio,
                                  .intercept = goal.intercept,
                                  .tolerance = 1e-10}};
    bool failed = passel_machine_open(xml_path, threads, &bench->machine, &error) ||
                  team_start(&bench->workers, bench->machine, &error) ||
                  problem_start(&bench->task, &error) ||
                  sweep_start(&bench->sweep, &bench->task, threads, &error);
    cr_assert(!failed, "%s", error.message);
    problem_set_class(&bench->task, made->data.label, goal.positive, bench->weights);
}

void toy_bench_close(toy_bench *bench) {
    arena_release(&bench->task.memory);
    team_stop(&bench->workers);
    passel_machine_free(bench->machine);
}
