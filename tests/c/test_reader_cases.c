/* Every row of inputs/cases.tsv, and more faults that users' files have. */
#include "io_support.h"

#include "base/numbers.h"

#include <criterion/parameterized.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(cases, .init = enter_scratch, .fini = leave_scratch);

typedef struct {
    char file[64], expect[8], line[8];
} input_case;

static const struct {
    int threads;
    int64_t wave_bytes;
} SETTINGS[] = {{1, 0}, {3, 0}, {1, 300}};

static const char *const CAUSES[][2] = {
    {"binary-junk", "binary"},
    {"corrupt", "corrupt"},
    {"csv", "CSV"},
    {"decimal-comma", "decimal comma"},
    {"duplicate-index-apart", "duplicate index 8"},
    {"duplicate-index", "duplicate index 5"},
    {"empty", "empty"},
    {"float32-overflow", "overflows float32"},
    {"fractional-index", "fractional index"},
    {"header-row", "header row"},
    {"index-too-large", "too large"},
    {"inf-value", "infinite"},
    {"libffm", "libffm"},
    {"line-count", "not a number"},
    {"missing-colon", "missing colon"},
    {"missing-label", "missing label"},
    {"missing-value", "missing value"},
    {"multilabel", "multilabel"},
    {"nan-label", "label is nan"},
    {"nan-value", "value is nan"},
    {"negative-index", "negative index"},
    {"nul-bytes", "NUL"},
    {"truncated", "truncated"},
    {"utf16", "UTF-16"},
    {"vw", "Vowpal Wabbit"},
};

static void check_refusal(const char *path, int64_t line, const char *cause) {
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        passel_error error = {0};
        cr_assert_null(try_read(path, SETTINGS[i].threads, SETTINGS[i].wave_bytes, &error), "%s",
                       cause);
        cr_assert_eq(error.status, PASSEL_BAD_DATA, "%s", error.message);
        cr_assert(!strncmp(error.message, path, strlen(path)) &&
                  error.message[strlen(path)] == ':');
        char *rest = NULL;
        int64_t reported = strtoll(error.message + strlen(path) + 1, &rest, 10);
        cr_assert(line ? reported == line : reported > 0, "%s", error.message);
        cr_assert(strstr(rest, cause), "'%s' lacks '%s'", error.message, cause);
    }
}

static void check_bad(const char *path, const input_case *row) {
    size_t i = 0;
    while (i < COUNT_OF(CAUSES) && !strstr(row->file, CAUSES[i][0]))
        i++;
    cr_assert_lt(i, COUNT_OF(CAUSES), "no cause is listed for %s", row->file);
    check_refusal(path, strtoll(row->line, NULL, 10), CAUSES[i][1]);
}

/* Against strtod and its kin, on a file with one plain row on each line. */
static void check_plain(const passel_data *data, const char *path) {
    char *text = get_bytes(path, NULL), *at = text;
    double first_label = strtod(text, NULL);
    for (int64_t row = 0; row < data->rows.count; row++, at++) {
        double label = strtod(at, &at);
        cr_assert_eq(data->label[row] > data->label[0], label > first_label);
        cr_assert_eq(data->label[row] < data->label[0], label < first_label);
        for (int64_t entry = data->rows.start[row]; entry < data->rows.start[row + 1]; entry++) {
            int64_t index = strtoll(at, &at, 10);
            float value = strtof(at + 1, &at);
            if (data->features->index[data->rows.column[entry]] != index ||
                value_at(data, entry) != value)
                cr_assert_fail("row %ld differs at index %ld", row, index);
        }
        at += strspn(at, " ");
        if (*at == '#' || *at == 'q') /* a comment or a query id */
            at += strcspn(at, "\n");
        cr_assert_eq(*at, '\n', "%s, row %ld", path, row);
    }
    cr_assert_eq(*at, 0);
    free(text);
}

ParameterizedTestParameters(cases, table) {
    static input_case rows[256];
    size_t count = 0;
    FILE *table = fopen(INPUTS "cases.tsv", "r");
    if (!table)
        abort();
    for (char line[512]; count < COUNT_OF(rows) && fgets(line, sizeof line, table);) {
        input_case *row = &rows[count];
        if (sscanf(line, "%63s %7s %7s", row->file, row->expect, row->line) != 3)
            abort();
        count += strcmp(row->file, "file") != 0;
    }
    fclose(table);
    return cr_make_param_array(input_case, rows, count);
}

ParameterizedTest(input_case *row, cases, table) {
    char path[4096];
    snprintf(path, sizeof path, INPUTS "%s", row->file);
    /* A single class is for training to refuse. */
    if (!strcmp(row->expect, "bad") && !strstr(row->file, "single-class")) {
        check_bad(path, row);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++) {
        passel_data *data = must_read(path, SETTINGS[i].threads, SETTINGS[i].wave_bytes);
        bool same = !strcmp(row->expect, "same");
        check_plain(data, same ? INPUTS "clean.svm" : path);
        cr_assert(!same || data->features->count == 12);
        passel_data_free(data);
    }
}

Test(cases, more_faults) {
    static const char *const FAULTS[][2] = {
        {"1 1:1\r-1 2:1\r", "carriage return"},
        {"# title\r-1 2:1\r", "carriage return"},
        {"1 5:0 5:1", "duplicate index 5"},
        {"1 0.5 0.25 3", "dense table"},
        {"1;0,5;2", "CSV"},
        {"1,1:0.5,2:1", "CSV"},
        {"1 1:0.5, 2:1", "CSV"},
        {"\"y\",\"x\"", "CSV"},
        {"spam 1:1", "label is not a number"},
        {"1e999 1:1", "label is infinite"},
        {"-1e300 1:1", "label is too large"},
        {"1 age:3", "index is not a number"},
        {"1 :3", "missing index"},
        {"1 1e3:3", "plain digits"},
        {"1 99999999999999999999999:1", "too large"},
        {"1 1:+-3", "not a number"},
        {"1 1:0x10", "not a number"},
        {"1 1:1e999", "overflows"},
        {"1 qid:x 1:1", "query id"},
        {"1 1:\u22123", "\\xe2\\x88\\x92"},
        {"1 1:3\u00a02:1", "outside ASCII"},
        {"1 1:\033[2J", "control character"},
        {"PK\3\4", "zip"},
        {MODEL_MAGIC, "Passel model"},
    };
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
        char text[128];
        snprintf(text, sizeof text, "1 1:1\n%s\n1 nan\n", FAULTS[i][0]);
        put_text("rows", text);
        check_refusal("rows", 2, FAULTS[i][1]);
    }
    put_text("rows", "# only\n\n");
    check_refusal("rows", 2, "no rows");
}

Test(cases, endless_binary_is_refused) {
    check_refusal("/dev/zero", 1, "NUL");
}

Test(cases, unreadable_paths) {
    passel_error error;
    cr_assert_null(try_read("absent", 1, 0, &error));
    cr_assert_str_eq(error.message, "cannot read absent: No such file or directory");
    cr_assert_null(try_read(".", 1, 0, &error));
    cr_assert_str_eq(error.message, "cannot read .: Is a directory");
    cr_assert_eq(error.status, PASSEL_IO_FAILED);
}

Test(cases, every_cut_of_a_compressed_file_is_refused) {
    static const char *const FILES[] = {INPUTS "same-gzip.svm.gz", INPUTS "same-bzip2.svm.bz2",
                                        INPUTS "same-xz.svm.xz", INPUTS "same-zstd.svm.zst"};
    crew helpers;
    crew_start(&helpers, 1);
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        size_t size = 0;
        char *bytes = get_bytes(FILES[i], &size);
        for (size_t kept = 6; kept < size; kept += kept + 20 < size ? 7 : 1) {
            put_bytes("cut", bytes, kept);
            passel_error error;
            passel_data *data = NULL;
            cr_assert_eq(data_read(&helpers.workers, "cut", 0, &data, &error), PASSEL_BAD_DATA);
            cr_assert(strstr(error.message, "truncated"), "%s", error.message);
        }
        free(bytes);
    }
    crew_stop(&helpers);
}

Test(cases, rows_without_features) {
    put_text("rows", "1\n-0 3:0 4:1e-400\n");
    passel_data *data = must_read("rows", 2, 0);
    passel_shape shape = passel_data_shape(data);
    cr_assert(shape.rows == 2 && shape.features == 0 && shape.nonzeros == 0);
    cr_assert_arr_eq(data->label, ((double[]){1, 0}), 2 * sizeof(double));
    cr_assert(data->rows.column && !data->rows.value);
    passel_data_free(data);
}
