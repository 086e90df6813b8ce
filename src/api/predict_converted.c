#include "api/predict_converted.h"

#include "io/remainders.h"

enum { FREE_WEIGHTS = 4 << 20 };

typedef struct {
    matched_file *matched;
    const column_map *columns;
    int worker_count;
} matching;

static void match_part(void *context, int worker) {
    const matching *job = context;
    matched_file *matched = job->matched;
    const int64_t count = matched->file->rows.column_count;
    const span own = span_part((span){0, count}, worker, job->worker_count);
    bool has_unseen = false;
    for (int64_t j = own.begin; j < own.end; j++) {
        const uint32_t column = column_map_find(job->columns, (uint64_t)matched->file->index[j]);
        if (column == NO_COLUMN)
            has_unseen = matched->unseen[j] = true;
        for (int64_t v = 0; column != NO_COLUMN && v < matched->model->vector_count; v++)
            matched->weights[v * count + j] = model_vector(matched->model, v)[column];
    }
    if (has_unseen)
        matched->has_unseen = true;
}

void converted_match(matched_file *matched, const team *workers, const converted_rows *file,
                     const passel_model *model, const column_map *columns) {
    const int64_t count = file->rows.column_count, weights = count * model->vector_count;
    if (weights > 2 * model_weight_count(model) + FREE_WEIGHTS)
        return;
    matched->weights = ARENA_ARRAY(&matched->memory, double, weights);
    matched->unseen = ARENA_ARRAY(&matched->memory, bool, count);
    if (matched->memory.failed)
        return;
    matched->file = file;
    matched->model = model;
    team_run(workers, match_part, &(matching){matched, columns, workers->worker_count});
}

int64_t converted_dots(const matched_file *matched, const row_batch *batch, double *exact,
                       double *dots) {
    const converted_rows *file = matched->file;
    const int64_t *start = file->rows.start + batch->first_row, first = *start;
    const int64_t vectors = matched->model->vector_count;
    const uint32_t *column = file->rows.column + first;
    const bool has_values = file->rows.value;
    for (int64_t i = 0; has_values && i < batch->row_count; i++)
        rows_exact_row(&file->rows, file->keeps_digits, file->low, batch->first_row + i,
                       exact + start[i] - first);
    for (int64_t vector = 0; vector < vectors; vector++) {
        const double *weights = matched->weights + vector * file->rows.column_count;
        for (int64_t i = 0, k = 0; i < batch->row_count; i++) {
            double dot = 0;
            for (; k < start[i + 1] - first; k++)
                dot += has_values ? weights[column[k]] * exact[k] : weights[column[k]];
            dots[i * vectors + vector] = dot;
        }
    }
    int64_t unseen = 0;
    for (int64_t k = 0, count = matched->has_unseen ? batch->entry_count : 0; k < count; k++)
        unseen += matched->unseen[column[k]];
    return unseen;
}
