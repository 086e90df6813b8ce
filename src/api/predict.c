/* Applies a model to a file as it streams by. */
#include "api/predict_converted.h"
#include "api/predict_scores.h"
#include "base/error.h"
#include "base/numbers.h"
#include "io/column_map.h"
#include "io/decimal.h"
#include "io/file_set.h"
#include "io/output.h"

#include <stdalign.h>
#include <string.h>

/* A row's results grow with the classes, so many classes get short waves. */
enum { MANY_CLASSES = 16, WAVE_BYTES_TIMES_CLASSES = 64 << 20, SHORTEST_WAVE_BYTES = 16 << 10 };

/* What a worker makes of one batch. */
typedef struct {
    alignas(64) buffer text;
    int64_t text_size;
    buffer verdicts; /* of labelled rows */
    buffer ranks;    /* by row and vector: first the dot product, then if labelled the rank */
    buffer by_class; /* the current row's margins, then its probabilities */
    int64_t unseen_nonzeros;
} batch_results;

typedef struct {
    const passel_model *model;
    const team *workers;
    column_map columns;
    matched_file matched;
    output *file; /* NULL to write nothing */
    bool probabilities;
    batch_results *results; /* by slot */
    tally totals;
    interrupt watch;
    passel_scores *scores;
} predictor;

/* Turns indices into columns, and drops the features that the model lacks. Returns how many. */
static int64_t keep_known(const column_map *columns, row_batch *batch) {
    batch_row *rows = batch->rows.data;
    batch_entry *entries = batch->entries.data;
    int64_t next = 0, kept = 0;
    for (int64_t row = 0; row < batch->row_count; row++) {
        for (; next < rows[row].end; next++) {
            uint32_t column = column_map_find(columns, entries[next].index);
            if (column != NO_COLUMN)
                entries[kept++] = (batch_entry){column, entries[next].value};
        }
        rows[row].end = (uint32_t)kept;
    }
    return next - kept;
}

/* One vector at a time, so that its weights stay in the cache while the rows pass. */
static void find_dots(const passel_model *model, const row_batch *batch, double *dots) {
    const batch_row *rows = batch->rows.data;
    const batch_entry *entries = batch->entries.data;
    for (int64_t vector = 0; vector < model->vector_count; vector++) {
        const double *weights = model_vector(model, vector);
        for (int64_t row = 0, k = 0; row < batch->row_count; row++) {
            double dot = 0;
            for (; k < rows[row].end; k++)
                dot += weights[entries[k].index] * entries[k].value;
            dots[row * model->vector_count + vector] = dot;
        }
    }
}

static bool append_line(batch_results *results, double label, const double *numbers,
                        int64_t count) {
    if (!buffer_reserve(&results->text, results->text_size + (count + 1) * DECIMAL_MAX_BYTES))
        return false;
    char *text = results->text.data;
    char *end = decimal_from_double(text + results->text_size, label);
    for (int64_t i = 0; i < count; i++) {
        *end++ = '\t';
        end = decimal_from_double(end, numbers[i]);
    }
    *end++ = '\n';
    results->text_size = end - text;
    return true;
}

static bool predict_row(const predictor *job, const row_batch *batch, int64_t row,
                        batch_results *results) {
    const passel_model *model = job->model;
    const batch_row *rows = batch->rows.data;
    double *own = (double *)results->ranks.data + row * model->vector_count;
    double *room = memcpy(results->by_class.data, own, model->vector_count * sizeof *own);
    prediction said = predict_from_dots(model, room, job->probabilities);
    if (batch->first_labelled_line)
        ((verdict *)results->verdicts.data)[row] =
            predict_judge(model, &said, rows[row].label, own);
    return !job->file || append_line(results, said.label, said.probabilities,
                                     job->probabilities ? model->class_count : 0);
}

static bool predict_batch(void *context, int slot, row_batch *batch) {
    const predictor *job = context;
    batch_results *results = &job->results[slot];
    int64_t labelled = batch->first_labelled_line ? batch->row_count : 0;
    int64_t dots = job->model->vector_count * batch->row_count;
    results->text_size = 0;
    bool done = BUFFER_RESERVE(&results->by_class, double, predict_room(job->model)) &&
                BUFFER_RESERVE(&results->verdicts, verdict, labelled) &&
                BUFFER_RESERVE(&results->ranks, double, dots);
    if (done && job->matched.file) {
        results->unseen_nonzeros =
            converted_dots(&job->matched, batch, batch->entries.data, results->ranks.data);
    } else if (done) {
        results->unseen_nonzeros = keep_known(&job->columns, batch);
        find_dots(job->model, batch, results->ranks.data);
    }
    for (int64_t row = 0; done && row < batch->row_count; row++)
        done = predict_row(job, batch, row, results);
    return done;
}

static passel_status accept_batch(void *context, int slot, const row_batch *batch,
                                  int64_t lines_before, passel_error *error) {
    predictor *job = context;
    const batch_results *results = &job->results[slot];
    const batch_row *rows = batch->rows.data;
    const verdict *verdicts = results->verdicts.data;
    const double *ranks = results->ranks.data;
    passel_scores *scores = job->scores;
    if (interrupt_came(&job->watch))
        return FAIL_INTERRUPTED(error);
    scores->rows += batch->row_count;
    scores->nonzeros += batch->entry_count;
    scores->unseen_nonzeros += results->unseen_nonzeros;
    scores->labelled = batch->first_labelled_line;
    for (int64_t row = 0; scores->labelled && row < batch->row_count; row++)
        tally_add(&job->totals, &verdicts[row], ranks + row * job->model->vector_count, 1,
                  lines_before + rows[row].line, scores);
    if (job->totals.ranking.out_of_memory)
        return FAIL_NO_MEMORY(error);
    if (!job->file)
        return PASSEL_OK;
    output_write(job->file, results->text.data, results->text_size);
    return output_status(job->file, error);
}

static bool begin_file(void *context, const char *name, const converted_rows *file) {
    predictor *job = context;
    passel_scores *scores = job->scores;
    if (!scores->unknown_label_rows)
        snprintf(scores->first_unknown_file, sizeof scores->first_unknown_file, "%s", name);
    arena_release(&job->matched.memory);
    job->matched = (matched_file){0};
    if (file)
        converted_match(&job->matched, job->workers, file, job->model, &job->columns);
    return job->matched.file;
}

static passel_status predict_stream(const team *workers, predictor *job, const passel_files *files,
                                    passel_error *error) {
    row_consumer consumer = {.context = job,
                             .labels_optional = true,
                             .watch = &job->watch,
                             .begin_file = begin_file,
                             .digest = predict_batch,
                             .accept = accept_batch};
    if (job->model->class_count > MANY_CLASSES)
        consumer.wave_bytes =
            max_of(WAVE_BYTES_TIMES_CLASSES / job->model->class_count, SHORTEST_WAVE_BYTES);
    job->workers = workers;
    arena memory = {0};
    job->results = ARENA_ARRAY(&memory, batch_results, SCAN_MAX_SLOTS);
    bool ready = job->results && tally_start(&job->totals, workers, job->model, AUC_PLAIN) &&
                 column_map_build(&job->columns, workers, job->model->features);
    scan_totals scanned;
    passel_status status = ready ? file_set_scan(workers, files, NULL, &consumer, &scanned, error)
                                 : FAIL_NO_MEMORY(error);
    if (!status && !tally_finish(&job->totals, job->scores))
        status = FAIL_NO_MEMORY(error);
    for (int slot = 0; job->results && slot < SCAN_MAX_SLOTS; slot++) {
        buffer_release(&job->results[slot].text);
        buffer_release(&job->results[slot].verdicts);
        buffer_release(&job->results[slot].ranks);
        buffer_release(&job->results[slot].by_class);
    }
    tally_release(&job->totals);
    arena_release(&job->matched.memory);
    arena_release(&job->columns.memory);
    arena_release(&memory);
    return status;
}

passel_status passel_predict_files(const passel_machine *machine, const passel_model *model,
                                   const passel_files *files, const char *output_path,
                                   bool probabilities, passel_scores *scores, passel_error *error) {
    *scores = (passel_scores){0};
    if (probabilities && predict_check_probabilities(model, error))
        return error->status;
    output file;
    passel_status status = output_path ? output_open(&file, output_path, error) : PASSEL_OK;
    if (status)
        return status;
    predictor job = {.model = model,
                     .file = output_path ? &file : NULL,
                     .probabilities = probabilities,
                     .watch = {files->should_stop, files->context},
                     .scores = scores};
    team workers;
    status = team_start(&workers, machine, error);
    if (!status) {
        status = predict_stream(&workers, &job, files, error);
        team_stop(&workers);
    }
    return output_path ? output_close(&file, status, error) : status;
}

passel_status passel_predict_file(const passel_machine *machine, const passel_model *model,
                                  const char *data_path, const char *output_path,
                                  bool probabilities, passel_scores *scores, passel_error *error) {
    return passel_predict_files(machine, model, &(passel_files){&data_path, 1}, output_path,
                                probabilities, scores, error);
}
