/* A primal-dual interior-point method: the HKM direction with Mehrotra's predictor and corrector.
 * The variables y = (x, gap) stay strictly feasible; the dual starts infeasible. */
#include "design/sdp.h"

#include "design/sdp_terms.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { MAX_BLOCKS = 2, MAX_ITERATIONS = 80, MAX_BACKTRACKS = 40, MAX_REGULARISATIONS = 4 };
static const double TO_BOUNDARY = 0.96;
/* A disconnected graph has gap 0, where a relative tolerance alone would never be met. */
static const double SMALL_GAP = 1e-4;

/* A value for every inequality: the matrices, then x >= 0, x <= 1 and the rows. */
typedef struct {
    double *block[MAX_BLOCKS];
    double *linear;
} cone_point;

typedef struct {
    const sdp_problem *problem;
    int m, n, blocks, linears;
    double *y, *dy, *sums;
    cone_point slack, dual, slack_step, dual_step, target;
    block_scaling scaling[MAX_BLOCKS];
    double *schur, *work, *other_work, *terms_work;
} solver;

static double sign_of(int block) {
    return block == 0 ? 1 : -1;
}

static cone_point take_point(arena *memory, const solver *s) {
    cone_point point = {.linear = ARENA_ARRAY(memory, double, s->linears)};
    for (int k = 0; k < s->blocks; k++)
        point.block[k] = dense_take(memory, s->m, 1);
    return point;
}

static solver take_solver(arena *memory, const sdp_problem *problem) {
    int m = problem->order;
    int n = problem->count;
    solver s = {problem, m, n, problem->two_sided ? 2 : 1, 2 * n + problem->row_count};
    s.y = ARENA_ARRAY(memory, double, n + 1);
    s.dy = ARENA_ARRAY(memory, double, n + 1);
    s.sums = ARENA_ARRAY(memory, double, n + 1);
    s.slack = take_point(memory, &s);
    s.dual = take_point(memory, &s);
    s.slack_step = take_point(memory, &s);
    s.dual_step = take_point(memory, &s);
    s.target = take_point(memory, &s);
    for (int k = 0; k < s.blocks; k++)
        s.scaling[k] = (block_scaling){s.dual.block[k], dense_take(memory, m, 1),
                                       dense_take(memory, m, 1), dense_take(memory, m, 1)};
    s.schur = dense_take(memory, n + 1, 1);
    s.work = dense_take(memory, m, 1);
    s.other_work = dense_take(memory, m, 1);
    s.terms_work = ARENA_ARRAY(memory, double, terms_work_size(problem));
    return s;
}

/* The slacks at y if `constant` is 1; their change along y if it is 0. */
static void map_forward(const solver *s, const double *y, double constant, cone_point *to) {
    for (int k = 0; k < s->blocks; k++) {
        dense_fill(s->m, to->block[k], (k ? 2 * constant : 0) - y[s->n],
                   k ? 0 : constant * s->problem->lift / s->m);
        terms_add(s->problem, to->block[k], sign_of(k), y);
    }
    for (int j = 0; j < s->n; j++) {
        to->linear[j] = y[j];
        to->linear[s->n + j] = constant - y[j];
    }
    for (int r = 0; r < s->problem->row_count; r++)
        to->linear[2 * s->n + r] = constant - cblas_ddot(s->n, s->problem->rows[r], 1, y, 1);
}

/* The adjoint of the linear part of map_forward, but for the bounds on x. */
static void map_back(const solver *s, const cone_point *from, double *sums) {
    memset(sums, 0, sizeof *sums * (s->n + 1));
    for (int k = 0; k < s->blocks; k++) {
        terms_add_adjoint(s->problem, sums, sign_of(k), from->block[k]);
        sums[s->n] -= dense_trace(s->m, from->block[k]);
    }
    for (int r = 0; r < s->problem->row_count; r++)
        cblas_daxpy(s->n, -from->linear[2 * s->n + r], s->problem->rows[r], 1, sums, 1);
}

static double cone_dot(const solver *s, const cone_point *a, const cone_point *b) {
    double sum = cblas_ddot(s->linears, a->linear, 1, b->linear, 1);
    for (int k = 0; k < s->blocks; k++)
        sum += dense_dot(s->m, a->block[k], b->block[k]);
    return sum;
}

/* Starts with every row half used, and with equal products of slack and dual. */
static void start(solver *s) {
    const sdp_problem *problem = s->problem;
    for (int j = 0; j < s->n; j++) {
        s->y[j] = problem->two_sided ? 0.5 / s->m : 0.5;
        for (int r = 0; r < problem->row_count; r++)
            s->y[j] = fmin(s->y[j], 0.5 / (s->n * problem->rows[r][j]));
    }
    dense_fill(s->m, s->work, 0, 0);
    terms_add(problem, s->work, 1, s->y);
    double size = sqrt(dense_dot(s->m, s->work, s->work) / s->m) + 1e-12;
    s->y[s->n] = -size * sqrt(s->m) * 1.01;
    map_forward(s, s->y, 1, &s->slack);
    double share = 1.0 / (s->m * s->blocks);
    for (int k = 0; k < s->blocks; k++)
        dense_fill(s->m, s->dual.block[k], share, 0);
    for (int i = 0; i < s->linears; i++)
        s->dual.linear[i] = -share * s->y[s->n] / s->slack.linear[i];
}

/* The Lagrangian's maximum over 0 <= x <= 1: a bound for any dual in the cone, feasible or not. */
static double dual_bound(const solver *s) {
    const double *z = s->dual.block[0];
    double bound = 0;
    for (int i = 0; i < s->m * s->m; i++)
        bound += z[i];
    bound *= s->problem->lift / s->m;
    if (s->blocks == 2)
        bound += 2 * dense_trace(s->m, s->dual.block[1]);
    for (int r = 0; r < s->problem->row_count; r++)
        bound += s->dual.linear[2 * s->n + r];
    map_back(s, &s->dual, s->sums);
    for (int j = 0; j < s->n; j++)
        bound += fmax(s->sums[j], 0);
    return bound / -s->sums[s->n];
}

static bool factor_triangle(int m, double *factor, const double *a) {
    dense_fill(m, factor, 0, 0);
    LAPACKE_dlacpy_work(LAPACK_COL_MAJOR, 'L', m, m, a, m, factor, m);
    return dense_factor(m, factor);
}

static bool scale_blocks(solver *s) {
    int m = s->m;
    for (int k = 0; k < s->blocks; k++) {
        block_scaling *scaling = &s->scaling[k];
        double *whitener = scaling->s_whitener;
        if (!factor_triangle(m, scaling->z_factor, scaling->z) ||
            !factor_triangle(m, whitener, s->slack.block[k]) ||
            LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', m, whitener, m) != 0)
            return false;
        cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, m, m, m, 1, whitener, m, whitener, m,
                    0, scaling->s_inverse, m);
    }
    return true;
}

static void form_schur(solver *s, double regularisation) {
    int n = s->n;
    dense_fill(n + 1, s->schur, 0, 0);
    memset(s->sums, 0, sizeof *s->sums * (n + 1));
    for (int k = 0; k < s->blocks; k++) {
        terms_add_schur(s->problem, s->schur, &s->scaling[k], s->terms_work);
        dense_multiply(s->m, s->work, s->scaling[k].z, s->scaling[k].s_inverse);
        dense_symmetrise(s->m, s->work);
        terms_add_adjoint(s->problem, s->sums, -sign_of(k), s->work);
        s->sums[n] += dense_trace(s->m, s->work);
    }
    cblas_dcopy(n + 1, s->sums, 1, s->schur + n, n + 1);
    const double *z = s->dual.linear;
    const double *slack = s->slack.linear;
    for (int j = 0; j < n; j++) {
        double *diagonal = &s->schur[(int64_t)j * (n + 2)];
        *diagonal += *diagonal * regularisation + z[j] / slack[j] + z[n + j] / slack[n + j];
    }
    for (int r = 0; r < s->problem->row_count; r++)
        cblas_dsyr(CblasColMajor, CblasLower, n, z[2 * n + r] / slack[2 * n + r],
                   s->problem->rows[r], 1, s->schur, n + 1);
}

/* Where the optimum is not unique, the matrix becomes singular to working precision. */
static bool factor_schur(solver *s) {
    double regularisation = 1e-15;
    for (int attempt = 0; attempt < MAX_REGULARISATIONS; attempt++) {
        form_schur(s, regularisation);
        if (dense_factor(s->n + 1, s->schur))
            return true;
        regularisation *= 100;
    }
    return false;
}

/* to = from - sym(z * slack_step * S^-1), and likewise for the linear inequalities. */
static void subtract_scaled(solver *s, cone_point *to, const cone_point *from,
                            const cone_point *z) {
    for (int k = 0; k < s->blocks; k++) {
        dense_multiply(s->m, s->work, z->block[k], s->slack_step.block[k]);
        dense_multiply(s->m, s->other_work, s->work, s->scaling[k].s_inverse);
        for (int i = 0; i < s->m * s->m; i++)
            to->block[k][i] = from->block[k][i] - s->other_work[i];
        dense_symmetrise(s->m, to->block[k]);
    }
    for (int i = 0; i < s->linears; i++)
        to->linear[i] =
            from->linear[i] - z->linear[i] * s->slack_step.linear[i] / s->slack.linear[i];
}

static void cone_add(const solver *s, cone_point *to, double factor, const cone_point *step) {
    for (int k = 0; k < s->blocks; k++)
        dense_add(s->m, to->block[k], factor, step->block[k]);
    cblas_daxpy(s->linears, factor, step->linear, 1, to->linear, 1);
}

/* The dual on the central path at which each product of slack and dual is `product`. */
static void aim_at(solver *s, double product) {
    for (int k = 0; k < s->blocks; k++)
        for (int i = 0; i < s->m * s->m; i++)
            s->target.block[k][i] = product * s->scaling[k].s_inverse[i];
    for (int i = 0; i < s->linears; i++)
        s->target.linear[i] = product / s->slack.linear[i];
}

static void find_direction(solver *s) {
    int n = s->n;
    map_back(s, &s->target, s->dy);
    for (int j = 0; j < n; j++)
        s->dy[j] += s->target.linear[j] - s->target.linear[n + j];
    s->dy[n] += 1;
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n + 1, s->schur, n + 1,
                s->dy, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, n + 1, s->schur, n + 1, s->dy,
                1);
    map_forward(s, s->dy, 0, &s->slack_step);
    subtract_scaled(s, &s->dual_step, &s->target, &s->dual);
    cone_add(s, &s->dual_step, -1, &s->dual);
}

/* Backtracks by Cholesky factorisations, several of which cost less than one eigenvalue. */
static double step_length(solver *s, const cone_point *from, const cone_point *step) {
    double length = 1 / TO_BOUNDARY;
    for (int i = 0; i < s->linears; i++)
        if (from->linear[i] + length * step->linear[i] < 0)
            length = -from->linear[i] / step->linear[i];
    for (int k = 0, backtracks = 0; k < s->blocks;) {
        dense_copy(s->m, s->work, from->block[k]);
        dense_add(s->m, s->work, length, step->block[k]);
        if (dense_factor(s->m, s->work))
            k++;
        else if (++backtracks > MAX_BACKTRACKS)
            return 0;
        else
            length *= backtracks < 4 ? 0.9 : 0.75;
    }
    return length * TO_BOUNDARY;
}

/* False when rounding allows no further step. */
static bool iterate(solver *s) {
    if (!scale_blocks(s) || !factor_schur(s))
        return false;
    aim_at(s, 0);
    find_direction(s);
    double forward = step_length(s, &s->slack, &s->slack_step);
    double back = step_length(s, &s->dual, &s->dual_step);
    double now = cone_dot(s, &s->slack, &s->dual);
    double predicted = now + forward * cone_dot(s, &s->slack_step, &s->dual) +
                       back * cone_dot(s, &s->slack, &s->dual_step) +
                       forward * back * cone_dot(s, &s->slack_step, &s->dual_step);
    double centring = fmin(1, fmax(0.02, (predicted / now) * (predicted / now)));
    aim_at(s, centring * now / (s->blocks * s->m + s->linears));
    subtract_scaled(s, &s->target, &s->target, &s->dual_step);
    find_direction(s);
    forward = step_length(s, &s->slack, &s->slack_step);
    back = step_length(s, &s->dual, &s->dual_step);
    if (forward == 0 || back == 0)
        return false;
    cblas_daxpy(s->n + 1, forward, s->dy, 1, s->y, 1);
    map_forward(s, s->y, 1, &s->slack);
    cone_add(s, &s->dual, back, &s->dual_step);
    return true;
}

/* Keeps the best of each side, since the last steps can lose accuracy. */
static void record(const solver *s, sdp_answer *answer) {
    if (s->y[s->n] > answer->gap) {
        answer->gap = s->y[s->n];
        memcpy(answer->x, s->y, sizeof *s->y * s->n);
    }
    double bound = dual_bound(s);
    if (!(bound < answer->bound))
        return;
    answer->bound = bound;
    if (answer->dual)
        dense_copy(s->m, answer->dual, s->dual.block[0]);
    for (int r = 0; r < s->problem->row_count; r++)
        answer->row_prices[r] = s->dual.linear[2 * s->n + r];
}

static double iteration_flops(const solver *s) {
    double m = s->m;
    double n = s->n;
    return n * n * n / 3 + 30 * m * m * m + (s->problem->links ? 0 : n * m * m * (4 * m + n));
}

static void run(solver *s, sdp_answer *answer) {
    double tolerance = s->problem->tolerance;
    *answer = (sdp_answer){answer->x, answer->dual, .gap = -INFINITY, .bound = INFINITY};
    start(s);
    record(s, answer);
    for (int i = 0; i < MAX_ITERATIONS && !interrupt_came(s->problem->watch) && iterate(s); i++) {
        record(s, answer);
        answer->flops += iteration_flops(s);
        double allowed = tolerance * fmax(answer->gap, SMALL_GAP);
        /* With the products far below the tolerance, what remains of the bound is rounding. */
        if (answer->bound - answer->gap <= allowed ||
            cone_dot(s, &s->slack, &s->dual) < 1e-3 * allowed)
            break;
    }
}

bool sdp_solve(const sdp_problem *problem, sdp_answer *answer) {
    arena memory = {0};
    solver s = take_solver(&memory, problem);
    bool ready = !memory.failed;
    if (ready)
        run(&s, answer);
    arena_release(&memory);
    return ready && !interrupt_came(problem->watch);
}
