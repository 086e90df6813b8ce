/* A small dense lasso, solved exactly by an active-set method: the move z that minimises
 *     slope.z + z.matrix.z / 2 + penalty * |point + z|_1.
 * The Cholesky factor of the face, the entries of point + z that are not 0, is kept between calls,
 * so a run of like problems costs little more than a triangular solve each. */
#ifndef PASSEL_SOLVERS_DENSE_LASSO_H
#define PASSEL_SOLVERS_DENSE_LASSO_H

#include "base/arena.h"
#include "solvers/basis.h"

/* The matrix among a few entries may be too ill-conditioned to write down. It is then 0 there, and
 * stands for the products of their roots, which have two items for each such entry. */
typedef struct {
    int entry;
    double root[2 * MOST_BASIS_COLUMNS];
} heavy_entry;

typedef struct {
    int order;
    double *matrix; /* symmetric and positive definite; the caller's to fill, as are the next two */
    double *point, *slope;
    double *move;
    int heavy_count;
    heavy_entry heavy[MOST_BASIS_COLUMNS];

    int face_size;
    int32_t *face;  /* the entry in each place of the factor */
    int8_t *sign;   /* of each entry; 0 off the face */
    double *factor; /* by columns of `order`, in the lower triangle */
    double *gradient, *step, *spare;
} dense_lasso;

/* Check `memory->failed` afterwards. */
void dense_lasso_start(dense_lasso *lasso, int order, arena *memory);
/* Takes the face from `point`. Call it whenever the matrix has changed. */
void dense_lasso_factor(dense_lasso *lasso);
/* With `keep_face`, the entries on the face are taken to keep their signs whatever the move. */
void dense_lasso_solve(dense_lasso *lasso, double penalty, bool keep_face);
/* v.inverse(matrix).v, on the face. */
double dense_lasso_inverse_form(dense_lasso *lasso, const double *vector);

#endif
