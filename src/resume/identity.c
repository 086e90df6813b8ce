#include "resume/identity.h"

#include "base/error.h"
#include "base/losses.h"
#include "design/graph.h"
#include "engine/presets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef enum {
    FORM_FLAG,
    FORM_WORD,
    FORM_WHOLE,
    FORM_NUMBER,
    FORM_HASH /* not worth showing */
} option_form;

typedef struct {
    const char *name;
    option_form form;
    union {
        bool flag;
        const char *word;
        uint64_t whole;
        double number;
    };
} option_value;

typedef struct {
    option_value slot[IDENTITY_SLOTS];
} option_list;

/* In any order of the labels. */
static uint64_t hash_class_weights(const passel_options *options) {
    uint64_t sum = 0;
    for (int64_t k = 0; k < options->class_weight_count; k++)
        sum += XXH3_64bits(&options->class_weights[k], sizeof *options->class_weights);
    return sum;
}

static uint64_t hash_array(const void *items, int64_t count, size_t size) {
    return items ? XXH3_64bits(items, count * size) : 0;
}

static uint64_t hash_design(const passel_design *design) {
    if (!design)
        return 0;
    /* The last digits of rho depend on the processor. */
    passel_design_summary about = passel_design_describe(design);
    const float figures[] = {(float)about.nodes, (float)about.candidates, (float)about.cost};
    return XXH3_64bits(figures, sizeof figures);
}

/* The order is part of the format: add at the end. */
static option_list list_options(const passel_options *given, const passel_cv_options *cv) {
    const passel_options full = preset_apply(given), *options = &full;
    const passel_cv_options path = cv ? *cv : (passel_cv_options){0};
    const passel_graph *graph = options->neighbours.graph;
    return (option_list){{
        {"cross-validation", FORM_FLAG, .flag = cv != NULL},
        {"--loss", FORM_WORD, .word = LOSSES[loss_named(options->loss)].name},
        {"-c", FORM_NUMBER, .number = cv ? path.first_c : options->c},
        {"--l1-ratio", FORM_NUMBER, .number = options->l1_ratio},
        {"--no-intercept", FORM_FLAG, .flag = !options->intercept},
        {"--class-weight balanced", FORM_FLAG, .flag = options->balanced},
        {"--class-weight", FORM_HASH, .whole = hash_class_weights(options)},
        {"--seed", FORM_WHOLE, .whole = options->seed},
        {"--deterministic", FORM_FLAG, .flag = options->deterministic},
        {"--method", FORM_WORD, .word = options->method},
        {"--rule", FORM_WORD, .word = options->rule},
        {"--schedule", FORM_WORD, .word = options->schedule},
        {"--design", FORM_HASH, .whole = hash_design(options->design)},
        {"--exchange", FORM_WORD, .word = options->exchange},
        {"--rounds", FORM_WHOLE, .whole = options->rounds},
        {"--step", FORM_NUMBER, .number = options->step},
        {"--batch", FORM_WHOLE, .whole = options->batch_rows},
        {"--strategy", FORM_WORD, .word = options->strategy},
        {"--budget", FORM_NUMBER, .number = options->budget},
        {"--graph", FORM_WORD, .word = options->neighbours.kind},
        {"--graph file", FORM_HASH,
         .whole = graph ? hash_array(graph->links, graph->link_count, sizeof *graph->links) : 0},
        {"--degree", FORM_WHOLE, .whole = options->neighbours.degree},
        {"--shard-by-label", FORM_FLAG, .flag = options->shard_by_label},
        {"--folds", FORM_WHOLE, .whole = path.folds},
        {"--metric", FORM_WORD, .word = path.metric},
        {"--c-values", FORM_HASH, .whole = hash_array(path.c_values, path.c_count, sizeof(double))},
        {"--c-count", FORM_WHOLE, .whole = path.c_count},
        /* The scores of a search compare only if all its fits are equally exact. */
        {"--tol", FORM_NUMBER, .number = cv ? options->tolerance : 0},
        {"--epochs", FORM_WHOLE, .whole = cv ? options->max_epochs : 0},
        {"replay", FORM_FLAG, .flag = path.replay},
    }};
}

/* In 15 digits, if those give the same number back. */
static void write_number(char text[IDENTITY_TEXT], double number) {
    snprintf(text, IDENTITY_TEXT, "%.15g", number);
    if (strtod(text, NULL) != number)
        snprintf(text, IDENTITY_TEXT, "%.17g", number);
}

static void write_value(char text[IDENTITY_TEXT], option_value value) {
    if (value.form == FORM_FLAG && value.flag)
        text[0] = '1';
    else if (value.form == FORM_WORD && !is_auto(value.word))
        snprintf(text, IDENTITY_TEXT, "%s", value.word);
    else if (value.form == FORM_NUMBER && value.number != 0)
        write_number(text, value.number);
    else if ((value.form == FORM_WHOLE || value.form == FORM_HASH) && value.whole != 0)
        snprintf(text, IDENTITY_TEXT, "%" PRIu64, value.whole);
}

job_identity identity_of_options(const passel_options *options, const passel_cv_options *cv) {
    const option_list list = list_options(options, cv);
    job_identity job = {0};
    for (int k = 0; k < IDENTITY_SLOTS; k++)
        write_value(job.option[k], list.slot[k]);
    return job;
}

void identity_add_rows(job_identity *job, const team *workers, const passel_data *data,
                       const passel_options *options, const passel_cv_options *cv) {
    job->rows = passel_data_shape(data).rows;
    job->data = rows_fingerprint(workers, data);
    job->row_weights = hash_array(options->row_weights, job->rows, sizeof(double));
    job->folds = hash_array(cv ? cv->fold_of_row : NULL, job->rows, sizeof(int32_t));
}

#define ADVICE "; remove it to start afresh"

static passel_status refuse_option(option_value option, const char *saved, const char *given,
                                   const char *path, passel_error *error) {
    const char *name = option.name ? option.name : "option that this Passel lacks";
    if (option.form == FORM_FLAG && option.name)
        return FAIL(error, PASSEL_BAD_DATA, "%s: the checkpoint was made %s %s" ADVICE, path,
                    *saved ? "with" : "without", name);
    if (option.form == FORM_HASH || !option.name)
        return FAIL(error, PASSEL_BAD_DATA, "%s: the checkpoint was made %s %s" ADVICE, path,
                    *saved ? "with another" : "without", name);
    if (!*saved)
        return FAIL(error, PASSEL_BAD_DATA, "%s: the checkpoint was made without %s %s" ADVICE,
                    path, name, given);
    return FAIL(error, PASSEL_BAD_DATA, "%s: the checkpoint was made with %s %.*s, not %s" ADVICE,
                path, name, IDENTITY_TEXT, saved, *given ? given : "the default");
}

static passel_status check_rows(const job_identity *saved, const job_identity *job,
                                const char *path, passel_error *error) {
    if (saved->rows != job->rows)
        return FAIL(error, PASSEL_BAD_DATA,
                    "%s: the checkpoint was made from other data, of %" PRId64
                    " rows and not %" PRId64 ADVICE,
                    path, saved->rows, job->rows);
    const char *other = saved->folds != job->folds ? "with another --fold-file" : NULL;
    other = saved->row_weights != job->row_weights ? "with other --row-weights" : other;
    other = saved->data != job->data ? "from other data, with as many rows" : other;
    return other
               ? FAIL(error, PASSEL_BAD_DATA, "%s: the checkpoint was made %s" ADVICE, path, other)
               : PASSEL_OK;
}

passel_status identity_check(const job_identity *saved, const job_identity *job, const char *path,
                             passel_error *error) {
    const option_list names = list_options(&(passel_options){0}, NULL);
    for (int k = 0; k < IDENTITY_SLOTS; k++)
        if (strncmp(saved->option[k], job->option[k], IDENTITY_TEXT) != 0)
            return refuse_option(names.slot[k], saved->option[k], job->option[k], path, error);
    return job->rows > 0 ? check_rows(saved, job, path, error) : PASSEL_OK;
}
