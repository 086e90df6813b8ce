#include "design/laplacian.h"

#include <assert.h>

static_assert(PASSEL_MAX_DESIGN_NODES * PASSEL_MAX_DESIGN_NODES - 1 <= UINT16_MAX,
              "a place in a sparse matrix has 16 bits");

void laplacian_add(int m, double *a, double factor, const mixing_candidate *candidate) {
    for (int e = 0; e < candidate->link_count; e++) {
        const mixing_link *link = &candidate->links[e];
        link_add(m, a, link->u, link->v, factor * link->weight);
    }
}

void laplacian_add_square(int m, double *a, double factor, const mixing_candidate *candidate,
                          double *work) {
    dense_fill(m, work, 0, 0);
    laplacian_add(m, work, 1, candidate);
    for (int e = 0; e < candidate->link_count; e++) {
        const mixing_link *link = &candidate->links[e];
        link_add_product(m, a, work, link->u, link->v, factor * link->weight);
    }
}

spectrum laplacian_spectrum(int m, const mixing_candidate *candidate, double *work) {
    dense_fill(m, work, 0, 0);
    laplacian_add(m, work, 1, candidate);
    return dense_spectrum(m, work);
}

bool sparse_from_dense(arena *owner, int m, const double *a, sparse_symmetric *sparse) {
    int count = 0;
    for (int i = 0; i < m; i++)
        for (int j = 0; j <= i; j++)
            count += a[i * m + j] != 0;
    *sparse = (sparse_symmetric){.place = ARENA_ARRAY(owner, uint16_t, count),
                                 .value = ARENA_ARRAY(owner, double, count)};
    if (!sparse->place || !sparse->value)
        return false;
    for (int i = 0; i < m; i++) {
        for (int j = 0; j <= i; j++) {
            if (a[i * m + j] == 0)
                continue;
            sparse->place[sparse->count] = (uint16_t)(i * m + j);
            sparse->value[sparse->count++] = a[i * m + j] * (i == j ? 0.5 : 1);
        }
    }
    return true;
}

double sparse_dot(const sparse_symmetric *sparse, const double *a) {
    double even = 0;
    double odd = 0;
    int k = 0;
    for (; k + 1 < sparse->count; k += 2) {
        even += sparse->value[k] * a[sparse->place[k]];
        odd += sparse->value[k + 1] * a[sparse->place[k + 1]];
    }
    if (k < sparse->count)
        even += sparse->value[k] * a[sparse->place[k]];
    return 2 * (even + odd);
}

void sparse_add_half(const sparse_symmetric *sparse, double *a, double factor) {
    for (int k = 0; k < sparse->count; k++)
        a[sparse->place[k]] += 2 * factor * sparse->value[k];
}
