/* Dense symmetric matrices, held by columns in their lower triangle, that workers share in strips
 * of columns. */
#ifndef PASSEL_SOLVERS_TRIANGLE_H
#define PASSEL_SOLVERS_TRIANGLE_H

#include "base/numbers.h"
#include "numa/team.h"

typedef struct {
    double *entries;
    int order, stride;
} triangle;

/* One of `strips` runs of columns with equal areas. */
span triangle_strip(int order, int64_t strip, int64_t strips);
/* Adds scale * panel * panel' within a strip. The panel is `width` columns of the matrix's order,
 * as far apart as the matrix's own. */
void triangle_add_panel(triangle matrix, span strip, double scale, const double *panel, int width);
/* Replaces the matrix by its Cholesky factor. False if it is not positive definite. */
bool triangle_factor(const team *workers, triangle matrix);

#endif
