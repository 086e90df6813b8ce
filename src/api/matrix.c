#include "api/matrix.h"

#include "base/limits.h"

static bool holds_indices(passel_array array, int64_t count) {
    return (array.type == PASSEL_INT32 || array.type == PASSEL_INT64) && array.count >= count;
}

static bool starts_ascend(passel_array starts, int64_t count) {
    bool ascend = array_index(starts, 0) == 0;
    for (int64_t i = 0; i < count; i++)
        ascend &= array_index(starts, i) <= array_index(starts, i + 1);
    return ascend;
}

static int64_t outer_count(const passel_matrix *matrix) {
    return matrix->format == PASSEL_CSR ? matrix->rows : matrix->columns;
}

int64_t matrix_entries(const passel_matrix *matrix) {
    if (matrix_is_dense(matrix) || matrix->format == PASSEL_COO)
        return matrix->values.count;
    return array_index(matrix->outer, outer_count(matrix));
}

static const char *find_fault(const passel_matrix *matrix) {
    const passel_array values = matrix->values;
    int64_t cells = 0;
    if (matrix->rows < 0 || matrix->rows > MAX_ROWS || matrix->columns < 0 || values.count < 0)
        return "has an impossible size";
    if (matrix->columns > PASSEL_MAX_COLUMNS)
        return "has more than 2^31 - 2 columns";
    if ((unsigned)values.type > PASSEL_FLOAT64)
        return "needs int32, int64, float32 or float64 values";
    if (matrix_is_dense(matrix))
        return __builtin_mul_overflow(matrix->rows, matrix->columns, &cells) ||
                       cells != values.count
                   ? "needs one value for each row and column"
                   : NULL;
    if (matrix->format == PASSEL_COO) {
        if (!holds_indices(matrix->outer, values.count))
            return "needs an integer row for each value";
    } else if (matrix->format != PASSEL_CSR && matrix->format != PASSEL_CSC) {
        return "has an unknown format";
    } else if (!holds_indices(matrix->outer, outer_count(matrix) + 1) ||
               !starts_ascend(matrix->outer, outer_count(matrix))) {
        return "needs integer starts that ascend from 0, and one more for the end";
    }
    int64_t entries = matrix_entries(matrix);
    return holds_indices(matrix->inner, entries) && values.count >= entries
               ? NULL
               : "needs an integer index and a value for each entry";
}

passel_status matrix_check(const passel_matrix *matrix, passel_error *error) {
    const char *fault = find_fault(matrix);
    return fault ? FAIL(error, PASSEL_BAD_DATA, "the matrix %s", fault) : PASSEL_OK;
}

passel_status matrix_refuse_index(const passel_matrix *matrix, passel_error *error) {
    return FAIL(error, PASSEL_BAD_DATA,
                "the matrix has an index outside its %lld rows and %lld columns",
                (long long)matrix->rows, (long long)matrix->columns);
}

void *matrix_allocate(buffer *memory, passel_array *array, passel_type type, int64_t count) {
    *memory = (buffer){.huge_pages = true};
    if (count > INT64_MAX / 16 || !buffer_reserve(memory, count * array_item_bytes(type)))
        return NULL;
    *array = (passel_array){memory->data, type, count};
    return memory->data;
}

bool matrix_make_real(held_matrix *matrix) {
    const passel_array whole = matrix->view.values;
    if (whole.type == PASSEL_FLOAT32 || whole.type == PASSEL_FLOAT64)
        return true;
    double *real =
        matrix_allocate(&matrix->values, &matrix->view.values, PASSEL_FLOAT64, whole.count);
    for (int64_t k = 0; real && k < whole.count; k++)
        real[k] = (double)array_index(whole, k);
    return real;
}

void matrix_release(held_matrix *matrix) {
    buffer_release(&matrix->outer);
    buffer_release(&matrix->inner);
    buffer_release(&matrix->values);
}
