#include "cli/compare.h"
#include "cli/simulate.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *graph_name(const passel_scenario *scenario) {
    if (scenario->neighbours.graph)
        return "file";
    return scenario->neighbours.kind ? scenario->neighbours.kind : "expander";
}

static const char *times_name(const passel_scenario *scenario) {
    return scenario->times.distribution ? scenario->times.distribution : "exponential";
}

static const char *advised_graph(const passel_scenario *scenario, const simulate_study *study) {
    if (study->advice.degree == scenario->nodes - 1)
        return "clique";
    return strcmp(graph_name(scenario), "ring") ? "expander" : "ring";
}

static double time_to_accuracy(const simulate_row *row) {
    return row->timing.theta_simulated / row->timing.spectral_gap;
}

/* The model's criterion, but on each graph's simulated time and true gap. */
static const simulate_row *quickest_simulated(const simulate_study *study) {
    const simulate_row *best = study->rows;
    for (const simulate_row *row = best; row < study->rows + study->row_count; row++)
        best = time_to_accuracy(row) <= time_to_accuracy(best) ? row : best;
    return best;
}

/* NULL if no training run reached the accuracy. */
static const simulate_row *quickest_trained(const simulate_study *study) {
    const simulate_row *best = NULL;
    for (const simulate_row *row = study->rows; row < study->rows + study->row_count; row++)
        if (row->times && row->time_to_reach < (best ? best->time_to_reach : INFINITY))
            best = row;
    return best;
}

static double last_objective(const simulate_row *row) {
    return row->path.points[row->path.count - 1].objective;
}

static void print_rows(const simulate_request *request, const simulate_study *study) {
    printf("%6s %10s %11s %13s %11s%s\n", "degree", "theta", "model", "spectral gap", "theta / gap",
           request->data.count ? "  time to --tol   last error" : "");
    for (const simulate_row *row = study->rows; row < study->rows + study->row_count; row++) {
        const passel_simulation *timing = &row->timing;
        printf("%6d %10.4f %11.4f %13.4g %11.4g", timing->degree, timing->theta_simulated,
               timing->theta_model, timing->spectral_gap, time_to_accuracy(row));
        if (request->data.count && isnan(row->time_to_reach))
            printf("  %13s", "not reached");
        else if (request->data.count)
            printf("  %13.1f", row->time_to_reach);
        if (request->data.count)
            printf(" %12.2e", compare_error(last_objective(row), study->optimum_floor));
        putchar('\n');
    }
}

/* After each doubling of the epochs, and at the end. */
static void print_curve(const simulate_row *row) {
    printf("\nTraining at degree %d; an agent's epoch takes 1 on average.\n%6s %10s %11s %17s\n",
           row->timing.degree, "epoch", "iteration", "time", "objective");
    for (int64_t epoch = 1; epoch <= row->path.count; epoch++)
        if ((epoch & (epoch - 1)) == 0 || epoch == row->path.count)
            printf("%6" PRId64 " %10" PRId64 " %11.2f %17.10g\n", epoch,
                   row->path.points[epoch - 1].rounds, row->times[epoch - 1],
                   row->path.points[epoch - 1].objective);
}

void simulate_print(const simulate_request *request, const simulate_study *study) {
    const passel_scenario *scenario = &request->scenario;
    printf("%d node%s, %s graph, %s times with variability %g. A clique's theta is %.4f.\n\n",
           scenario->nodes, cli_plural(scenario->nodes), graph_name(scenario), times_name(scenario),
           scenario->times.variability, study->rows[0].timing.theta_clique);
    print_rows(request, study);
    const simulate_row *quickest = quickest_trained(study);
    if (request->data.count)
        print_curve(quickest ? quickest : &study->rows[study->shown]);
    if (study->advice.degree == scenario->nodes - 1)
        printf("\nThe model recommends the clique.\n");
    else
        printf("\nThe model recommends the %s of degree %d, for %.0f%% of the clique's time.\n",
               advised_graph(scenario, study), study->advice.degree,
               100 * study->advice.time_over_clique);
    if (study->row_count > 1)
        printf("In the simulation, theta / gap is least at degree %d.\n",
               quickest_simulated(study)->timing.degree);
    if (quickest && study->row_count > 1)
        printf("In training, degree %d was quickest.\n", quickest->timing.degree);
    else if (request->data.count && !quickest)
        printf("No run came within --tol %g; raise that or --epochs.\n",
               request->options.tolerance);
}

static json_t *training_json(const simulate_row *row) {
    json_t *points = json_array();
    for (int64_t k = 0; k < row->path.count; k++)
        points = cli_appended(points, json_pack("{sI sf so}", "iteration",
                                                (json_int_t)row->path.points[k].rounds, "time",
                                                row->times[k], "objective",
                                                cli_finite_or_null(row->path.points[k].objective)));
    // clang-format off
    return json_pack("{ss ss sf sf so so}",
                     "method", row->report.method,
                     "rule", row->report.rule,
                     "objective", row->report.objective,
                     "gap", row->report.gap,
                     "time_to_tol", cli_finite_or_null(row->time_to_reach),
                     "curve", points);
    // clang-format on
}

static json_t *row_json(const simulate_row *row) {
    // clang-format off
    json_t *object = json_pack("{si si sf sf sf}",
                               "degree", row->timing.degree,
                               "diameter", row->timing.diameter,
                               "theta_simulated", row->timing.theta_simulated,
                               "theta_model", row->timing.theta_model,
                               "spectral_gap", row->timing.spectral_gap);
    // clang-format on
    if (!row->times || json_object_set_new(object, "training", training_json(row)) == 0)
        return object;
    json_decref(object);
    return NULL;
}

json_t *simulate_json(const simulate_request *request, const simulate_study *study) {
    const passel_scenario *scenario = &request->scenario;
    const simulate_row *quickest = quickest_trained(study);
    json_t *sweep = json_array();
    for (int k = 0; k < study->row_count && study->row_count > 1; k++)
        sweep = cli_appended(sweep, row_json(&study->rows[k]));
    // clang-format off
    json_t *object = json_pack("{si ss ss sf si sf ss si sf si si so so so}",
        "nodes", scenario->nodes,
        "graph", graph_name(scenario),
        "times", times_name(scenario),
        "variability", scenario->times.variability,
        "iterations", request->iterations,
        "theta_clique", study->rows[0].timing.theta_clique,
        "recommended_graph", advised_graph(scenario, study),
        "recommended_degree", study->advice.degree,
        "time_over_clique", study->advice.time_over_clique,
        "degree_by_bound", study->advice.degree_by_bound,
        "quickest_simulated_degree", quickest_simulated(study)->timing.degree,
        "quickest_trained_degree", quickest ? json_integer(quickest->timing.degree) : json_null(),
        "optimum_floor", request->data.count ? json_real(study->optimum_floor) : json_null(),
        "sweep", sweep);
    // clang-format on
    if (json_object_update_new(object, row_json(&study->rows[study->shown])) == 0)
        return object;
    json_decref(object);
    return NULL;
}
