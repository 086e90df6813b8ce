/* Small random problems, and their optima by a method that shares no code with the library. */
#ifndef PASSEL_TESTS_TOY_H
#define PASSEL_TESTS_TOY_H

#include "io/data.h"
#include "solvers/sweep.h"

enum { TOY_MAX_FEATURES = 48 };

typedef struct {
    uint64_t seed;
    int rows, features;
    double density;
    bool ones;
    double big_column; /* if not 0, column 0 holds values near this, in every row */
    int classes;       /* 0 means labels -1 and 1 */
} toy_recipe;

typedef struct {
    passel_data data;
    arena memory;
} toy;

toy toy_make(toy_recipe recipe);
/* From `rows` by `features` values, zeros included. */
toy toy_from_dense(int rows, int features, const float *values, const double *labels);
void toy_free(toy *made);

typedef struct {
    double c;
    bool intercept;
    double positive;
    loss_kind loss;
    const double *row_weights; /* may be NULL */
    double l1_ratio;
} toy_goal;

/* `weights` ends with the intercept. */
long double toy_objective(const toy *made, toy_goal goal, const double *weights);
/* By damped Newton steps in long double, on ever sharper roundings of any kinks. It is the
 * objective at a point, so never below the true optimum. `weights` may be NULL. */
long double toy_optimum(const toy *made, toy_goal goal, double *weights);

/* A toy set up as the library's solvers see it. */
typedef struct {
    passel_machine *machine;
    team workers;
    problem task;
    sweeper sweep;
    double weights[TOY_MAX_FEATURES + 1];
} toy_bench;

void toy_bench_open(toy_bench *bench, const toy *made, toy_goal goal, const char *xml_path,
                    int threads);
void toy_bench_close(toy_bench *bench);

#endif
