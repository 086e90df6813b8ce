#include "inspect/inspect.h"

#include "base/numbers.h"

/* The fewest rows such that `percent` of the features are in no more. */
static int64_t percentile(const int32_t *features_with, int64_t features, int percent) {
    int64_t holders = 0;
    for (int64_t seen = features_with[0]; 100 * seen < percent * features;)
        seen += features_with[++holders];
    return holders;
}

/* The bands are 1, 2 to 9, 10 to 99 and so on. */
static void fill_bands(const int32_t *features_with, passel_frequencies *found) {
    for (int64_t least = 1; least <= found->most;) {
        int64_t next = least == 1 ? 2 : (least == 2 ? 10 : 10 * least);
        passel_frequency_band *band = &found->bands[found->band_count++];
        *band = (passel_frequency_band){.least = least, .most = next - 1};
        for (int64_t holders = least; holders <= min_of(band->most, found->most); holders++) {
            band->features += features_with[holders];
            band->nonzeros += features_with[holders] * holders;
        }
        least = next;
    }
}

void inspect_frequencies(const inspector *job, passel_frequencies *found) {
    int64_t features = job->rows->column_count;
    int32_t *features_with = ARENA_ARRAY(job->scratch, int32_t, job->rows->count + 1);
    if (!features_with)
        return;
    for (int64_t j = 0; j < features; j++)
        features_with[job->holders[j]]++;
    *found = (passel_frequencies){.median = percentile(features_with, features, 50),
                                  .percentile_90 = percentile(features_with, features, 90),
                                  .percentile_99 = percentile(features_with, features, 99),
                                  .most = percentile(features_with, features, 100)};
    fill_bands(features_with, found);
}
