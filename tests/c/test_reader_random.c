/* Seeded random files against the rows that they were written from, and against the C library. */
#include "io_support.h"

#include "base/numbers.h"
#include "base/random.h"
#include "io/parse.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(reader, .init = enter_scratch, .fini = leave_scratch);

#define PICK(random, array) (array)[random_below(random, COUNT_OF(array))]

enum { ROWS = 1500, MAX_WIDTH = 64, TOKEN_BYTES = 96 };

typedef struct {
    uint64_t first, step, choices; /* index k is first + step * k */
    int rows_of_ones;
} recipe;

typedef struct {
    int64_t start[ROWS + 1], index[ROWS * MAX_WIDTH];
    float value[ROWS * MAX_WIDTH];
    double label[ROWS];
} known_rows;

static void spell_value(random_stream *random, char text[TOKEN_BYTES]) {
    double value = (random_unit(random) - 0.5) * pow(10, (double)random_below(random, 12) - 4);
    int digits = (int)random_below(random, 19);
    int64_t form = random_below(random, 8);
    if (form < 6)
        snprintf(text, TOKEN_BYTES,
                 form < 4    ? "%.*f"
                 : form == 4 ? "%+.*e"
                             : "%.*g",
                 digits, value);
    else
        snprintf(text, TOKEN_BYTES, "%d", form == 6);
}

static void write_row(FILE *file, random_stream *random, recipe plan, known_rows *known, int row) {
    static const char *const GAPS[] = {" ", " ", " ", " ", " ", "\t", "  ", " qid:3 "};
    static const char *const ENDS[] = {"\n", "\n", " \n", "\r\n", "#1:1\n", " # 2\n\n"};
    char tokens[MAX_WIDTH][2 * TOKEN_BYTES];
    int64_t order[MAX_WIDTH], width = 0, end = known->start[row];
    int64_t stride = max_of((int64_t)plan.choices / 16, 2);
    for (uint64_t k = random_below(random, 2 * stride); k < plan.choices && width < MAX_WIDTH;
         k += 1 + random_below(random, stride), width++) {
        char value[TOKEN_BYTES] = "1";
        if (row >= plan.rows_of_ones)
            spell_value(random, value);
        known->index[end] = (int64_t)(plan.first + plan.step * k);
        known->value[end] = strtof(value, NULL);
        snprintf(tokens[width], sizeof *tokens, "%" PRId64 ":%s", known->index[end], value);
        end += known->value[end] != 0;
        order[width] = width;
    }
    known->start[row + 1] = end;
    known->label[row] = (double)(random_below(random, 50) - 20) / 2;
    if (random_below(random, 3) == 0)
        random_shuffle(random, order, width);
    fprintf(file, "%g", known->label[row]);
    for (int i = 0; i < width; i++)
        fprintf(file, "%s%s", PICK(random, GAPS), tokens[order[i]]);
    fputs(row == ROWS - 1 ? "" : PICK(random, ENDS), file);
}

static void gzip_copy(const char *from, const char *to) {
    size_t size = 0;
    char *bytes = get_bytes(from, &size);
    gzFile file = gzopen(to, "w1");
    cr_assert(gzwrite(file, bytes, (unsigned)size) == (int)size && gzclose(file) == Z_OK);
    free(bytes);
}

static void check_rows(const passel_data *data, const known_rows *known, recipe plan) {
    cr_assert_eq(data->rows.count, ROWS);
    cr_assert_arr_eq(data->rows.start, known->start, sizeof known->start);
    cr_assert_arr_eq(data->label, known->label, sizeof known->label);
    cr_assert_eq(!data->rows.value, plan.rows_of_ones == ROWS);
    const feature_table *features = data->features;
    cr_assert_eq(data->rows.column_count, features->count);
    bool *used = calloc(features->count, sizeof *used);
    int64_t wrong = 0;
    for (int64_t i = 0; i < known->start[ROWS]; i++) {
        wrong += features->index[data->rows.column[i]] != known->index[i] ||
                 value_at(data, i) != known->value[i];
        used[data->rows.column[i]] = true;
    }
    for (int64_t j = 0; j < features->count; j++)
        wrong += !used[j] || (j && features->index[j - 1] >= features->index[j]);
    free(used);
    cr_assert_eq(wrong, 0);
}

Test(reader, rows_come_back_whatever_the_threads_and_chunks) {
    static const recipe PLANS[] = {
        {0, 1, 40, 0},
        {1, 1, 40, ROWS},
        {2, 1, 40, ROWS / 2},
        {0, 7, 100000, 0},
        {0, 4099, 1 << 20, ROWS},    /* below 2^32 */
        {0, 1ULL << 44, 1 << 19, 1}, /* alike in their low bits */
        {INT64_MAX - 99, 1, 100, 0},
        {(1ULL << 32) - 99990, 1, 100000, ROWS - 1}, /* the first above 2^32 comes late */
    };
    static known_rows known;
    for (size_t i = 0; i < COUNT_OF(PLANS); i++) {
        random_stream random = random_open(1, i);
        FILE *file = fopen("rows", "w");
        for (int row = 0; row < ROWS; row++)
            write_row(file, &random, PLANS[i], &known, row);
        fclose(file);
        gzip_copy("rows", "rows.gz");
        for (int run = 0; run < 6; run++) {
            const int threads[] = {1, 2, 67};
            const int64_t waves[] = {50 + random_below(&random, 500), 0, 150000};
            passel_data *data =
                must_read(run < 3 ? "rows" : "rows.gz", threads[run % 3], waves[run % 3]);
            check_rows(data, &known, PLANS[i]);
            passel_data_free(data);
        }
    }
}

Test(reader, the_first_of_many_faults_is_reported) {
    static const char *const FAULTS[] = {"1 2:x\n", "3:1\n", "1 2:1 2:1\n"};
    random_stream random = random_open(2, 0);
    for (int trial = 0; trial < 12; trial++) {
        int64_t first = 1 + random_below(&random, 2000);
        FILE *file = fopen("rows", "w");
        for (int64_t line = 1; line < 3000; line++) {
            bool bad = line == first || (line > first && !random_below(&random, 20));
            fputs(bad ? PICK(&random, FAULTS) : line % 7 ? "1 1:1 2:0.5\n" : "\n", file);
        }
        fclose(file);
        gzip_copy("rows", "pack");
        const char *path = trial % 2 ? "rows" : "pack";
        passel_error error;
        cr_assert_null(try_read(path, 1 + trial, trial % 3 * 5000L, &error));
        cr_assert_eq(strtol(error.message + sizeof "rows", NULL, 10), first, "%s", error.message);
    }
}

Test(reader, a_line_longer_than_any_buffer) {
    enum { WIDTH = 600000 };
    FILE *file = fopen("rows", "w");
    fputs("1 1:1\n2", file);
    for (int index = 1; index <= WIDTH; index++)
        fprintf(file, " %d:1", index);
    fputs("\n3 2:1\n", file);
    fclose(file);
    gzip_copy("rows", "rows.gz");
    for (int run = 0; run < 2; run++) {
        passel_data *data = must_read(run ? "rows" : "rows.gz", 2, 1 << 20);
        cr_assert(data->rows.count == 3 && data->rows.start[2] == WIDTH + 1);
        cr_assert(data->rows.column[WIDTH] == WIDTH - 1 && data->rows.column[WIDTH + 1] == 1);
        passel_data_free(data);
    }
}

static bool c_library_reads(const char *word, batch_entry *entry) {
    char *colon = NULL, *end = NULL;
    errno = 0;
    entry->index = strtoll(word, &colon, 10);
    if (*word == '-' || colon == word || *colon != ':' || errno)
        return false;
    entry->value = strtod(colon + 1, &end);
    return end > colon + 1 && !*end && isfinite((float)entry->value);
}

static void check_token(const char *word, row_batch *batch) {
    char line[2 * TOKEN_BYTES + BUFFER_SLACK];
    memset(line, '7', sizeof line);
    int size = snprintf(line, sizeof line, "1 %s\n", word);
    line[size] = ':';
    parse_chunk((text_chunk){line, line + size}, batch);
    batch_entry expected = {0};
    bool valid = c_library_reads(word, &expected);
    bool agrees = valid == !*batch->cause;
    if (agrees && valid && expected.value != 0) {
        const batch_entry *entry = batch->entries.data;
        agrees = batch->entry_count == 1 && entry->index == expected.index &&
                 entry->value == expected.value;
    }
    if (!agrees)
        cr_assert_fail("'%s' was misread %s", word, batch->cause);
}

Test(reader, tokens_are_read_as_the_c_library_reads_them) {
    random_stream random = random_open(3, 0);
    row_batch batch = {0};
    for (int trial = 0; trial < 200000; trial++) {
        char value[TOKEN_BYTES], word[2 * TOKEN_BYTES];
        spell_value(&random, value);
        if (trial % 4 == 0) {
            /* Next to the midpoint of two floats, where rounding twice goes wrong. */
            float below = strtof(value, NULL);
            snprintf(value, sizeof value, "%.*f", 5 + (int)random_below(&random, 14),
                     ((double)below + nextafterf(below, INFINITY)) / 2);
        }
        int size = snprintf(word, sizeof word, "%" PRIu64 ":%s",
                            random_bits(&random) >> random_below(&random, 64), value);
        for (int64_t typos = random_below(&random, 4) - 1; typos > 0; typos--)
            word[random_below(&random, size)] = "0019..::-+e/;\x7f\xb1"[random_below(&random, 15)];
        check_token(word, &batch);
    }
    buffer_release(&batch.rows);
    buffer_release(&batch.entries);
}
