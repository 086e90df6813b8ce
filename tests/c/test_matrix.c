/* Seeded random matrices in every layout, against the reader's rows for the same data. */
#include "io_support.h"

#include "base/numbers.h"
#include "base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

TestSuite(matrix, .init = enter_scratch, .fini = leave_scratch);

typedef struct {
    int64_t rows, columns;
    double density;
    bool ones, gaps;
} recipe;

static const recipe RECIPES[] = {{1, 1, 1},
                                 {3, 4, 0},
                                 {37, 9, 1},
                                 {70, 600, 0.3},
                                 {50, 300, 0.2, true},
                                 {45, 700, 0.2, false, true},
                                 {530, 12, 0.1, true, true}};

/* Eighths, so that sums of repeated entries and products with the weights are exact. */
static double *draw_cells(const recipe *plan, random_stream *random, arena *memory) {
    double *cells = ARENA_ARRAY(memory, double, plan->rows * plan->columns);
    for (int64_t k = 0; k < plan->rows * plan->columns; k++)
        if (random_unit(random) < plan->density && !(plan->gaps && k % plan->columns % 3 == 0))
            cells[k] = plan->ones ? 1 : (double)(random_below(random, 99) - 49) / 8;
    return cells;
}

static passel_array typed(const double *numbers, int64_t count, passel_type type, arena *memory) {
    void *items = arena_take(memory, count, type == PASSEL_INT32 || type == PASSEL_FLOAT32 ? 4 : 8);
    for (int64_t k = 0; k < count; k++) {
        if (type == PASSEL_INT32)
            ((int32_t *)items)[k] = (int32_t)numbers[k];
        else if (type == PASSEL_INT64)
            ((int64_t *)items)[k] = (int64_t)numbers[k];
        else if (type == PASSEL_FLOAT32)
            ((float *)items)[k] = (float)numbers[k];
        else
            ((double *)items)[k] = numbers[k];
    }
    return (passel_array){items, type, count};
}

typedef struct {
    passel_matrix_format format;
    passel_type index_type, value_type;
    bool messy; /* shuffled, with zeros, and with entries split in two */
} layout;

static passel_matrix lay_out(const recipe *plan, const double *cells, layout form,
                             random_stream *random, arena *memory) {
    bool by_columns = form.format == PASSEL_CSC || form.format == PASSEL_COLUMN_MAJOR;
    bool dense = form.format == PASSEL_ROW_MAJOR || form.format == PASSEL_COLUMN_MAJOR;
    int64_t lines = by_columns ? plan->columns : plan->rows, count = 0;
    int64_t length = by_columns ? plan->rows : plan->columns, most = 2 * lines * length;
    double *starts = ARENA_ARRAY(memory, double, lines + 1),
           *line = ARENA_ARRAY(memory, double, most);
    double *place = ARENA_ARRAY(memory, double, most), *value = ARENA_ARRAY(memory, double, most);
    for (int64_t i = 0; i < lines; i++) {
        uint64_t key = random_bits(random);
        bool messy = form.messy && !dense;
        for (int64_t step = 0; step < (messy ? 2 : 1) * length; step++) {
            int64_t slot = messy ? random_permuted(key, step, 2 * length) : step, j = slot % length;
            double cell = cells[by_columns ? j * plan->columns + i : i * plan->columns + j];
            bool split = messy && (i + j) % 4 == 0;
            if (!dense && !split && (slot >= length || (cell == 0 && !(messy && j % 7 == 0))))
                continue;
            line[count] = (double)i;
            place[count] = (double)j;
            value[count++] = split ? (slot < length ? cell - 2 : 2) : cell;
        }
        starts[i + 1] = (double)count;
    }
    return (passel_matrix){form.format,
                           plan->rows,
                           plan->columns,
                           form.format == PASSEL_COO
                               ? typed(line, count, form.index_type, memory)
                               : typed(starts, lines + 1, form.index_type, memory),
                           typed(place, count, form.index_type, memory),
                           typed(value, count, form.value_type, memory)};
}

static passel_data *read_as_text(const recipe *plan, const double *cells, double *labels) {
    FILE *file = fopen("cells.svm", "w");
    cr_assert(file);
    for (int64_t i = 0; i < plan->rows; i++) {
        labels[i] = (double)(i % 3);
        fprintf(file, "%g", labels[i]);
        for (int64_t j = 0; j < plan->columns; j++)
            fprintf(file, " %ld:%.17g", j, cells[i * plan->columns + j]);
        fputc('\n', file);
    }
    fclose(file);
    return must_read("cells.svm", 1, 0);
}

static void expect_same(const passel_data *made, const passel_data *read) {
    const sparse_rows a = made->rows, b = read->rows;
    const int64_t entries = rows_nonzeros(&b);
    cr_assert(a.count == b.count && a.column_count == b.column_count && !a.value == !b.value);
    cr_assert(!memcmp(a.start, b.start, (b.count + 1) * sizeof *b.start));
    cr_assert(!memcmp(a.column, b.column, entries * sizeof *b.column));
    cr_assert(!b.value || !memcmp(a.value, b.value, entries * sizeof *b.value));
    cr_assert(!memcmp(made->label, read->label, b.count * sizeof(double)));
    cr_assert(!memcmp(made->features->index, read->features->index, b.column_count * 8));
}

static void expect_margins(const passel_machine *machine, const passel_matrix *matrix,
                           const double *cells, arena *memory) {
    enum { VECTORS = 3 };
    const int64_t columns = matrix->columns;
    passel_weights weights = {VECTORS, columns, ARENA_ARRAY(memory, double, VECTORS *columns),
                              (double[]){1, -2, 0.5}};
    for (int64_t k = 0; k < VECTORS * columns; k++)
        weights.weights[k] = (double)(k % 11 - 5);
    double *margins = ARENA_ARRAY(memory, double, matrix->rows *VECTORS);
    passel_error error;
    cr_assert(!passel_predict_matrix(machine, &weights, matrix, margins, &error));
    bool equal = true;
    for (int64_t k = 0; k < matrix->rows * VECTORS; k++) {
        double expected = weights.intercepts[k % VECTORS];
        for (int64_t j = 0; j < columns; j++)
            expected +=
                cells[k / VECTORS * columns + j] * weights.weights[k % VECTORS * columns + j];
        equal &= margins[k] == expected;
    }
    cr_assert(equal);
}

static void check_every_layout(const passel_machine *machine, const recipe *plan, uint64_t seed) {
    arena memory = {0};
    random_stream random = random_open(seed, 0);
    double *cells = draw_cells(plan, &random, &memory);
    double *labels = ARENA_ARRAY(&memory, double, plan->rows);
    passel_data *read = read_as_text(plan, cells, labels);
    for (int k = 0; k < 8 * (PASSEL_COLUMN_MAJOR + 1); k++) {
        layout form = {k / 8, k & 1 ? PASSEL_INT64 : PASSEL_INT32,
                       k & 2 ? PASSEL_FLOAT64 : PASSEL_FLOAT32, k & 4};
        passel_matrix matrix = lay_out(plan, cells, form, &random, &memory);
        passel_data *made = NULL;
        passel_error error;
        cr_assert(!passel_data_from_matrix(machine, &matrix, labels, &made, &error), "%s",
                  error.message);
        expect_same(made, read);
        passel_data_free(made);
        expect_margins(k % 3 ? machine : NULL, &matrix, cells, &memory);
    }
    passel_data_free(read);
    arena_release(&memory);
}

/* One thread, which runs the workers in turn, is enough to show how they divide the work. */
static passel_machine *open_workers(int workers) {
    passel_machine *machine = NULL;
    cr_assert(!passel_machine_open(NULL, workers, &machine, &(passel_error){0}));
    passel_machine_limit_threads(machine, 1);
    return machine;
}

Test(matrix, every_layout_gives_the_readers_rows_and_the_same_margins) {
    for (int workers = 1; workers <= 5; workers += 4) {
        passel_machine *machine = open_workers(workers);
        for (size_t k = 0; k < COUNT_OF(RECIPES); k++)
            check_every_layout(machine, &RECIPES[k], k + workers);
        passel_machine_free(machine);
    }
}

static passel_matrix two_rows(const int64_t *starts, const int64_t *columns, const double *values) {
    return (passel_matrix){PASSEL_CSR,
                           2,
                           4,
                           {starts, PASSEL_INT64, 3},
                           {columns, PASSEL_INT64, 3},
                           {values, PASSEL_FLOAT64, 3}};
}

static const int64_t STARTS[] = {0, 2, 3}, COLUMNS[] = {1, 3, 0};
static const double VALUES[] = {1, 2, 3}, LABELS[] = {0, 1};

static void expect_refusal(passel_matrix matrix, const char *words, bool also_in_prediction) {
    passel_machine *machine = open_workers(2);
    passel_data *data = NULL;
    passel_error error;
    cr_expect_eq(passel_data_from_matrix(machine, &matrix, LABELS, &data, &error), PASSEL_BAD_DATA);
    cr_expect(!data && strstr(error.message, words), "%s", error.message);
    passel_weights zeros = {1, 4, (double[4]){0}, (double[1]){0}};
    passel_status status = passel_predict_matrix(NULL, &zeros, &matrix, (double[2]){0}, &error);
    cr_expect_eq(status, also_in_prediction ? PASSEL_BAD_DATA : PASSEL_OK, "%s", words);
    passel_machine_free(machine);
}

Test(matrix, a_label_whose_square_would_overflow_is_refused) {
    passel_machine *machine = open_workers(2);
    passel_matrix matrix = two_rows(STARTS, COLUMNS, VALUES);
    passel_data *data = NULL;
    passel_error error;
    cr_expect_eq(passel_data_from_matrix(machine, &matrix, (double[]){3e38, -1e300}, &data, &error),
                 PASSEL_BAD_DATA);
    cr_expect(strstr(error.message, "label of row 1 is too large"), "%s", error.message);
    passel_machine_free(machine);
}

Test(matrix, bad_entries_are_refused) {
    expect_refusal(two_rows(STARTS, COLUMNS, (double[]){1, NAN, 1}), "NaN at row 0, column 3",
                   true);
    expect_refusal(two_rows(STARTS, COLUMNS, (double[]){1, 1, -INFINITY}), "row 1, column 0", true);
    expect_refusal(two_rows(STARTS, COLUMNS, (double[]){1e39, 1, 1}), "too large for float32",
                   false);
    const int64_t outside[] = {-1, 4, (1LL << 32) + 2, INT64_MIN};
    for (size_t k = 0; k < 3 * COUNT_OF(outside); k++) {
        int64_t columns[] = {1, 3, 0};
        columns[k % 3] = outside[k / 3];
        expect_refusal(two_rows(STARTS, columns, VALUES), "index outside", true);
        passel_matrix listed = two_rows((int64_t[]){0, 0, 1}, columns, VALUES);
        listed.format = PASSEL_COO;
        expect_refusal(listed, "index outside", true);
    }
    passel_matrix listed = two_rows((int64_t[]){0, 2, 1}, COLUMNS, VALUES);
    listed.format = PASSEL_COO;
    expect_refusal(listed, "index outside", true);
}

Test(matrix, bad_structure_is_refused) {
    expect_refusal(two_rows((int64_t[]){0, 3, 2}, COLUMNS, VALUES), "ascend", true);
    expect_refusal(two_rows((int64_t[]){1, 2, 3}, COLUMNS, VALUES), "ascend", true);
    expect_refusal(two_rows((int64_t[]){0, 2, 4}, COLUMNS, VALUES), "for each entry", true);
    passel_matrix matrix = two_rows(STARTS, COLUMNS, VALUES);
    matrix.format = PASSEL_CSC;
    expect_refusal(matrix, "starts", true);
    matrix.format = PASSEL_ROW_MAJOR;
    expect_refusal(matrix, "each row and column", true);
    matrix.columns = INT32_MAX;
    expect_refusal(matrix, "2^31", true);
}

Test(matrix, whole_numbers_beyond_float32_are_kept_and_predicted) {
    const int64_t times[] = {1700000000001, 1700000000004, 1700000000002};
    const passel_matrix matrix = {PASSEL_ROW_MAJOR, 3, 1, .values = {times, PASSEL_INT64, 3}};
    passel_machine *machine = open_workers(2);
    passel_data *data = NULL;
    passel_error error;
    double margins[3], values[3], labels[3];
    cr_assert(!passel_data_from_matrix(machine, &matrix, (double[]){0, 1, 0}, &data, &error));
    const passel_matrix back = {PASSEL_CSR,
                                3,
                                1,
                                {(int32_t[4]){0}, PASSEL_INT32, 4},
                                {(int32_t[3]){0}, PASSEL_INT32, 3},
                                {values, PASSEL_FLOAT64, 3}};
    cr_assert(!passel_data_to_matrix(machine, data, 0, &back, labels, &error));
    const passel_weights weights = {1, 1, (double[]){1}, (double[]){-1.7e12}};
    cr_assert(!passel_predict_matrix(NULL, &weights, &matrix, margins, &error));
    for (int i = 0; i < 3; i++)
        cr_expect(values[i] == (double)times[i] && margins[i] == (double)(times[i] % 10));
    passel_data_free(data);
    passel_machine_free(machine);
}

Test(matrix, only_columns_that_float32_would_erase_have_remainders) {
    enum { ROWS = 2000, COLUMNS_EACH = 6 };
    static double cells[ROWS][COLUMNS_EACH], labels[ROWS];
    random_stream random = random_open(5, 0);
    for (int i = 0; i < ROWS; i++) {
        const double unit = random_unit(&random);
        const double row[] = {unit,
                              9e4 * random_unit(&random),
                              0.1,
                              40.7 + 1e-5 * unit,
                              1.7e9 + 3e7 * unit,
                              i == 77 ? 5000.01 : 0};
        memcpy(cells[i], row, sizeof row);
    }
    const passel_matrix matrix = {PASSEL_ROW_MAJOR, ROWS, COLUMNS_EACH,
                                  .values = {cells, PASSEL_FLOAT64, sizeof cells / sizeof(double)}};
    passel_machine *machine = open_workers(3);
    passel_data *data = NULL;
    passel_error error;
    cr_assert(!passel_data_from_matrix(machine, &matrix, labels, &data, &error));
    int64_t kept[COLUMNS_EACH] = {0};
    for (int64_t k = 0; k < rows_remainder_count(&data->rows); k++)
        kept[data->rows.remainders.column[k]]++;
    cr_expect_arr_eq(kept, ((int64_t[]){0, 0, 0, ROWS, ROWS, 1}), sizeof kept);
    passel_data_free(data);
    passel_machine_free(machine);
}

Test(matrix, arrays_that_suit_are_neither_copied_nor_written) {
    enum { PAGE = 4096 };
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const int32_t *columns = memcpy(page, (int32_t[]){0, 2, 1, 3}, 16);
    const float *values = memcpy(page + 64, (float[]){1, 2, 3}, 12);
    const float *without_slack = memcpy(page + PAGE - 16, values, 12);
    mprotect(page, PAGE, PROT_READ);
    passel_machine *machine = open_workers(2);
    bool borrows = passel_machine_layout(machine)->domain_count == 1;
    passel_matrix matrix = {PASSEL_CSR,
                            2,
                            9,
                            {STARTS, PASSEL_INT64, 3},
                            {columns, PASSEL_INT32, 3},
                            {values, PASSEL_FLOAT32, 3}};
    passel_data *data = NULL;
    cr_assert(!passel_data_from_matrix(machine, &matrix, LABELS, &data, &(passel_error){0}));
    cr_expect_eq(data->rows.column == (const uint32_t *)columns, borrows);
    cr_expect_eq(data->rows.value == values, borrows);
    passel_data_free(data);

    matrix.outer.items = (int64_t[]){0, 1, 3};
    matrix.inner.items = columns + 1;
    matrix.values.items = without_slack;
    cr_assert(!passel_data_from_matrix(machine, &matrix, LABELS, &data, &(passel_error){0}));
    cr_expect(data->rows.column[0] == 1 && data->rows.column[1] == 0 && data->rows.column[2] == 2);
    cr_expect(data->rows.value != without_slack && data->rows.value[2] == 3);
    passel_data_free(data);
    passel_machine_free(machine);
}

Test(matrix, scattered_columns_take_memory_only_where_used) {
    passel_matrix matrix = two_rows(STARTS, (int64_t[]){7, 2000000000, 123456789}, VALUES);
    matrix.columns = PASSEL_MAX_COLUMNS;
    passel_machine *machine = open_workers(3);
    passel_data *made = NULL;
    cr_assert(!passel_data_from_matrix(machine, &matrix, LABELS, &made, &(passel_error){0}));
    put_text("wide.svm", "0 7:1 2000000000:2\n1 123456789:3\n");
    passel_data *read = must_read("wide.svm", 1, 0);
    expect_same(made, read);
    passel_data_free(made);
    passel_data_free(read);
    passel_machine_free(machine);
}

Test(matrix, data_goes_back_to_arrays) {
    put_text("small.svm", "5 2:0.5 9:1\n-1\n7 4:3\n");
    passel_data *data = must_read("small.svm", 1, 0);
    passel_machine *machine = open_workers(2);
    int32_t starts[4], columns[3];
    double values[3], labels[3];
    passel_matrix target = {PASSEL_CSR,
                            3,
                            9,
                            {starts, PASSEL_INT32, 4},
                            {columns, PASSEL_INT32, 3},
                            {values, PASSEL_FLOAT64, 3}};
    passel_error error;
    cr_expect_eq(passel_data_to_matrix(machine, data, 0, &target, labels, &error), PASSEL_BAD_DATA);
    cr_expect_eq(passel_data_to_matrix(machine, data, 3, &target, labels, &error), PASSEL_BAD_DATA);
    cr_assert(!passel_data_to_matrix(machine, data, 1, &target, labels, &error));
    cr_expect_arr_eq(starts, ((int32_t[]){0, 2, 2, 3}), sizeof starts);
    cr_expect_arr_eq(columns, ((int32_t[]){1, 8, 3}), sizeof columns);
    cr_expect_arr_eq(values, ((double[]){0.5, 1, 3}), sizeof values);
    cr_expect_arr_eq(labels, ((double[]){5, -1, 7}), sizeof labels);
    passel_data_free(data);
    passel_machine_free(machine);
}

Test(matrix, weights_become_a_model_and_come_back) {
    double given[] = {0, 2, 0, -3, 0}, intercept = 0.5, back[7], intercept_back = 0;
    passel_weights weights = {1, 5, given, &intercept}, target = {1, 7, back, &intercept_back};
    passel_model_view about = {.class_count = 2, .labels = LABELS, .loss = "hinge"};
    passel_model *model = NULL;
    passel_error error;
    cr_assert(!passel_model_from_weights(&weights, 1, &about, &model, &error));
    cr_assert_eq(model->features->count, 3);
    cr_expect_arr_eq(model->features->index, ((int64_t[]){2, 4, 5}), 3 * sizeof(int64_t));
    cr_assert(!passel_model_to_weights(model, 0, &target, &error));
    cr_expect_arr_eq(back, ((double[]){0, 0, 2, 0, -3, 0, 0}), sizeof back);
    cr_expect_eq(intercept_back, 0.5);
    target.columns = 5;
    cr_expect_eq(passel_model_to_weights(model, 0, &target, &error), PASSEL_BAD_DATA);
    passel_model_free(model);

    about.labels = (double[]){1, 0};
    cr_expect_eq(passel_model_from_weights(&weights, 0, &about, &model, &error), PASSEL_BAD_DATA);
    about.labels = LABELS;
    given[1] = NAN;
    cr_expect_eq(passel_model_from_weights(&weights, 0, &about, &model, &error), PASSEL_BAD_DATA);
    cr_expect_null(model);
}
