#include "cli/inspect.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_CLASSES_SHOWN = 20, LINE_WIDTH = 80 };

static double percent(int64_t part, int64_t whole) {
    return whole > 0 ? 100 * (double)part / (double)whole : 0;
}

static void print_shape(const passel_inspection *found) {
    passel_shape shape = found->shape;
    printf("Rows      %" PRId64 ", of which %" PRId64 " are empty\nFeatures  %" PRId64
           "\nNonzeros  %" PRId64 ": %.1f a row, %.3g%% of the matrix\n",
           shape.rows, found->empty_rows, shape.features, shape.nonzeros,
           (double)shape.nonzeros / (double)shape.rows,
           percent(shape.nonzeros, shape.features) / (double)shape.rows);
}

static void print_labels(const passel_inspection *found) {
    if (found->class_count == 0) {
        printf("\nThe labels run from %.15g to %.15g. They are fractional or too many, so they are "
               "not classes.\n",
               found->least_label, found->greatest_label);
        return;
    }
    printf("\n%12s %12s %8s\n", "label", "rows", "share");
    int64_t fewest = found->shape.rows, most = 0;
    for (int64_t k = 0; k < found->class_count; k++) {
        int64_t rows = found->classes[k].rows;
        fewest = rows < fewest ? rows : fewest;
        most = rows > most ? rows : most;
        if (k < MOST_CLASSES_SHOWN)
            printf("%12.15g %12" PRId64 " %7.2f%%\n", found->classes[k].label, rows,
                   percent(rows, found->shape.rows));
    }
    if (found->class_count > MOST_CLASSES_SHOWN)
        printf("and %" PRId64 " more, which --json lists\n",
               found->class_count - MOST_CLASSES_SHOWN);
    if (found->class_count == 1)
        puts("There is a single class, so there is nothing to train.");
    else
        printf("The largest class has %.2f times the rows of the smallest.\n",
               (double)most / (double)fewest);
}

static void print_frequencies(const passel_inspection *found) {
    const passel_frequencies *spread = &found->frequencies;
    printf("\nRows that hold a feature: median %" PRId64 ", 90th percentile %" PRId64
           ", 99th %" PRId64 ", most %" PRId64 "\n%21s %12s %9s\n",
           spread->median, spread->percentile_90, spread->percentile_99, spread->most, "rows",
           "features", "nonzeros");
    for (int i = 0; i < spread->band_count; i++) {
        const passel_frequency_band *band = &spread->bands[i];
        char range[48] = "1";
        if (band->most > 1)
            snprintf(range, sizeof range, "%" PRId64 " to %" PRId64, band->least, band->most);
        printf("%21s %12" PRId64 " %8.1f%%\n", range, band->features,
               percent(band->nonzeros, found->shape.nonzeros));
    }
}

static void print_sparsity(const passel_inspection *found) {
    const passel_sparsity *sparsity = &found->sparsity;
    printf("\nHogwild!'s sparsity measures, without the intercept\n"
           "Omega     %-9" PRId64 " nonzeros in the longest row\n"
           "Delta     %-9.4g share of the rows that hold the commonest feature\n"
           "rho       %-9.4g greatest share of the rows that one row conflicts with",
           sparsity->omega, sparsity->delta, sparsity->rho);
    if (sparsity->rho < sparsity->rho_at_most)
        printf("\n%20s(sampled: the true value is between this and %.4g)", "",
               sparsity->rho_at_most);
    printf("\nmean rho  %-9.4g the same for an average row%s\n"
           "shared    %-9.4g features that two rows share, on average\n",
           sparsity->mean_rho, found->shape.rows > PASSEL_PROBE_ROWS ? " (sampled)" : "",
           sparsity->shared_features);
}

static void print_batches(const passel_inspection *found) {
    printf("\nConflict components, on average over sampled batches\n%6s %21s   %s\n"
           "%6s %11s %9s   %10s %9s %9s %9s\n",
           "", "with every feature", "without the hot features", "batch", "components", "largest",
           "components", "largest", "hot", "nonzeros");
    for (int i = 0; i < found->batch_count; i++) {
        const passel_batch *batch = &found->batches[i];
        printf("%6d %11.1f %9.1f   %10.1f %9.1f %9d %8.1f%%\n", batch->rows, batch->with_hot.count,
               batch->with_hot.largest, batch->without_hot.count, batch->without_hot.largest,
               batch->hot_features, percent(batch->hot_nonzeros, found->shape.nonzeros));
    }
}

static void print_wrapped(const char *text) {
    for (int column = 0; *text;) {
        int word = (int)strcspn(text, " ");
        if (column > 0)
            putchar(column + word >= LINE_WIDTH ? '\n' : ' ');
        column = column > 0 && column + word < LINE_WIDTH ? column + 1 + word : word;
        printf("%.*s", word, text);
        text += word + (text[word] == ' ');
    }
    putchar('\n');
}

option_text inspect_advised_options(const passel_advice *advice) {
    char batch[32] = "";
    if (advice->batch_rows > 0)
        snprintf(batch, sizeof batch, " --batch %d", advice->batch_rows);
    option_text options;
    snprintf(options.text, sizeof options.text, "--method %s%s%s%s", advice->method,
             advice->schedule ? " --schedule " : "", advice->schedule ? advice->schedule : "",
             batch);
    return options;
}

void inspect_print(const passel_inspection *found) {
    print_shape(found);
    print_labels(found);
    print_frequencies(found);
    print_sparsity(found);
    print_batches(found);
    printf("\nOf the SGD methods, this suits the data: %s\n",
           inspect_advised_options(&found->advice).text);
    print_wrapped(found->advice.reason);
    puts("To get a model, keep the default method: unlike SGD it converges linearly.");
}
