#include "design/sdp_terms.h"

#include <cblas.h>

void terms_add(const sdp_problem *problem, double *a, double sign, const double *x) {
    for (int j = 0; j < problem->count; j++) {
        if (problem->links)
            link_add(problem->order, a, problem->links[j].u, problem->links[j].v, sign * x[j]);
        else
            sparse_add_half(&problem->terms[j], a, sign * x[j]);
    }
    if (!problem->links)
        dense_symmetrise(problem->order, a);
}

void terms_add_adjoint(const sdp_problem *problem, double *sums, double sign, const double *a) {
    const mixing_link *links = problem->links;
    for (int j = 0; j < problem->count; j++)
        sums[j] += sign * (links ? link_form(problem->order, a, links[j].u, links[j].v)
                                 : sparse_dot(&problem->terms[j], a));
}

int64_t terms_work_size(const sdp_problem *problem) {
    return (int64_t)problem->order * problem->order * (problem->links ? 0 : problem->count + 2);
}

/* For rank-one terms the trace is (b_j' Z b_k) (b_j' S^-1 b_k). */
static void add_link_schur(const sdp_problem *problem, double *schur,
                           const block_scaling *scaling) {
    int m = problem->order;
    const mixing_link *links = problem->links;
    double z_b[PASSEL_MAX_DESIGN_NODES];
    double s_b[PASSEL_MAX_DESIGN_NODES];
    for (int j = 0; j < problem->count; j++) {
        for (int i = 0; i < m; i++) {
            int at_u = links[j].u * m + i;
            int at_v = links[j].v * m + i;
            z_b[i] = scaling->z[at_u] - scaling->z[at_v];
            s_b[i] = scaling->s_inverse[at_u] - scaling->s_inverse[at_v];
        }
        double *column = schur + (int64_t)j * (problem->count + 1);
        for (int k = j; k < problem->count; k++)
            column[k] += (z_b[links[k].u] - z_b[links[k].v]) * (s_b[links[k].u] - s_b[links[k].v]);
    }
}

/* The trace is <W A_j F, W A_k F>: a Gram matrix, which rounding cannot make indefinite. */
static void add_general_schur(const sdp_problem *problem, double *schur,
                              const block_scaling *scaling, double *work) {
    int m = problem->order;
    double *term = dense_at(m, work, problem->count);
    double *half = dense_at(m, work, problem->count + 1);
    for (int j = 0; j < problem->count; j++) {
        dense_fill(m, term, 0, 0);
        sparse_add_half(&problem->terms[j], term, 1);
        dense_symmetrise(m, term);
        dense_multiply(m, half, term, scaling->z_factor);
        dense_multiply(m, dense_at(m, work, j), scaling->s_whitener, half);
    }
    cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, problem->count, m * m, 1, work, m * m, 1,
                schur, problem->count + 1);
}

void terms_add_schur(const sdp_problem *problem, double *schur, const block_scaling *scaling,
                     double *work) {
    if (problem->links)
        add_link_schur(problem, schur, scaling);
    else
        add_general_schur(problem, schur, scaling, work);
}
