/* Waiting for neighbours, by simulation and by the model. */
#include "base/error.h"
#include "design/spectral_gap.h"
#include "design/timeline.h"

#include <math.h>

/* A few minutes' work. */
static const double MOST_DRAWS = 1e10;

static double gap_foreseen(const network *net, int degree) {
    if (degree == net->nodes - 1)
        return 1;
    return net->kind == NETWORK_RING ? spectral_gap_of_ring(net->nodes, degree)
                                     : spectral_gap_of_large_expander(degree);
}

/* The time to an accuracy goes as the iteration time over the spectral gap. The formulas for a
 * degree do not hold for the clique, so it is judged by its own time and its true gap of 1. */
static passel_degree_advice advise(const network *net, task_times times) {
    passel_degree_advice advice = {.degree = net->nodes - 1, .degree_by_bound = net->nodes - 1};
    double clique = times_of_clique(times, net->nodes), least = clique, least_bound = INFINITY;
    for (int degree = net->nodes - 1; degree > 0; degree--) {
        if (!network_exists(net->kind, net->nodes, degree))
            continue;
        double theta = times_of_degree(times, degree), time = theta / gap_foreseen(net, degree);
        double bound =
            net->kind == NETWORK_RING ? time : theta / spectral_gap_of_large_expander(degree);
        advice.degree = time < least ? degree : advice.degree;
        advice.degree_by_bound = bound < least_bound ? degree : advice.degree_by_bound;
        least = fmin(least, time);
        least_bound = fmin(least_bound, bound);
    }
    advice.time_over_clique = least / clique;
    return advice;
}

passel_status passel_advise_degree(const passel_scenario *scenario, passel_degree_advice *advice,
                                   passel_error *error) {
    network net;
    task_times times;
    if (network_outline(scenario->neighbours, scenario->nodes, &net, error) ||
        times_open(scenario->times, &times, error))
        return error->status;
    *advice = advise(&net, times);
    return PASSEL_OK;
}

static passel_status check_marks(int nodes, const int64_t *marks, int64_t count,
                                 passel_error *error) {
    for (int64_t k = 0; k < count || k == 0; k++)
        if (count < 1 || marks[k] < (k > 0 ? marks[k - 1] : 1))
            return FAIL(error, PASSEL_BAD_USAGE, "the iterations must ascend from 1");
    if ((double)marks[count - 1] * nodes > MOST_DRAWS)
        return FAIL(error, PASSEL_BAD_USAGE, "nodes times iterations must be at most %g",
                    MOST_DRAWS);
    return PASSEL_OK;
}

static passel_simulation describe(const timeline *line) {
    const network *net = line->net;
    return (passel_simulation){.degree = net->degree,
                               .diameter = net->diameter,
                               .spectral_gap = net->gap,
                               .theta_simulated = timeline_mean_iteration(line),
                               .theta_model = times_of_graph(line->times, net->nodes, net->degree),
                               .theta_clique = times_of_clique(line->times, net->nodes)};
}

passel_status passel_simulate(const passel_scenario *scenario, const int64_t *marks,
                              int64_t mark_count, double *reached_at, passel_simulation *result,
                              passel_error *error) {
    task_times times;
    if (times_open(scenario->times, &times, error) ||
        check_marks(scenario->nodes, marks, mark_count, error))
        return error->status;
    arena memory = {0};
    network net;
    passel_status status =
        network_make(scenario->neighbours, scenario->nodes, scenario->seed, &memory, &net, error);
    if (status == PASSEL_OK) {
        timeline line = timeline_start(&net, times, scenario->seed, &memory);
        for (int64_t k = 0; k < mark_count && !memory.failed; k++)
            reached_at[k] = timeline_run(&line, marks[k]);
        if (memory.failed)
            status = FAIL_NO_MEMORY(error);
        else
            *result = describe(&line);
    }
    arena_release(&memory);
    return status;
}
