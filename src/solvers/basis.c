#include "solvers/basis.h"

#include "base/search.h"
#include "solvers/remainder_loops.h"

#include <math.h>
#include <string.h>

/* Shares of a column's own diagonal entry that remain once the earlier columns are taken out. */
#define HEALTHY_PIVOT 1e-7
#define LEAST_PIVOT 1e-14
/* A column takes part if its diagonal entry is within this of the heaviest one's, or this far above
 * the lightest one's. */
#define HEAVINESS_RANGE 1e8

static double *entry_at(block_matrix matrix, int64_t a, int64_t b) {
    return matrix.entries + (a < b ? a * matrix.order + b : b * matrix.order + a);
}

static double heaviness(const column_basis *basis, block_matrix gram, int k) {
    return *entry_at(gram, basis->place[k], basis->place[k]);
}

static void drop_light_columns(column_basis *basis, block_matrix gram) {
    if (basis->count == basis->first)
        return;
    const double heaviest = heaviness(basis, gram, basis->first);
    const double lightest = heaviness(basis, gram, basis->count - 1);
    const double least = fmin(heaviest / HEAVINESS_RANGE, lightest * HEAVINESS_RANGE);
    while (basis->count > basis->first && heaviness(basis, gram, basis->count - 1) <= least)
        basis->count--;
}

void basis_choose(column_basis *basis, block_matrix gram, const int32_t *slot, int64_t features,
                  bool intercept) {
    *basis = (column_basis){intercept, intercept, {(uint32_t)features}, {slot[features]}};
    for (int64_t j = 0; j < features; j++) {
        if (slot[j] < 0)
            continue;
        int k = basis->count;
        for (;
             k > basis->first && heaviness(basis, gram, k - 1) < *entry_at(gram, slot[j], slot[j]);)
            k--;
        if (k == MOST_BASIS_COLUMNS)
            continue;
        basis->count += basis->count < MOST_BASIS_COLUMNS;
        size_t later = basis->count - 1 - k;
        memmove(basis->feature + k + 1, basis->feature + k, later * sizeof *basis->feature);
        memmove(basis->place + k + 1, basis->place + k, later * sizeof *basis->place);
        basis->feature[k] = (uint32_t)j;
        basis->place[k] = slot[j];
    }
    drop_light_columns(basis, gram);
    for (int k = 0; k < basis->count; k++)
        basis->upper[k][k] = 1;
}

/* The matrix among the columns from `first` on is V' diag(pivot) V. Sets `product` to V U, and
 * returns whether every pivot is healthy. */
static bool eliminate(const column_basis *basis, block_matrix matrix, int first, double *pivot,
                      basis_matrix product) {
    basis_matrix unit = {0};
    bool healthy = true;
    memset(product, 0, sizeof(basis_matrix));
    for (int a = first; a < basis->count; a++) {
        for (int b = a; b < basis->count; b++) {
            double own = *entry_at(matrix, basis->place[a], basis->place[b]), left = own;
            for (int k = first; k < a; k++)
                left -= unit[k][a] * pivot[k] * unit[k][b];
            if (b == a) {
                healthy &= left >= HEALTHY_PIVOT * own;
                pivot[a] = fmax(left, LEAST_PIVOT * own);
            }
            unit[a][b] = b == a ? 1 : (pivot[a] > 0 ? left / pivot[a] : 0);
            for (int k = b; k < basis->count; k++)
                product[a][k] += unit[a][b] * basis->upper[b][k];
        }
    }
    return healthy;
}

bool basis_improve(column_basis *basis, block_matrix gram) {
    double pivot[MOST_BASIS_COLUMNS];
    basis_matrix better;
    if (eliminate(basis, gram, 0, pivot, better))
        return false;
    memcpy(basis->upper, better, sizeof better);
    return true;
}

void basis_diagonalise(column_basis *basis, block_matrix gram, double *diagonal) {
    basis_matrix upper;
    eliminate(basis, gram, 0, diagonal, upper);
    memcpy(basis->upper, upper, sizeof upper);
    for (int k = 0; k < basis->count; k++)
        basis->place[k] = k;
}

static double exact_value(const sparse_rows *rows, int64_t i, uint32_t feature) {
    const int64_t first = rows->start[i], end = rows->start[i + 1];
    const int64_t k = first + columns_below(rows->column + first, end - first, feature);
    if (k == end || rows->column[k] != feature)
        return feature == rows->column_count;
    const remainder_row rest = remainders_at(rows, i);
    if (rest.length == 0)
        return rows->value[k];
    const int64_t at = columns_below(rest.column, rest.length, feature);
    return rows->value[k] + (at < rest.length && rest.column[at] == feature ? rest.value[at] : 0);
}

void basis_write_row(const column_basis *basis, const sparse_rows *rows, int64_t i, double scale,
                     double *by_place) {
    for (int k = 0; k < basis->count; k++)
        by_place[basis->place[k]] = exact_value(rows, i, basis->feature[k]);
    basis_gradient_to_own(basis, by_place);
    for (int k = 0; k < basis->count; k++)
        by_place[basis->place[k]] *= scale;
}

/* The features are not needed to work with a finished matrix. */
void basis_keep(column_basis *basis, int64_t order, int64_t ones_order, ledger *notes) {
    LEDGER_ITEM(notes, basis->count);
    LEDGER_ITEM(notes, basis->first);
    if (!ledger_bounded(notes, basis->count, MOST_BASIS_COLUMNS + 1) ||
        !ledger_bounded(notes, basis->first, basis->count > 0 ? 2 : 1))
        return;
    for (int k = 0; k < basis->count; k++) {
        LEDGER_ITEM(notes, basis->place[k]);
        ledger_bounded(notes, basis->place[k], k < basis->first ? ones_order : order);
        LEDGER_ARRAY(notes, basis->upper[k], basis->count);
    }
}

void basis_gradient_to_own(const column_basis *basis, double *by_place) {
    for (int b = 0; b < basis->count; b++)
        for (int a = 0; a < b; a++)
            by_place[basis->place[b]] -= basis->upper[a][b] * by_place[basis->place[a]];
}

static void solve_upper(const column_basis *basis, const int *place, double *vector) {
    for (int a = basis->count - 1; a >= 0; a--)
        for (int b = basis->count - 1; b > a; b--)
            vector[place[a]] -= basis->upper[a][b] * vector[place[b]];
}

void basis_weights_to_plain(const column_basis *basis, double *by_place) {
    solve_upper(basis, basis->place, by_place);
}

void basis_add_ridge(const column_basis *basis, block_matrix matrix, double factor) {
    int in_order[MOST_BASIS_COLUMNS] = {0};
    basis_matrix weights = {0}; /* the plain ones, for a unit weight on each of z */
    for (int k = 0; k < basis->count; k++)
        in_order[k] = k;
    for (int a = basis->first; a < basis->count; a++) {
        weights[a][a] = 1;
        solve_upper(basis, in_order, weights[a]);
        for (int b = basis->first; b <= a; b++) {
            double sum = -(a == b);
            for (int k = basis->first; k <= b; k++)
                sum += weights[a][k] * weights[b][k];
            *entry_at(matrix, basis->place[a], basis->place[b]) += factor * sum;
        }
    }
}

void basis_block_to_plain(const column_basis *basis, block_matrix block, basis_matrix root) {
    double pivot[MOST_BASIS_COLUMNS];
    basis_matrix upper;
    eliminate(basis, block, basis->first, pivot, upper);
    memset(root, 0, sizeof(basis_matrix));
    for (int b = basis->count - 1; b >= basis->first; b--) {
        double *column = block.entries + (int64_t)basis->place[b] * block.order;
        for (int a = basis->first; a <= b; a++)
            root[b][a] = sqrt(pivot[a]) * upper[a][b];
        for (int a = basis->first; a < b; a++)
            for (int64_t k = 0; k < block.order; k++)
                column[k] +=
                    basis->upper[a][b] * block.entries[(int64_t)basis->place[a] * block.order + k];
    }
    for (int b = basis->first; b < basis->count; b++)
        for (int64_t k = 0; k < block.order; k++)
            block.entries[k * block.order + basis->place[b]] =
                block.entries[(int64_t)basis->place[b] * block.order + k];
}
