/* A candidate's Laplacian L = sum of weight * b b' over its links, where b = e_u - e_v. */
#ifndef PASSEL_DESIGN_LAPLACIAN_H
#define PASSEL_DESIGN_LAPLACIAN_H

#include "design/dense.h"
#include "design/mixing.h"

/* a += weight * b b'. */
static inline void link_add(int m, double *a, int u, int v, double weight) {
    a[u * m + u] += weight;
    a[v * m + v] += weight;
    a[u * m + v] -= weight;
    a[v * m + u] -= weight;
}

/* b' a b. */
static inline double link_form(int m, const double *a, int u, int v) {
    return (a[u * m + u] + a[v * m + v]) - (a[u * m + v] + a[v * m + u]);
}

/* product += weight * a b b', which changes two columns. */
static inline void link_add_product(int m, double *restrict product, const double *restrict a,
                                    int u, int v, double weight) {
    double *restrict to_u = product + (int64_t)u * m;
    double *restrict to_v = product + (int64_t)v * m;
    for (int i = 0; i < m; i++) {
        double flow = weight * (a[u * m + i] - a[v * m + i]);
        to_u[i] += flow;
        to_v[i] -= flow;
    }
}

/* a += factor * L. */
void laplacian_add(int m, double *a, double factor, const mixing_candidate *candidate);
/* a += factor * L L. `work` is one matrix. */
void laplacian_add_square(int m, double *a, double factor, const mixing_candidate *candidate,
                          double *work);
spectrum laplacian_spectrum(int m, const mixing_candidate *candidate, double *work);

/* A symmetric matrix by the nonzeros of one triangle. */
typedef struct {
    int count;
    uint16_t *place; /* i * m + j, with j <= i */
    double *value;   /* halved on the diagonal: the matrix is these entries plus their transpose */
} sparse_symmetric;

/* False without memory. */
bool sparse_from_dense(arena *owner, int m, const double *a, sparse_symmetric *sparse);
/* The inner product with a symmetric `a`. */
double sparse_dot(const sparse_symmetric *sparse, const double *a);
/* Adds to one triangle so that dense_symmetrise completes a += factor * sparse. */
void sparse_add_half(const sparse_symmetric *sparse, double *a, double factor);

#endif
