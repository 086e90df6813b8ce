#include "design/dense.h"

#include "base/blas.h"
#include "passel.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <omp.h>
#include <string.h>

/* OpenBLAS asks OpenMP at each call, and the setting belongs to the calling thread alone. */
int dense_begin(void) {
    int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    return threads;
}

void dense_end(int threads) {
    omp_set_num_threads(threads);
}

void dense_fill(int m, double *a, double diagonal, double everywhere) {
    for (int i = 0; i < m * m; i++)
        a[i] = everywhere;
    dense_add_identity(m, a, diagonal);
}

void dense_copy(int m, double *to, const double *from) {
    memcpy(to, from, sizeof *to * m * m);
}

void dense_scale(int m, double *a, double factor) {
    cblas_dscal(m * m, factor, a, 1);
}

void dense_add(int m, double *a, double factor, const double *b) {
    cblas_daxpy(m * m, factor, b, 1, a, 1);
}

void dense_add_identity(int m, double *a, double factor) {
    for (int i = 0; i < m; i++)
        a[i * m + i] += factor;
}

void dense_multiply(int m, double *product, const double *a, const double *b) {
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, m, m, 1, a, m, b, m, 0, product, m);
}

void dense_symmetrise(int m, double *a) {
    for (int i = 0; i < m; i++)
        for (int j = 0; j < i; j++)
            a[i * m + j] = a[j * m + i] = (a[i * m + j] + a[j * m + i]) / 2;
}

void dense_centre(int m, double *a) {
    double means[PASSEL_MAX_DESIGN_NODES] = {0};
    double mean = 0;
    for (int i = 0; i < m; i++) {
        for (int j = 0; j < m; j++)
            means[i] += a[i * m + j];
        means[i] /= m;
        mean += means[i] / m;
    }
    for (int i = 0; i < m; i++)
        for (int j = 0; j < m; j++)
            a[i * m + j] += mean - (means[i] + means[j]);
}

double dense_trace(int m, const double *a) {
    double sum = 0;
    for (int i = 0; i < m; i++)
        sum += a[i * m + i];
    return sum;
}

double dense_dot(int m, const double *a, const double *b) {
    return cblas_ddot(m * m, a, 1, b, 1);
}

bool dense_factor(int m, double *a) {
    return blas_factor(m, a, m);
}

spectrum dense_spectrum(int m, double *a) {
    double values[PASSEL_MAX_DESIGN_NODES];
    double work[3 * PASSEL_MAX_DESIGN_NODES];
    if (!isfinite(dense_dot(m, a, a)) ||
        LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'N', 'L', m, a, m, values, work, 3 * m) != 0)
        return (spectrum){NAN, NAN};
    return (spectrum){values[m > 1], values[m - 1]};
}
