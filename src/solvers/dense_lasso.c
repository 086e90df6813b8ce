#include "solvers/dense_lasso.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

void dense_lasso_start(dense_lasso *lasso, int order, arena *memory) {
    *lasso = (dense_lasso){.order = order};
    lasso->matrix = ARENA_ARRAY(memory, double, (int64_t)order *order);
    lasso->factor = ARENA_ARRAY(memory, double, (int64_t)order *order);
    lasso->face = ARENA_ARRAY(memory, int32_t, order);
    lasso->sign = ARENA_ARRAY(memory, int8_t, order);
    double **vectors[] = {&lasso->point,    &lasso->slope, &lasso->move,
                          &lasso->gradient, &lasso->step,  &lasso->spare};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++)
        *vectors[k] = ARENA_ARRAY(memory, double, order);
}

static double *column_of(const dense_lasso *lasso, double *matrix, int column) {
    return matrix + (int64_t)column * lasso->order;
}

static void solve_triangle(const dense_lasso *lasso, CBLAS_TRANSPOSE side, double *vector) {
    if (lasso->face_size > 0)
        cblas_dtrsv(CblasColMajor, CblasLower, side, CblasNonUnit, lasso->face_size, lasso->factor,
                    lasso->order, vector, 1);
}

/* Leaves inverse(factor) * vector in `spare`. */
double dense_lasso_inverse_form(dense_lasso *lasso, const double *vector) {
    for (int a = 0; a < lasso->face_size; a++)
        lasso->spare[a] = vector[lasso->face[a]];
    solve_triangle(lasso, CblasNoTrans, lasso->spare);
    return cblas_ddot(lasso->face_size, lasso->spare, 1, lasso->spare, 1);
}

static void join_face(dense_lasso *lasso, int entry, bool positive) {
    const double *column = column_of(lasso, lasso->matrix, entry);
    double pivot = column[entry] - dense_lasso_inverse_form(lasso, column);
    int place = lasso->face_size++;
    cblas_dcopy(place, lasso->spare, 1, lasso->factor + place, lasso->order);
    column_of(lasso, lasso->factor, place)[place] = sqrt(fmax(pivot, 1e-14 * column[entry]));
    lasso->face[place] = entry;
    lasso->sign[entry] = positive ? 1 : -1;
}

/* Rotates the leaving column into those after it, and closes the gap. */
static void leave_face(dense_lasso *lasso, int place) {
    int size = --lasso->face_size, entry = lasso->face[place];
    lasso->sign[entry] = 0;
    lasso->move[entry] = -lasso->point[entry];
    size_t tail_bytes = (size - place) * sizeof(double);
    memmove(lasso->face + place, lasso->face + place + 1, (size - place) * sizeof *lasso->face);
    for (int a = 0; a <= place; a++) {
        double *column = column_of(lasso, lasso->factor, a);
        memmove(column + place, column + place + 1, tail_bytes);
    }
    double *leaving =
        memcpy(lasso->spare, column_of(lasso, lasso->factor, place) + place, tail_bytes);
    for (int a = place; a < size; a++, leaving++) {
        double *column =
            memcpy(column_of(lasso, lasso->factor, a) + a,
                   column_of(lasso, lasso->factor, a + 1) + a + 1, (size - a) * sizeof(double));
        double length = sqrt(column[0] * column[0] + leaving[0] * leaving[0]);
        cblas_drot(size - a, column, 1, leaving, 1, column[0] / length, leaving[0] / length);
    }
}

static const heavy_entry *heavy_of(const dense_lasso *lasso, int entry) {
    for (int k = 0; k < lasso->heavy_count; k++)
        if (lasso->heavy[k].entry == entry)
            return &lasso->heavy[k];
    return NULL;
}

/* Factors the face that the signs give: its heavy entries first, by Gram-Schmidt on their roots. */
static void factor_with_roots(dense_lasso *lasso) {
    const int length = 2 * lasso->heavy_count;
    heavy_entry units[MOST_BASIS_COLUMNS];
    lasso->face_size = 0;
    for (int k = 0; k < lasso->heavy_count; k++) {
        if (!lasso->sign[lasso->heavy[k].entry])
            continue;
        const int place = lasso->face_size++;
        units[place] = lasso->heavy[k];
        double *root = units[place].root, least = 1e-15 * cblas_dnrm2(length, root, 1);
        for (int a = 0; a < place; a++) {
            double share = cblas_ddot(length, units[a].root, 1, root, 1);
            cblas_daxpy(length, -share, units[a].root, 1, root, 1);
            column_of(lasso, lasso->factor, a)[place] = share;
        }
        double norm = fmax(least, cblas_dnrm2(length, root, 1));
        cblas_dscal(length, 1 / norm, root, 1);
        column_of(lasso, lasso->factor, place)[place] = norm;
        lasso->face[place] = units[place].entry;
    }
    for (int entry = 0; entry < lasso->order; entry++)
        if (lasso->sign[entry] && !heavy_of(lasso, entry))
            join_face(lasso, entry, lasso->sign[entry] > 0);
}

void dense_lasso_factor(dense_lasso *lasso) {
    int size = 0;
    for (int entry = 0; entry < lasso->order; entry++) {
        lasso->sign[entry] = (int8_t)((lasso->point[entry] > 0) - (lasso->point[entry] < 0));
        if (lasso->sign[entry])
            lasso->face[size++] = entry;
    }
    if (lasso->heavy_count > 0) {
        factor_with_roots(lasso);
        return;
    }
    for (int a = 0; a < size; a++)
        for (int b = a; b < size; b++)
            column_of(lasso, lasso->factor, a)[b] =
                column_of(lasso, lasso->matrix, lasso->face[a])[lasso->face[b]];
    lasso->face_size = size;
    if (size == 0 || !LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', size, lasso->factor, lasso->order))
        return;
    /* Rounding has made the matrix indefinite, which joining one at a time survives. */
    lasso->face_size = 0;
    for (int a = 0; a < size; a++)
        join_face(lasso, lasso->face[a], lasso->sign[lasso->face[a]] > 0);
}

static void set_gradient(dense_lasso *lasso) {
    memcpy(lasso->gradient, lasso->slope, lasso->order * sizeof *lasso->gradient);
    for (int entry = 0; entry < lasso->order; entry++)
        if (lasso->move[entry] != 0)
            cblas_daxpy(lasso->order, lasso->move[entry], column_of(lasso, lasso->matrix, entry), 1,
                        lasso->gradient, 1);
    const heavy_entry *heavy = lasso->heavy, *end = heavy + lasso->heavy_count;
    const int length = 2 * lasso->heavy_count;
    double image[2 * MOST_BASIS_COLUMNS] = {0};
    for (const heavy_entry *own = heavy; own < end; own++)
        cblas_daxpy(length, lasso->move[own->entry], own->root, 1, image, 1);
    for (const heavy_entry *own = heavy; own < end; own++)
        lasso->gradient[own->entry] += cblas_ddot(length, own->root, 1, image, 1);
}

/* The share of its step that takes a place's entry to 0, or infinity. */
static double reach_of(const dense_lasso *lasso, int place) {
    int entry = lasso->face[place];
    double distance = lasso->sign[entry] * (lasso->point[entry] + lasso->move[entry]);
    double speed = -lasso->sign[entry] * lasso->step[place];
    return speed > 0 ? fmax(0, distance) / speed : INFINITY;
}

/* Takes Newton's step on the face, as far as the first entry that reaches 0, which then leaves.
 * Returns whether the whole step was taken. Keeps the gradient right on the face alone. */
static bool step_on_face(dense_lasso *lasso, double penalty, bool keep_face) {
    for (int a = 0; a < lasso->face_size; a++)
        lasso->step[a] = -lasso->gradient[lasso->face[a]] - penalty * lasso->sign[lasso->face[a]];
    solve_triangle(lasso, CblasNoTrans, lasso->step);
    solve_triangle(lasso, CblasTrans, lasso->step);
    double length = 1;
    for (int a = 0; a < lasso->face_size && !keep_face; a++)
        length = fmin(length, reach_of(lasso, a));
    for (int a = lasso->face_size - 1; a >= 0; a--) {
        int entry = lasso->face[a];
        if (!keep_face && reach_of(lasso, a) <= length) {
            leave_face(lasso, a);
            continue;
        }
        lasso->move[entry] += length * lasso->step[a];
        lasso->gradient[entry] -= length * (lasso->gradient[entry] + penalty * lasso->sign[entry]);
    }
    return length == 1;
}

/* Twice what the entry would gain by leaving 0 alone. */
static double gain_of(const dense_lasso *lasso, int entry, double penalty) {
    double excess = fabs(lasso->gradient[entry]) - penalty * (1 + 1e-14);
    if (lasso->sign[entry] || excess <= 0)
        return 0;
    const heavy_entry *heavy = heavy_of(lasso, entry);
    return excess * excess /
           (heavy ? cblas_ddot(2 * lasso->heavy_count, heavy->root, 1, heavy->root, 1)
                  : column_of(lasso, lasso->matrix, entry)[entry]);
}

/* Only the strongest join at once: of many alike, most would have to leave again. */
static bool admit_violators(dense_lasso *lasso, double penalty) {
    double most = 0;
    set_gradient(lasso);
    for (int entry = 0; entry < lasso->order; entry++)
        most = fmax(most, gain_of(lasso, entry, penalty));
    bool heavy_joined = false;
    for (int entry = 0; entry < lasso->order && most > 0; entry++) {
        if (!(gain_of(lasso, entry, penalty) > 0.1 * most))
            continue;
        if (!heavy_of(lasso, entry)) {
            join_face(lasso, entry, lasso->gradient[entry] < 0);
        } else if (!heavy_joined) {
            lasso->sign[entry] = lasso->gradient[entry] < 0 ? 1 : -1;
            heavy_joined = true;
        }
    }
    if (heavy_joined)
        factor_with_roots(lasso);
    return most > 0;
}

void dense_lasso_solve(dense_lasso *lasso, double penalty, bool keep_face) {
    for (int entry = 0; entry < lasso->order; entry++) {
        lasso->move[entry] = lasso->sign[entry] ? 0 : -lasso->point[entry];
        if (lasso->sign[entry] && lasso->point[entry] != 0)
            lasso->sign[entry] = lasso->point[entry] > 0 ? 1 : -1;
    }
    set_gradient(lasso);
    /* Every round descends, so only rounding could make them cycle. */
    for (int round = 0; round < 100; round++) {
        while (!step_on_face(lasso, penalty, keep_face))
            continue;
        if (keep_face || !admit_violators(lasso, penalty))
            return;
    }
}
