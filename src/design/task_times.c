#include "design/task_times.h"

#include "base/error.h"
#include "design/mixing.h"

#include <math.h>

static const char *const NAMES[TIMES_COUNT] = {
    [TIMES_EXPONENTIAL] = "exponential", [TIMES_UNIFORM] = "uniform", [TIMES_PARETO] = "pareto"};

/* Of the Pareto type II distribution. A scale of one less gives it mean 1. */
static const double SHAPE = 3;

/* Far from the streams of epochs and of samples. */
static const uint64_t FIRST_STREAM = UINT64_C(1) << 62;

passel_status times_open(passel_task_times wanted, task_times *times, passel_error *error) {
    int kind = wanted.distribution ? mixing_find_name(NAMES, TIMES_COUNT, wanted.distribution) : 0;
    if (kind < 0)
        return FAIL(error, PASSEL_BAD_USAGE,
                    "unknown times '%s'; choose from uniform, exponential, pareto",
                    wanted.distribution);
    if (!(wanted.variability >= 0 && wanted.variability <= 1))
        return FAIL(error, PASSEL_BAD_USAGE, "the variability must be from 0 to 1, not %g",
                    wanted.variability);
    *times = (task_times){kind, wanted.variability};
    return PASSEL_OK;
}

random_stream times_stream(uint64_t seed, int node) {
    return random_open(seed, FIRST_STREAM + (uint64_t)node);
}

static double scaled(task_times times, double draw) {
    return 1 - times.variability + times.variability * draw;
}

double times_draw(task_times times, random_stream *stream) {
    /* The chance of a longer time. Float32 is twice as quick here, and as fine in the tail. */
    float tail = (float)(1 - random_unit(stream));
    if (times.kind == TIMES_PARETO)
        return scaled(times, (SHAPE - 1) * (powf(tail, (float)(-1 / SHAPE)) - 1));
    return scaled(times, times.kind == TIMES_UNIFORM ? 2 * (1 - tail) : -logf(tail));
}

/* The mean of the longest of `count` draws. */
static double longest_of(times_kind kind, int count) {
    if (kind == TIMES_UNIFORM)
        return 2.0 * count / (count + 1);
    double harmonic = 0, product = 1;
    for (int i = 1; i <= count; i++) {
        harmonic += 1.0 / i;
        product *= 1 - 1 / (SHAPE * i);
    }
    return kind == TIMES_PARETO ? (SHAPE - 1) * (1 / product - 1) : harmonic;
}

double times_of_clique(task_times times, int nodes) {
    return scaled(times, longest_of(times.kind, nodes));
}

/* A leading node ends at 1 on average. What is then left of each neighbour's time has the same
 * distribution, stretched by this on average. */
double times_of_degree(task_times times, int degree) {
    const double stretch[TIMES_COUNT] = {
        [TIMES_EXPONENTIAL] = 1, [TIMES_UNIFORM] = 0.5, [TIMES_PARETO] = SHAPE / (SHAPE - 1)};
    return scaled(times, 1 + stretch[times.kind] * longest_of(times.kind, degree));
}

double times_of_graph(task_times times, int nodes, int degree) {
    double clique = times_of_clique(times, nodes);
    return degree == nodes - 1 ? clique : fmin(clique, times_of_degree(times, degree));
}
