#include "validation/track.h"

#include "api/train.h"

/* The path bends too much to be followed over a greater ratio of C. */
#define MOST_RATIO 4.0

/* The next step in log C over the last one, up to 1; 0 where the last is no guide. */
static double stride_to(const fold_track *track, double c) {
    /* Weights that move on without their duals are a worse start than those that stay. */
    if (track->duals.known < 2)
        return 0;
    double next = log(c / track->latest->c), last = log(track->latest->c / track->before->c);
    bool guides = next * last > 0 && fmax(fabs(next), fabs(last)) <= log(MOST_RATIO);
    return guides ? fmin(next / last, 1) : 0;
}

/* Turns `before` into the next start. */
static void extrapolate(const fold_track *track, double stride) {
    const double *latest = track->latest->weights;
    double *start = track->before->weights;
    for (int64_t j = 0, count = model_weight_count(track->latest); j < count; j++)
        start[j] = latest[j] + stride * (latest[j] - start[j]);
}

void track_aim(fold_track *track, double c) {
    track->duals.stride = stride_to(track, c);
    if (track->duals.stride > 0)
        extrapolate(track, track->duals.stride);
}

passel_status track_advance(fold_track *track, const passel_machine *machine,
                            const passel_data *data, passel_options options, checkpoint *book,
                            passel_report *report, passel_error *error) {
    if (track->latest)
        options.initial = track->duals.stride > 0 ? track->before : track->latest;
    passel_model *model = NULL;
    dual_trail *trail = track->duals.latest && options.l1_ratio == 0 ? &track->duals : NULL;
    passel_status status =
        train_among(machine, data, &options, (fit_company){trail, book}, &model, report, error);
    passel_model_free(track->before);
    track->before = track->latest;
    track->latest = model;
    if (track->duals.known == 0) {
        passel_model_free(track->before);
        track->before = NULL;
    }
    return status;
}

void track_release(fold_track *track) {
    passel_model_free(track->latest);
    passel_model_free(track->before);
}
