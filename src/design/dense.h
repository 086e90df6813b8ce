/* Square matrices of order m, stored by columns. */
#ifndef PASSEL_DESIGN_DENSE_H
#define PASSEL_DESIGN_DENSE_H

#include "base/arena.h"

/* Keeps OpenBLAS on the calling thread until dense_end, which takes the result. Threads only slow
 * matrices this small, and their number would change the order of sums and so a design's bytes. */
int dense_begin(void);
void dense_end(int threads);

static inline double *dense_take(arena *owner, int m, int count) {
    return arena_take(owner, (int64_t)count * m * m, sizeof(double));
}

/* One of several consecutive matrices. */
static inline double *dense_at(int m, double *matrices, int position) {
    return matrices + (int64_t)position * m * m;
}

/* a = diagonal * I + everywhere * 1 1'. */
void dense_fill(int m, double *a, double diagonal, double everywhere);
void dense_copy(int m, double *to, const double *from);
void dense_scale(int m, double *a, double factor);
/* a += factor * b. */
void dense_add(int m, double *a, double factor, const double *b);
void dense_add_identity(int m, double *a, double factor);
void dense_multiply(int m, double *product, const double *a, const double *b);
void dense_symmetrise(int m, double *a);
/* a = (I - J) a (I - J) for symmetric a, which removes the all-ones direction. */
void dense_centre(int m, double *a);
double dense_trace(int m, const double *a);
double dense_dot(int m, const double *a, const double *b);

/* Replaces the lower triangle by its Cholesky factor. False unless `a` is positive definite. */
bool dense_factor(int m, double *a);

typedef struct {
    double second, largest; /* the second smallest and the largest eigenvalue */
} spectrum;

/* Overwrites the symmetric `a`. NaN if it is not finite. */
spectrum dense_spectrum(int m, double *a);

#endif
