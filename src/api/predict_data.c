#include "api/predict_data.h"

#include "api/predict_scores.h"
#include "base/error.h"
#include "base/numbers.h"
#include "io/remainders.h"
#include "solvers/remainder_loops.h"

/* Workers judge a block of rows together, and one thread then tallies it in order. */
enum { BLOCK_RANKS = 1 << 17 };

typedef struct {
    const passel_model *model;
    const row_selection *selection;
    int worker_count;
    span block; /* of the selection */
    verdict *verdicts;
    double *ranks;
    arena_slab by_class, exact;
} scorer;

static int64_t row_at(const row_selection *selection, int64_t position) {
    return selection->rows ? selection->rows[position] : position;
}

static double row_dot(const sparse_rows *rows, int64_t row, const double *weights) {
    double dot = 0;
    for (int64_t i = rows->start[row]; i < rows->start[row + 1]; i++)
        dot += weights[rows->column[i]] * (rows->value ? rows->value[i] : 1);
    return dot + remainders_dot(remainders_at(rows, row), weights);
}

static double exact_dot(const sparse_rows *rows, int64_t row, const double *exact,
                        const double *weights) {
    double dot = 0;
    for (int64_t i = rows->start[row]; i < rows->start[row + 1]; i++)
        dot += weights[rows->column[i]] * *exact++;
    return dot;
}

static void find_dots(const scorer *job, int worker, int64_t row, double *dots) {
    const passel_data *data = job->selection->data;
    double *exact = job->selection->every_digit ? arena_part(job->exact, worker) : NULL;
    if (exact)
        data_exact_row(data, row, exact);
    for (int64_t vector = 0; vector < job->model->vector_count; vector++) {
        const double *weights = model_vector(job->model, vector);
        dots[vector] = exact ? exact_dot(&data->rows, row, exact, weights)
                             : row_dot(&data->rows, row, weights);
    }
}

static int64_t longest_row(const sparse_rows *rows) {
    int64_t longest = 0;
    for (int64_t i = 0; i < rows->count; i++)
        longest = max_of(longest, rows->start[i + 1] - rows->start[i]);
    return longest;
}

static void judge_part(void *context, int worker) {
    const scorer *job = context;
    const passel_model *model = job->model;
    const passel_data *data = job->selection->data;
    double *by_class = arena_part(job->by_class, worker);
    span part = span_part((span){0, span_size(job->block)}, worker, job->worker_count);
    for (int64_t i = part.begin; i < part.end; i++) {
        int64_t row = row_at(job->selection, job->block.begin + i);
        find_dots(job, worker, row, by_class);
        prediction said = predict_from_dots(model, by_class, false);
        job->verdicts[i] =
            predict_judge(model, &said, data->label[row], job->ranks + i * model->vector_count);
    }
}

static void tally_block(const scorer *job, tally *totals, passel_scores *scores) {
    const row_selection *selection = job->selection;
    for (int64_t i = 0; i < span_size(job->block); i++) {
        int64_t row = row_at(selection, job->block.begin + i);
        double weight = selection->weights ? selection->weights[row] : 1;
        if (weight > 0)
            tally_add(totals, &job->verdicts[i], job->ranks + i * job->model->vector_count, weight,
                      row + 1, scores);
    }
}

passel_status score_rows(const team *workers, const passel_model *model,
                         const row_selection *selection, passel_scores *scores,
                         passel_error *error) {
    *scores = (passel_scores){.rows = selection->count, .labelled = true};
    const int64_t block_rows =
        min_of(selection->count, max_of(BLOCK_RANKS / model->vector_count, workers->worker_count));
    tally totals;
    auc_mode mode = !selection->with_auc ? AUC_NONE : selection->weights ? AUC_WEIGHTED : AUC_PLAIN;
    tally_start(&totals, workers, model, mode);
    scorer job = {model, selection, workers->worker_count};
    job.verdicts = ARENA_ARRAY(&totals.memory, verdict, block_rows);
    job.ranks = ARENA_ARRAY(&totals.memory, double, block_rows * model->vector_count);
    job.by_class =
        arena_take_slab(&totals.memory, job.worker_count, predict_room(model), sizeof(double));
    if (selection->every_digit)
        job.exact = arena_take_slab(&totals.memory, job.worker_count,
                                    longest_row(&selection->data->rows), sizeof(double));
    while (!totals.memory.failed && job.block.end < selection->count) {
        job.block = (span){job.block.end, min_of(job.block.end + block_rows, selection->count)};
        team_run(workers, judge_part, &job);
        tally_block(&job, &totals, scores);
    }
    bool done = !totals.memory.failed && tally_finish(&totals, scores);
    tally_release(&totals);
    return done ? PASSEL_OK : FAIL_NO_MEMORY(error);
}

static passel_status check_weights(const double *weights, int64_t count, passel_error *error) {
    for (int64_t i = 0; weights && i < count; i++)
        if (!(weights[i] >= 0 && isfinite(weights[i])))
            return FAIL(error, PASSEL_BAD_USAGE, "row %lld has the weight %g, not one of 0 or more",
                        (long long)i + 1, weights[i]);
    return PASSEL_OK;
}

/* The model on the data's features, and the nonzeros of those that it lacks. NULL without memory.
 */
static passel_model *match_features(const passel_model *model, const passel_data *data,
                                    int64_t *unseen_nonzeros) {
    arena memory = {0};
    bool *known = ARENA_ARRAY(&memory, bool, data->features->count);
    passel_model *matched = known ? model_project(model, data->features, known) : NULL;
    for (int64_t i = 0, count = rows_nonzeros(&data->rows); matched && i < count; i++)
        *unseen_nonzeros += !known[data->rows.column[i]];
    arena_release(&memory);
    return matched;
}

passel_status passel_score(const passel_machine *machine, const passel_model *model,
                           const passel_data *data, const double *row_weights,
                           passel_scores *scores, passel_error *error) {
    team workers;
    if (check_weights(row_weights, data->rows.count, error) || team_start(&workers, machine, error))
        return error->status;
    int64_t unseen_nonzeros = 0;
    passel_model *matched = match_features(model, data, &unseen_nonzeros);
    row_selection all = {data, NULL, data->rows.count, row_weights, .with_auc = true};
    all.every_digit = data->keeps_digits && data->rows.value;
    passel_status status =
        matched ? score_rows(&workers, matched, &all, scores, error) : FAIL_NO_MEMORY(error);
    scores->nonzeros = rows_nonzeros(&data->rows);
    scores->unseen_nonzeros = unseen_nonzeros;
    passel_model_free(matched);
    team_stop(&workers);
    return status;
}
