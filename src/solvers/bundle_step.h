/* One row's step of dual coordinate ascent for a bundle of classes, each in a strand of its own.
 * The terms are those of dual_ascent.h. A view of a bundle holds `width` weights for each feature.
 */
#ifndef PASSEL_SOLVERS_BUNDLE_STEP_H
#define PASSEL_SOLVERS_BUNDLE_STEP_H

#include "base/losses.h"

#define FOR_BUNDLE_WIDTHS(each) each(4) each(8) each(16) each(24) each(32)
enum { WIDEST_BUNDLE = 32 };

typedef struct bundle_step {
    _Alignas(64) float reach[WIDEST_BUNDLE];
    float step_caution[WIDEST_BUNDLE];
    float intercept_reach[WIDEST_BUNDLE], intercept[WIDEST_BUNDLE], negligible_gap[WIDEST_BUNDLE];

    float product[WIDEST_BUNDLE]; /* the row's, with the view */
    float scale[WIDEST_BUNDLE];   /* of the row, to add to the view */

    /* Each row adds to these. */
    float imbalance[WIDEST_BUNDLE], gaps[WIDEST_BUNDLE], curvature[WIDEST_BUNDLE];
    float stiffness[WIDEST_BUNDLE], loss[WIDEST_BUNDLE];
    float visits[WIDEST_BUNDLE]; /* rows that could not have rested */

    loss_shape shape;
} bundle_step;

typedef struct bundle_row {
    float *dual; /* in the loss's box, but with the sign of the row in that class, even at 0 */
    float *logit;
    float weight, squared_norm, capped_norm;
} bundle_row;

#endif
