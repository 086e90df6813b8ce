/* A caller's matrix on its way to becoming rows. Each step replaces it by a tidier one. */
#ifndef PASSEL_API_MATRIX_H
#define PASSEL_API_MATRIX_H

#include "base/error.h"
#include "io/buffer.h"
#include "numa/team.h"

#include <float.h>
#include <math.h>

/* Compilers hoist these tests of the type out of a loop, if the array is a local copy. */
static inline int64_t array_index(passel_array array, int64_t k) {
    return array.type == PASSEL_INT32 ? ((const int32_t *)array.items)[k]
                                      : ((const int64_t *)array.items)[k];
}

static inline double array_value(passel_array array, int64_t k) {
    return array.type == PASSEL_FLOAT32 ? ((const float *)array.items)[k]
                                        : ((const double *)array.items)[k];
}

/* A value below float32's range must not become a zero, which would be dropped. */
static inline float narrowed(double value) {
    return (float)(value != 0 && fabs(value) < FLT_TRUE_MIN ? FLT_TRUE_MIN : value);
}

static inline int64_t array_item_bytes(passel_type type) {
    return type == PASSEL_INT32 || type == PASSEL_FLOAT32 ? 4 : 8;
}

static inline bool matrix_is_dense(const passel_matrix *matrix) {
    return matrix->format == PASSEL_ROW_MAJOR || matrix->format == PASSEL_COLUMN_MAJOR;
}

/* Checks all but the entries: the shape, the types, the lengths and the starts. */
passel_status matrix_check(const passel_matrix *matrix, passel_error *error);
/* How many values a checked matrix stores. */
int64_t matrix_entries(const passel_matrix *matrix);
passel_status matrix_refuse_index(const passel_matrix *matrix, passel_error *error);

typedef struct {
    passel_matrix view;
    buffer outer, inner, values; /* behind the arrays of `view` that are not the caller's */
} held_matrix;

/* Points `array` at new zeroed items, which `memory` holds. NULL without memory. */
void *matrix_allocate(buffer *memory, passel_array *array, passel_type type, int64_t count);
/* Replaces integer values by a float64 copy. False without memory. */
bool matrix_make_real(held_matrix *matrix);
void matrix_release(held_matrix *matrix);

/* A step makes `next`, a CSR matrix of 64-bit starts and 32-bit columns, which the caller releases
 * even after a failure. */
typedef passel_status matrix_step(const team *workers, const passel_matrix *matrix,
                                  held_matrix *next, passel_error *error);

/* From a dense matrix: float32 values without the zeros. */
matrix_step matrix_compress;
/* From CSC or COO: each row's entries in their stored order and precision. */
matrix_step matrix_transpose;
/* From CSR: sorted rows of finite, nonzero float32 values. Repeated entries are added up. */
matrix_step matrix_tidy;

#endif
