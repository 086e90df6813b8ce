/* Huge columns that differ only in their last digits, such as start and end times, have a Gram
 * matrix that float64 cannot hold. So a block's heaviest columns x are replaced by z, with x = U'z:
 * each less what the earlier ones explain of it. U has a unit diagonal. Weights v on z are U w. */
#ifndef PASSEL_SOLVERS_BASIS_H
#define PASSEL_SOLVERS_BASIS_H

#include "base/ledger.h"
#include "base/rows.h"

#include <stdbool.h>

enum { MOST_BASIS_COLUMNS = 24 };

typedef double basis_matrix[MOST_BASIS_COLUMNS][MOST_BASIS_COLUMNS];

typedef struct {
    int count; /* 0 if the columns will do as they are */
    int first; /* 1 if the intercept's column of ones leads, or else 0 */
    uint32_t feature[MOST_BASIS_COLUMNS];
    int place[MOST_BASIS_COLUMNS]; /* in the block */
    basis_matrix upper;
} column_basis;

/* The lower triangle of a symmetric matrix, by columns. */
typedef struct {
    double *entries;
    int order;
} block_matrix;

/* Starts on the heaviest columns of a Gram matrix, as they are. `slot` is as in gram_request. */
void basis_choose(column_basis *basis, block_matrix gram, const int32_t *slot, int64_t features,
                  bool intercept);
/* Given the Gram matrix in this basis, finds a better one. False if none is needed. */
bool basis_improve(column_basis *basis, block_matrix gram);
/* Given the Gram matrix in this basis, goes on to the one in which it is `diagonal`. The places are
 * then 0, 1 and so on. */
void basis_diagonalise(column_basis *basis, block_matrix gram, double *diagonal);
/* Writes row i's z, times `scale`, to their places. */
void basis_write_row(const column_basis *basis, const sparse_rows *rows, int64_t i, double scale,
                     double *by_place);

/* The features' places are below `order`, and the intercept's below `ones_order`. */
void basis_keep(column_basis *basis, int64_t order, int64_t ones_order, ledger *notes);

void basis_gradient_to_own(const column_basis *basis, double *by_place);
void basis_weights_to_plain(const column_basis *basis, double *by_place);
/* Adds `factor` times what the squares of the weights have more in this basis than a unit diagonal.
 */
void basis_add_ridge(const column_basis *basis, block_matrix matrix, double factor);

/* For a block without the intercept, filled on both sides. Takes the entries between the basis's
 * columns and the others to the plain basis. Those among its own would not survive that: they are
 * the products of the columns root[first], root[first + 1] and so on. */
void basis_block_to_plain(const column_basis *basis, block_matrix block, basis_matrix root);

#endif
