/* Files of row weights, of folds and of paths. */
#include "fuzz.h"
#include "io/file_list.h"
#include "io/tokens.h"

#include <math.h>

/* Their count, or 0 after a line that is not one number. */
static int64_t parse_numbers(blob text, double *numbers) {
    int64_t count = 0;
    bool bad = false;
    for (char *line, *start = text.bytes; (line = reference_line(&text, &bad));) {
        line += line == start && !strncmp(line, BYTE_ORDER_MARK, 3) ? 3 : 0;
        char *rest = NULL, *word = strtok_r(line, " \t", &rest);
        if (bad ||
            (word && (!reference_number(word, &numbers[count++]) || strtok_r(NULL, " \t", &rest))))
            return 0;
    }
    return count;
}

static bool compare_weights(const double *numbers, int64_t expected) {
    bool valid = true, any = false;
    for (int64_t i = 0; i < expected; i++) {
        valid &= numbers[i] == 0 || (numbers[i] >= 1e-100 && numbers[i] <= 1e20);
        any |= numbers[i] > 0;
    }
    double *weights = NULL;
    int64_t count = 0;
    bool accepted = !refused(passel_row_weights_read(INPUT, &weights, &count, &fuzz_error));
    REQUIRE(accepted == (valid && any));
    REQUIRE(!accepted || (count == expected && !memcmp(weights, numbers, count * sizeof *weights)));
    free(weights);
    return accepted;
}

static bool compare_folds(const double *numbers, int64_t expected) {
    bool valid = expected > 0;
    for (int64_t i = 0; i < expected; i++)
        valid &= numbers[i] >= -1 && numbers[i] <= 1024 && numbers[i] == round(numbers[i]);
    int32_t *folds = NULL;
    int64_t count = 0;
    bool accepted = !refused(passel_folds_read(INPUT, &folds, &count, &fuzz_error));
    REQUIRE(accepted == valid && (!accepted || count == expected));
    for (int64_t i = 0; accepted && i < count; i++)
        REQUIRE(folds[i] == numbers[i]);
    free(folds);
    return accepted;
}

bool accepts_numbers(blob input) {
    double *numbers = calloc(input.size + 1, sizeof *numbers);
    REQUIRE(numbers);
    int64_t count = parse_numbers(input, numbers);
    bool as_weights = compare_weights(numbers, count), as_folds = compare_folds(numbers, count);
    free(numbers);
    return as_weights || as_folds;
}

/* The files are named, and never opened. */
bool accepts_list(blob input) {
    file_list list = {0};
    bool accepted = !refused(file_list_read(INPUT, &list, &fuzz_error));
    const listed_file *files = list.entries.data;
    for (int64_t k = 0; accepted && k < list.count; k++) {
        const char *path = files[k].path;
        REQUIRE(*path && !strpbrk(path, "\r\n") && !is_blank(*path) && strcmp(path, "-") != 0);
        REQUIRE(strstr(input.bytes, path) || !strcmp(path, "./-"));
        REQUIRE(files[k].line > (k ? files[k - 1].line : 0));
    }
    file_list_release(&list);
    return accepted;
}
