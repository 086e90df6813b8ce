/* A file of row weights: one number a line. */
#include "io/decimal.h"
#include "io/line_reader.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    double *weights;
    int64_t count, room;
    bool any_positive;
} weight_list;

static passel_status read_weight(line_reader *reader, double *weight, passel_error *error) {
    token word = line_reader_word(reader);
    if (!decimal_to_double(word.begin, word.end, weight))
        return FAIL_ON_LINE(error, reader,
                            "'%s' is not a weight: a line holds one number, such as 2.5, and a "
                            "header or comment starts with #",
                            token_shown(word).text);
    token extra = line_reader_word(reader);
    if (!token_is_empty(extra))
        return FAIL_ON_LINE(error, reader, "'%s' follows the weight; a line holds one number",
                            token_shown(extra).text);
    if (!isfinite(*weight) || *weight < 0)
        return FAIL_ON_LINE(error, reader, "the weight %s is %s", token_shown(word).text,
                            isfinite(*weight) ? "negative" : "not finite");
    return PASSEL_OK;
}

static passel_status append_weight(line_reader *reader, weight_list *list, passel_error *error) {
    if (list->count == list->room) {
        list->room = 2 * list->room + 1024;
        double *grown = reallocarray(list->weights, (size_t)list->room, sizeof *grown);
        if (!grown)
            return FAIL_NO_MEMORY(error);
        list->weights = grown;
    }
    double weight = 0;
    passel_status status = read_weight(reader, &weight, error);
    list->weights[list->count++] = weight;
    list->any_positive |= weight > 0;
    return status;
}

static passel_status read_weights(line_reader *reader, weight_list *list, passel_error *error) {
    for (bool found = true; found;)
        if (line_reader_next(reader, &found, error) ||
            (found && append_weight(reader, list, error)))
            return error->status;
    if (!list->any_positive)
        return FAIL(error, PASSEL_BAD_DATA, "%s: %s", reader->input->name,
                    list->count ? "every weight is 0, so no row counts"
                                : "no weights; each line should hold one number");
    return PASSEL_OK;
}

passel_status passel_row_weights_read(const char *path, double **weights, int64_t *count,
                                      passel_error *error) {
    source input;
    passel_status status = source_open(&input, path, error);
    if (status)
        return status;
    line_reader reader = {.input = &input};
    weight_list list = {0};
    status = read_weights(&reader, &list, error);
    line_reader_release(&reader);
    source_close(&input);
    if (status) {
        free(list.weights);
        return status;
    }
    *weights = list.weights;
    *count = list.count;
    return PASSEL_OK;
}
