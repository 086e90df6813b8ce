/* LIBSVM text against a plain parser, and compressed text against the same text unpacked. */
#include "base/numbers.h"
#include "fuzz.h"
#include "io/remainders.h"
#include "io/tokens.h"

#include <errno.h>
#include <float.h>

enum { MOST_UNPACKED_BYTES = 32 << 10 };

typedef struct {
    int64_t index;
    double value;
} feature;

typedef struct {
    double label;
    feature *features;
    int64_t count;
} plain_row;

static bool add_feature(char *word, plain_row *row) {
    char *value = word, *digits = strsep(&value, ":");
    feature found = {0};
    if (!value || !reference_number(value, &found.value))
        return false;
    if (!strcmp(digits, "qid"))
        return true;
    digits += *digits == '+';
    errno = 0;
    found.index = strtoll(digits, NULL, 10);
    if (!*digits || digits[strspn(digits, "0123456789")] || errno || !isfinite((float)found.value))
        return false;
    for (int64_t k = 0; k < row->count; k++)
        if (row->features[k].index == found.index)
            return false;
    row->features[row->count++] = found;
    return true;
}

static bool parse_row(char *line, plain_row *row) {
    char *rest = NULL, *word = strtok_r(line, " \t", &rest);
    bool valid = reference_number(word, &row->label) && fabs(row->label) <= FLT_MAX;
    for (row->count = 0; valid && (word = strtok_r(NULL, " \t", &rest));)
        valid = add_feature(word, row);
    return valid;
}

/* Unless every digit was asked for, a value in float32's range may be rounded to it. */
static void compare_row(const passel_data *data, int64_t i, const plain_row *expected, bool exact) {
    REQUIRE(i < data->rows.count && data->label[i] == expected->label);
    const sparse_row row = row_at(&data->rows, i);
    double *values = calloc(row.length + 1, sizeof *values);
    REQUIRE(values);
    data_exact_row(data, i, values);
    int64_t nonzeros = 0;
    for (int64_t e = 0; e < expected->count; e++) {
        const feature own = expected->features[e];
        int64_t k = 0;
        while (k < row.length && data->features->index[row.column[k]] != own.index)
            k++;
        bool may_round = !exact && fabs(own.value) >= FLT_MIN;
        REQUIRE(values[k] == own.value || (may_round && values[k] == (float)own.value));
        nonzeros += own.value != 0;
    }
    REQUIRE(nonzeros == row.length);
    free(values);
}

/* `data` is NULL if the text was refused. */
static void compare_text(blob text, const passel_data *data, bool exact) {
    plain_row row = {.features = calloc(text.size + 1, sizeof(feature))};
    REQUIRE(row.features);
    long number = 0, rows = 0;
    bool bad = false;
    for (char *line; !bad && (line = reference_line(&text, &bad)); number++) {
        line += strncmp(line, BYTE_ORDER_MARK, 3) ? 0 : 3;
        if (bad || !line[strspn(line, " \t")])
            continue;
        bad = !parse_row(line, &row);
        if (data && !bad)
            compare_row(data, rows, &row, exact);
        rows++;
    }
    if (data)
        REQUIRE(!bad && rows == data->rows.count);
    else
        REQUIRE(bad ? refused_line() == number : rows == 0);
    free(row.features);
}

/* Waves of a few bytes put the seams between chunks everywhere. */
static passel_data *read_in_waves(int64_t wave_bytes) {
    team workers;
    REQUIRE(!team_start(&workers, fuzz_wide_machine, &fuzz_error));
    passel_data *data = NULL;
    bool failed = refused(data_read(&workers, INPUT, wave_bytes, &data, &fuzz_error));
    team_stop(&workers);
    return failed ? NULL : data;
}

/* Straight from the text, or by way of a converted copy. */
static passel_data *read_every_digit(bool copied) {
    passel_files files = {(const char *[]){INPUT}, 1, .every_digit = true};
    passel_data *data = NULL;
    if (refused(passel_data_read_files(fuzz_machine, &files, &data, &fuzz_error)))
        return NULL;
    if (!copied)
        return data;
    passel_data_free(data);
    passel_shape shape;
    REQUIRE(!passel_convert(fuzz_machine, &files, "copy", &shape, &fuzz_error));
    files.paths = (const char *[]){"copy"};
    REQUIRE(!passel_data_read_files(fuzz_machine, &files, &data, &fuzz_error));
    return data;
}

static bool is_binary_copy(blob text) {
    return text.size > 0 && !memcmp(text.bytes, "\x89PASROW", min_of((int64_t)text.size, 7));
}

bool accepts_text(blob input) {
    if (is_binary_copy(input))
        return false;
    const bool exact = input.size % 4, copied = input.size % 4 == 1;
    passel_data *data =
        exact ? read_every_digit(copied) : read_in_waves(16 + (int64_t)input.size / 8);
    compare_text(input, data, exact);
    if (!data)
        return false;
    check_rows(data);
    if (!copied)
        train_briefly(data);
    passel_data_free(data);
    return true;
}

bool accepts_compressed(blob input) {
    static char bytes[MOST_UNPACKED_BYTES + 1];
    source packed;
    REQUIRE(!source_open(&packed, INPUT, &fuzz_error));
    blob text = {bytes, source_read(&packed, bytes, MOST_UNPACKED_BYTES)};
    source_close(&packed);
    bytes[text.size] = 0;
    if (!packed.format || packed.failure == ENOMEM || text.size == MOST_UNPACKED_BYTES ||
        is_binary_copy(text))
        return false;
    passel_data *data = read_in_waves(16 + (int64_t)input.size);
    if (packed.failure)
        REQUIRE(!data);
    else
        compare_text(text, data, false);
    passel_data_free(data);
    return data != NULL;
}
