#include "cli/cv.h"

#include "cli/paths.h"
#include "cli/progress.h"
#include "cli/signals.h"

#include <limits.h>
#include <stdlib.h>

static const char HELP[] =
    "Choose C by cross-validation, then fit all the rows with it.\v"
    "The folds are stratified by class, and follow --seed. C doubles from a start that suits the "
    "data until the score stops improving; each fit starts from the last, and is proven within "
    "--tol. A table of the scores goes to stdout. --epochs limits each fit, and --max-seconds the "
    "whole. The exit statuses are those of train.\n\n"
    "Example:\n"
    "  passel cv train.svm.gz --folds 5 --metric auc -o spam.model";

typedef struct {
    train_request train;
    passel_cv_options plan;
    double c_values[PASSEL_MAX_C_VALUES];
    int listed_count;
    const char *fits_folder;
    int32_t *fold_of_row;
    int64_t fold_rows;
    progress_view view;
} cv_request;

static const char *take_c(void *context, const char *text, const char *end) {
    _Static_assert(PASSEL_MAX_C_VALUES == 1024, "the message states it");
    cv_request *request = context;
    if (request->listed_count == PASSEL_MAX_C_VALUES)
        return "at most 1024 values";
    double *c = &request->c_values[request->listed_count++];
    return cli_number(text, end, c) && *c > 0 ? NULL : "numbers above 0, as in 0.1,1,10";
}

static const char *contradiction(const cv_request *request) {
    if (request->listed_count && (request->plan.c_count || request->plan.first_c != 0))
        return "--c-values lists every C, so it goes without -c and --c-count";
    if (request->plan.folds && request->train.folds)
        return "--fold-file gives the folds, so it goes without --folds";
    if (cli_is_dash(request->train.model) || cli_is_dash(request->fits_folder))
        return "the scores take stdout, so models need files";
    return NULL;
}

static void parse_request(int argc, char **argv, cv_request *request) {
    train_request *train = &request->train;
    passel_cv_options *plan = &request->plan;
    const cli_rows objective = objective_rows(&train->objective);
    const cli_rows fitting = train_fitting_rows(train);
    const cli_option table[] = {
        {"output", 'o', "MODEL", "Fit all the rows at the best C, and write the model here",
         .text = &train->model},
        {"folds", 0, "K", "How many folds (default 5)", .count = &plan->folds},
        {"fold-file", 0, "FILE", "One fold number a line, for each row; -1 is never held out",
         .text = &train->folds},
        {"metric", 0, "M",
         "accuracy (default), log-loss or auc; rmse (default) or r2 in regression",
         .text = &plan->metric},
        {"cost", 'c', "C", "The first C (default: from the data)", .positive = &plan->first_c},
        {"c-count", 0, "N", "Try N values of C, each twice the last", .count = &plan->c_count},
        {"c-values", 0, "A,B", "Try these values of C, in this order", .list = {take_c, request}},
        {"save-fits", 0, "DIR", "Write fold K's model for the Jth C as DIR/fold-K-c-J.model",
         .text = &request->fits_folder},
        {.included = objective.rows},
        {.included = fitting.rows},
        {0},
    };
    cli_parse(&(cli_syntax){"DATA...", HELP, table, .data = &train->data}, argc, argv);
    if (contradiction(request)) {
        fprintf(stderr, "%s: %s\n", argv[0], contradiction(request));
        exit(EXIT_USAGE);
    }
    train_settle(train, argv[0]);
}

static passel_status save_fit(const cv_request *request, const passel_cv_fit *fit,
                              passel_error *error) {
    char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%.*s/fold-%d-c-%d.model", PATH_MAX, request->fits_folder,
             fit->fold + 1, fit->step + 1);
    if (workload_check_output(&request->train, path, error))
        return error->status;
    return passel_model_save(fit->model, path, error);
}

static passel_status follow_fit(const passel_cv_fit *fit, void *context, passel_error *error) {
    cv_request *request = context;
    progress_show_fit(&request->view, fit);
    passel_status status = request->fits_folder ? save_fit(request, fit, error) : PASSEL_OK;
    return signals_came(NULL) ? (error->status = PASSEL_INTERRUPTED) : status;
}

static passel_status complete_plan(cv_request *request, const passel_machine *machine,
                                   passel_error *error) {
    passel_cv_options *plan = &request->plan;
    if (request->listed_count) {
        plan->c_values = request->c_values;
        plan->c_count = request->listed_count;
    }
    plan->on_fit = follow_fit;
    plan->context = request;
    const char *path = request->train.folds;
    if (passel_cv_check_options(machine, &request->train.options, plan, error) ||
        (path && passel_folds_read(path, &request->fold_of_row, &request->fold_rows, error)))
        return error->status;
    plan->fold_of_row = request->fold_of_row;
    return request->fits_folder ? cli_make_folder(request->fits_folder, error) : PASSEL_OK;
}

static int report(const cv_request *request, const workload *work, const passel_validation *found) {
    const train_request *train = &request->train;
    if (!train->json)
        cv_print_table(found);
    else if (cli_print_json(cv_json(found, work, train->model != NULL)))
        return EXIT_FAULT;
    cv_print_notes(found, train);
    return found->outcome == PASSEL_STALLED ? EXIT_STALLED : 0;
}

static passel_status search(cv_request *request, const workload *work, passel_validation **found,
                            passel_model **model, passel_error *error) {
    const train_request *train = &request->train;
    const char *checkpoint = train->options.checkpoint;
    /* A fit's model may be half written at any time. */
    if (checkpoint || request->fits_folder) {
        request->train.options.should_stop = signals_came;
        signals_defer();
    }
    if (passel_cross_validate(work->machine, work->data, &train->options, &request->plan, found,
                              train->model ? model : NULL, error))
        return signals_explain(work->machine, checkpoint, error);
    signals_defer();
    error->status = (*found)->cut_short && signals_came(NULL) ? PASSEL_INTERRUPTED : PASSEL_OK;
    return signals_explain(work->machine, checkpoint, error);
}

int command_cv(int argc, char **argv) {
    cv_request request = {.train = {.searches = true, .options = passel_default_options()}};
    parse_request(argc, argv, &request);
    train_request *train = &request.train;
    signals_start(false);
    passel_error error;
    workload work = {0};
    passel_validation *found = NULL;
    passel_model *model = NULL;
    bool failed = workload_open(&work, train, &error) ||
                  complete_plan(&request, work.machine, &error) ||
                  progress_start(&request.view, train->quiet, false, &error) ||
                  workload_read(&work, train, &error) ||
                  cli_check_row_count(train->folds, "fold", request.fold_rows, work.data, &error) ||
                  search(&request, &work, &found, &model, &error) ||
                  (model && passel_model_save(model, train->model, &error));
    progress_stop(&request.view);
    int status = failed ? cli_report(&error) : report(&request, &work, found);
    passel_validation_free(found);
    passel_model_free(model);
    free(request.fold_of_row);
    workload_close(&work, train);
    return status;
}
