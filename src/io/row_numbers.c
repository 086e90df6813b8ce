/* Files with one number for each row of the data: weights and folds. */
#include "io/decimal.h"
#include "io/line_reader.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *noun;
    const char *(*fault)(double number); /* NULL, or what is wrong with a finite number */
    double *numbers;
    int64_t count, room;
} number_list;

static passel_status read_number(line_reader *reader, const number_list *list, double *number,
                                 passel_error *error) {
    token word = line_reader_word(reader);
    if (!decimal_to_double(word.begin, word.end, number))
        return FAIL_ON_LINE(error, reader,
                            "'%s' is not a %s: a line holds one number, and a header or comment "
                            "starts with #",
                            token_shown(word).text, list->noun);
    token extra = line_reader_word(reader);
    if (!token_is_empty(extra))
        return FAIL_ON_LINE(error, reader, "'%s' follows the %s; a line holds one number",
                            token_shown(extra).text, list->noun);
    const char *fault = isfinite(*number) ? list->fault(*number) : "not finite";
    return fault ? FAIL_ON_LINE(error, reader, "the %s %s is %s", list->noun,
                                token_shown(word).text, fault)
                 : PASSEL_OK;
}

static passel_status append_number(line_reader *reader, number_list *list, passel_error *error) {
    if (list->count == list->room) {
        list->room = 2 * list->room + 1024;
        double *grown = reallocarray(list->numbers, (size_t)list->room, sizeof *grown);
        if (!grown)
            return FAIL_NO_MEMORY(error);
        list->numbers = grown;
    }
    return read_number(reader, list, &list->numbers[list->count++], error);
}

/* The caller frees the numbers, even after a failure. */
static passel_status read_numbers(const char *path, number_list *list, passel_error *error) {
    source input;
    passel_status status = source_open(&input, path, error);
    if (status)
        return status;
    line_reader reader = {.input = &input};
    for (bool found = true; found && !status;) {
        status = line_reader_next(&reader, &found, error);
        if (found && !status)
            status = append_number(&reader, list, error);
    }
    line_reader_release(&reader);
    source_close(&input);
    if (!status && list->count == 0)
        return FAIL(error, PASSEL_BAD_DATA, "%s: no %ss; each line should hold one number",
                    source_name(path), list->noun);
    return status;
}

static const char *weight_fault(double weight) {
    if (weight < 0)
        return "negative";
    return weight > PASSEL_MAX_WEIGHT || (weight > 0 && weight < PASSEL_MIN_WEIGHT)
               ? "out of range: a weight is 0, or from 1e-100 to 1e20"
               : NULL;
}

static passel_status check_any_weight(const number_list *list, const char *path,
                                      passel_error *error) {
    for (int64_t i = 0; i < list->count; i++)
        if (list->numbers[i] > 0)
            return PASSEL_OK;
    return FAIL(error, PASSEL_BAD_DATA, "%s: every weight is 0, so no row counts",
                source_name(path));
}

passel_status passel_row_weights_read(const char *path, double **weights, int64_t *count,
                                      passel_error *error) {
    number_list list = {"weight", weight_fault};
    if (read_numbers(path, &list, error) || check_any_weight(&list, path, error)) {
        free(list.numbers);
        return error->status;
    }
    *weights = list.numbers;
    *count = list.count;
    return PASSEL_OK;
}

static const char *fold_fault(double fold) {
    _Static_assert(PASSEL_MAX_FOLDS == 1024, "the message states it");
    return fold >= -1 && fold <= PASSEL_MAX_FOLDS && fold == floor(fold)
               ? NULL
               : "not a whole number from 0 to 1024, nor -1 for a row that always trains";
}

passel_status passel_folds_read(const char *path, int32_t **folds, int64_t *count,
                                passel_error *error) {
    number_list list = {"fold", fold_fault};
    passel_status status = read_numbers(path, &list, error);
    *folds = status ? NULL : calloc((size_t)list.count, sizeof **folds);
    for (int64_t i = 0; *folds && i < list.count; i++)
        (*folds)[i] = (int32_t)list.numbers[i];
    *count = list.count;
    free(list.numbers);
    return status || *folds ? status : FAIL_NO_MEMORY(error);
}
