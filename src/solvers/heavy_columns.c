#include "solvers/heavy_columns.h"

double heavy_columns_solve(const heavy_columns *heavy, const double *in, double *out) {
    const column_basis *basis = &heavy->basis;
    double own[MOST_BASIS_COLUMNS] = {0}, product = 0;
    for (int k = 0; k < basis->count; k++)
        own[k] = in[basis->feature[k]];
    basis_gradient_to_own(basis, own);
    for (int k = 0; k < basis->count; k++) {
        product += own[k] * own[k] / heavy->curvature[k];
        own[k] /= heavy->curvature[k];
    }
    basis_weights_to_plain(basis, own);
    for (int k = 0; out && k < basis->count; k++)
        out[basis->feature[k]] = own[k];
    return product;
}

void heavy_columns_swap(const heavy_columns *heavy, double *vector, double *held) {
    for (int k = 0; k < heavy->basis.count; k++) {
        double entry = vector[heavy->basis.feature[k]];
        vector[heavy->basis.feature[k]] = held[k];
        held[k] = entry;
    }
}
