#include "solvers/triangle.h"

#include "base/blas.h"

#include <cblas.h>
#include <math.h>

enum { PANEL_WIDTH = 64, LEAST_STRIP_WIDTH = 16 };

static int64_t strip_start(int order, int64_t strip, int64_t strips) {
    return order - (int64_t)round(order * sqrt(1 - (double)strip / (double)strips));
}

span triangle_strip(int order, int64_t strip, int64_t strips) {
    return (span){strip_start(order, strip, strips), strip_start(order, strip + 1, strips)};
}

void triangle_add_panel(triangle matrix, span strip, double scale, const double *panel, int width) {
    int columns = (int)span_size(strip), below = matrix.order - (int)strip.end;
    int stride = matrix.stride;
    double *corner = matrix.entries + strip.begin * stride + strip.begin;
    if (columns == 0 || width == 0)
        return;
    blas_enter();
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, columns, width, scale, panel + strip.begin,
                stride, 1, corner, stride);
    if (below > 0)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, below, columns, width, scale,
                    panel + strip.end, stride, panel + strip.begin, stride, 1, corner + columns,
                    stride);
    blas_leave();
}

/* One step of the blocked factorisation: a corner, the panel below it, and the rest. */
typedef struct {
    double *corner;
    int width;
    triangle rest;
    int strips;
    bool definite;
} factor_step;

static void factor_corner(void *context, int worker) {
    factor_step *step = context;
    if (worker == 0)
        step->definite = blas_factor(step->width, step->corner, step->rest.stride);
}

static void solve_panel(void *context, int worker) {
    const factor_step *step = context;
    if (worker >= step->strips)
        return;
    span rows = span_part((span){0, step->rest.order}, worker, step->strips);
    blas_enter();
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit,
                (int)span_size(rows), step->width, 1, step->corner, step->rest.stride,
                step->corner + step->width + rows.begin, step->rest.stride);
    blas_leave();
}

static void update_rest(void *context, int worker) {
    const factor_step *step = context;
    if (worker < step->strips)
        triangle_add_panel(step->rest, triangle_strip(step->rest.order, worker, step->strips), -1,
                           step->corner + step->width, step->width);
}

bool triangle_factor(const team *workers, triangle matrix) {
    for (factor_step step = {.rest = matrix}; step.rest.order > 0;) {
        bool last = step.rest.order < 2 * PANEL_WIDTH || workers->worker_count == 1;
        step.corner = step.rest.entries;
        step.width = last ? step.rest.order : PANEL_WIDTH;
        team_run(workers, factor_corner, &step);
        if (last || !step.definite)
            return step.definite;
        step.rest.entries += (int64_t)step.width * (matrix.stride + 1);
        step.rest.order -= step.width;
        step.strips = (int)min_of(workers->worker_count, step.rest.order / LEAST_STRIP_WIDTH);
        team_run(workers, solve_panel, &step);
        team_run(workers, update_rest, &step);
    }
    return true;
}
