/* Passel: certified sparse linear models on every core.
 *
 * A call that can fail returns a status and, unless that is PASSEL_OK, fills `error` and leaves
 * nothing to free. The library never prints or exits, and holds no global state. The path "-"
 * names stdin or stdout. Every `_free` function takes NULL. */
#ifndef PASSEL_H
#define PASSEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define PASSEL_VERSION "0.1.0"

/* ---- Errors ---- */

typedef enum {
    PASSEL_OK = 0,
    PASSEL_BAD_DATA,  /* a file's content was refused */
    PASSEL_IO_FAILED, /* a read or write failed */
    PASSEL_NO_MEMORY,
    PASSEL_BAD_USAGE,   /* an option is out of range, or options contradict each other */
    PASSEL_INTERRUPTED, /* by the caller's `should_stop`, in a call that has no partial result */
} passel_status;

typedef struct {
    passel_status status;
    char message[4608]; /* one line; "file:line: cause" for bad data */
} passel_error;

/* ---- Machines: which workers run, and where ---- */

typedef struct passel_machine passel_machine;

enum { PASSEL_MAX_WORKERS = 4096 };
/* The arithmetic follows the workers, so a deterministic run cannot take their number from the
 * cores. The command and the estimators plan this many, unless told otherwise. */
enum { PASSEL_DETERMINISTIC_WORKERS = 8 };

/* One NUMA domain that has usable CPUs. Its workers are numbered consecutively. */
typedef struct {
    int node; /* the operating system's number */
    int cpu_count;
    const int *cpus; /* the operating system's numbers, ascending */
    int first_worker;
    int worker_count; /* 0 if there are fewer workers than domains and this one got none */
} passel_domain;

typedef struct {
    int domain_count;
    const passel_domain *domains;
    const double *link_costs; /* domain_count by domain_count relative distances; 10 is local */
    int worker_count;
    const int *worker_cpus; /* the CPU that each worker is planned on */
    /* Like link_costs: the GB/s at which a row's domain reads a column's. NULL until measured. */
    const double *link_rates;
} passel_layout;

/* Plans `threads` workers; 0 means one per physical core that affinity and cgroup quota allow.
 * With `xml_path`, or else HWLOC_XMLFILE in the environment, the plan is for that hwloc topology,
 * and it runs here unpinned. */
passel_status passel_machine_open(const char *xml_path, int threads, passel_machine **machine,
                                  passel_error *error);
/* Runs the same workers, for the same results, on at most this many threads. If that is fewer than
 * were planned, they are not pinned. */
void passel_machine_limit_threads(passel_machine *machine, int most);
const passel_layout *passel_machine_layout(const passel_machine *machine);
/* Times a pinned thread of each domain as it reads each domain's memory, and replaces the layout's
 * link costs with 10 times the local rate over the link's. Refuses a described machine. */
passel_status passel_machine_measure(passel_machine *machine, passel_error *error);
/* For benchmarks. Later calls pin every worker to a core, and put its memory in its own domain
 * ("local"), in all of them ("interleaved") or in a far one ("remote"); they fail if they cannot.
 */
passel_status passel_machine_place(passel_machine *machine, const char *placement,
                                   passel_error *error);
void passel_machine_free(passel_machine *machine);
/* The bytes that this process's control groups allow, or INFINITY. */
double passel_memory_limit(void);

/* ---- Data ---- */

typedef struct passel_data passel_data;

typedef struct {
    int64_t rows;
    int64_t features; /* distinct indices that have a nonzero value */
    int64_t nonzeros;
} passel_shape;

/* Reads labelled rows, as LIBSVM text or converted, plain or compressed, from a file or a pipe. */
passel_status passel_data_read(const passel_machine *machine, const char *path, passel_data **data,
                               passel_error *error);
/* The same, asking `should_stop` on the calling thread after every few megabytes. */
passel_status passel_data_read_until(const passel_machine *machine, const char *path,
                                     bool (*should_stop)(void *context), void *context,
                                     passel_data **data, passel_error *error);
/* Reads the files that a list names, one on each line, as one set of rows. `vet`, unless NULL, sees
 * each path before any file is read, and may refuse it. */
typedef passel_status passel_path_check(const char *path, void *context, passel_error *error);
passel_status passel_data_read_list(const passel_machine *machine, const char *list_path,
                                    passel_path_check *vet, void *context, passel_data **data,
                                    passel_error *error);

/* Several files of any kinds as one set of rows, in this order. Some may be empty. */
typedef struct {
    const char *const *paths;
    int64_t count;
    bool listed;                        /* each path is a list, as for passel_data_read_list */
    passel_path_check *vet;             /* NULL, or as there */
    bool (*should_stop)(void *context); /* NULL, or as for passel_data_read_until */
    void *context;                      /* for both of those */
    /* For passel_score, passel_data_to_matrix and passel_data_save: keep each value's float64,
     * also where training takes its float32. */
    bool every_digit;
} passel_files;

passel_status passel_data_read_files(const passel_machine *machine, const passel_files *files,
                                     passel_data **data, passel_error *error);
/* Writes a binary copy, which every reader knows by its content. Data that is read from one such
 * file alone maps it, and has a sleeping thread until it is freed: if another process comes to
 * write to the file, that thread first moves the rows into memory. */
passel_status passel_data_save(const passel_machine *machine, const passel_data *data,
                               const char *path, passel_error *error);
/* Reads, with `every_digit`, and saves. For prediction, the rows may all lack labels. */
passel_status passel_convert(const passel_machine *machine, const passel_files *files,
                             const char *path, passel_shape *shape, passel_error *error);
passel_shape passel_data_shape(const passel_data *data);
/* What messages call the data. It lasts as long. */
const char *passel_data_name(const passel_data *data);
void passel_data_free(passel_data *data);
/* Reads one weight a line, for passel_options.row_weights. Release `weights` with free. */
passel_status passel_row_weights_read(const char *path, double **weights, int64_t *count,
                                      passel_error *error);

/* ---- Inspection: what data looks like, and how its rows conflict, that is, share features ---- */

enum { PASSEL_MAX_BANDS = 20, PASSEL_MAX_BATCH_SIZES = 6, PASSEL_PROBE_ROWS = 64 };

typedef struct {
    double label;
    int64_t rows;
} passel_class;

/* The features that are in `least` to `most` rows. */
typedef struct {
    int64_t least, most;
    int64_t features, nonzeros;
} passel_frequency_band;

/* Over the features, of how many rows hold each. */
typedef struct {
    int64_t median, percentile_90, percentile_99, most;
    int band_count;
    passel_frequency_band bands[PASSEL_MAX_BANDS];
} passel_frequencies;

/* Hogwild!'s measures, without the intercept. A row with any feature conflicts with itself. */
typedef struct {
    int64_t omega;           /* the most nonzeros in a row */
    double delta;            /* the greatest share of the rows that hold one feature */
    double rho, rho_at_most; /* bounds on the greatest share of the rows that one conflicts with */
    double mean_rho;         /* that share on average, over PASSEL_PROBE_ROWS random rows */
    double shared_features;  /* by two different rows, on average */
} passel_sparsity;

/* A batch's connected components, and the rows in the largest, on average. */
typedef struct {
    double count, largest;
} passel_components;

typedef struct {
    int rows;
    int batches;      /* that were sampled */
    int hot_features; /* the commonest; without them a row expects at most one conflict a batch */
    int64_t hot_nonzeros;
    passel_components with_hot, without_hot;
} passel_batch;

/* The SGD method that suits the data on a machine, in the terms of passel_options. */
typedef struct {
    const char *method, *schedule; /* static strings; the schedule is NULL for the method's own */
    int batch_rows;
    char reason[320];
} passel_advice;

typedef struct {
    passel_shape shape;
    int64_t empty_rows;
    double least_label, greatest_label;
    int64_t class_count;   /* 0 if the labels are not classes */
    passel_class *classes; /* by ascending label */
    passel_frequencies frequencies;
    passel_sparsity sparsity;
    int batch_count;
    passel_batch batches[PASSEL_MAX_BATCH_SIZES]; /* by ascending size */
    passel_advice advice;
} passel_inspection;

/* Takes time linear in the data. The seed chooses the sampled rows. */
passel_status passel_inspect(const passel_machine *machine, const passel_data *data, uint64_t seed,
                             passel_inspection **inspection, passel_error *error);
void passel_inspection_free(passel_inspection *inspection);

/* ---- Models ---- */

typedef struct passel_model passel_model;

/* Fails as a later save to `path` would for want of a directory or permission; changes nothing. */
passel_status passel_check_writable(const char *path, passel_error *error);
/* Every write replaces a regular file atomically, keeping its mode and following symbolic links.
 * A pipe or a device is written straight through. */
passel_status passel_write_file(const char *path, const void *bytes, size_t size,
                                passel_error *error);
passel_status passel_model_save(const passel_model *model, const char *path, passel_error *error);
/* Reads Passel's format or LIBLINEAR's. */
passel_status passel_model_load(const char *path, passel_model **model, passel_error *error);
/* Tells a model from data by its content. Sets one of `model` and `data`, and the other to NULL. */
passel_status passel_read_model_or_data(const passel_machine *machine, const char *path,
                                        passel_model **model, passel_data **data,
                                        passel_error *error);
passel_status passel_model_export_tsv(const passel_model *model, const char *path,
                                      passel_error *error);
/* PASSEL_BAD_DATA, with the reason, for labels or indices that the format cannot hold. */
passel_status passel_model_export_liblinear(const passel_model *model, const char *path,
                                            passel_error *error);
void passel_model_free(passel_model *model);

/* The arrays are the model's own, and last as long. */
typedef struct {
    int64_t class_count;    /* 0 for regression */
    const double *labels;   /* ascending */
    int64_t feature_count;  /* an L1 model's file leaves out the features that have no weight */
    const int64_t *indices; /* ascending */
    int64_t vector_count;   /* 1, for the larger of two labels or regression; else one a class */
    const double *weights;  /* vector after vector: a weight for each feature, then the intercept */
    /* How it was trained. A number that the file did not hold is NaN, or 0 for `data_rows`. */
    const char *loss;
    double c, l1_ratio;
    bool intercept;
    const double *class_weights; /* NULL, or for each class, without the factors of `balanced` */
    bool balanced, had_row_weights;
    double tolerance, objective, gap;
    int64_t data_rows, data_features;
    const char *liblinear_solver; /* NULL unless read from its format; `loss` is then the nearest */
} passel_model_view;

passel_model_view passel_model_describe(const passel_model *model);

/* ---- Mixing designs: which replicas exchange in a round, and with what weights ---- */

typedef struct passel_graph passel_graph;
typedef struct passel_design passel_design;

enum { PASSEL_MAX_DESIGN_NODES = 256, PASSEL_MAX_DESIGN_LINKS = 4096 };
#define PASSEL_MIN_LINK_COST 1e-12
#define PASSEL_MAX_LINK_COST 1e12

/* Reads a connected graph: one link a line, as "u v cost", with nodes counted from 0. */
passel_status passel_graph_read(const char *path, passel_graph **graph, passel_error *error);
/* Joins every two domains that have workers, at the mean of their link costs in both directions. */
passel_status passel_graph_of_layout(const passel_layout *layout, passel_graph **graph,
                                     passel_error *error);
int passel_graph_nodes(const passel_graph *graph);
void passel_graph_free(passel_graph *graph);

/* {0} gives the defaults. */
typedef struct {
    const char *cost_model; /* NULL or "hop", "matchings", "unicast", "broadcast" */
    /* NULL or "columns", "vanilla", "periodic", "matcha", "fastest", "greedy", "sparsify", "lms" */
    const char *strategy;
    double budget; /* a fraction of the cost of every link; 0 searches for the lowest objective */
    uint64_t seed;
    bool compare; /* also run the simpler strategies, for passel_design_comparison */
    bool quick; /* "columns" as training runs it, in milliseconds: without the candidates of LMS */
    bool (*should_stop)(void *context); /* asked between the steps of the solver */
    void *stop_context;
} passel_design_options;

typedef struct {
    const char *strategy, *cost_model; /* static strings */
    int nodes;
    int candidates;
    double budget;
    double rho;       /* the expected squared disagreement that a round leaves, at worst */
    double rho_bound; /* the solver's proven lower bound for these candidates and budget, or NaN */
    double cost;      /* of a round, on average */
    double objective; /* cost / (1 - sqrt(rho))^2; infinite if the strategy does not converge */
    double seconds;
} passel_design_summary;

/* Refuses the options that passel_design_make would refuse for any graph. */
passel_status passel_design_check_options(const passel_design_options *options,
                                          passel_error *error);
/* Runs on the calling thread alone. An infeasible budget is PASSEL_BAD_USAGE. */
passel_status passel_design_make(const passel_graph *graph, const passel_design_options *options,
                                 passel_design **design, passel_error *error);
passel_design_summary passel_design_describe(const passel_design *design);
/* The strategies that were compared, with the design's own last. */
const passel_design_summary *passel_design_comparison(const passel_design *design, int *count);
passel_status passel_design_save(const passel_design *design, const char *path,
                                 passel_error *error);
/* Recomputes rho and the cost, and refuses a file that disagrees or does not converge. */
passel_status passel_design_load(const char *path, passel_design **design, passel_error *error);
/* For Graphviz: every link that is ever drawn, with how often and at what mean weight. */
passel_status passel_design_export_dot(const passel_design *design, const char *path,
                                       passel_error *error);
void passel_design_free(passel_design *design);

/* ---- Stragglers: what waiting for neighbours costs, when task times vary ---- */

/* Who waits for whom. {0} is an expander of degree 4. */
typedef struct {
    const char *kind; /* NULL or "expander", "ring", "clique" */
    /* In-neighbours of each node, or all the others if they are fewer. 0 is 4, or 1 for a ring. */
    int degree;
    const passel_graph *graph; /* in place of those two; its costs are ignored */
} passel_neighbours;

/* A task takes (1 - variability) + variability * a draw of mean 1. */
typedef struct {
    const char *distribution; /* NULL or "exponential", "uniform", "pareto" */
    double variability;       /* from 0 to 1 */
} passel_task_times;

/* With the seed of a training run, the graph and the draws are that run's. */
typedef struct {
    int nodes; /* at most PASSEL_MAX_WORKERS */
    passel_neighbours neighbours;
    passel_task_times times;
    uint64_t seed;
} passel_scenario;

/* A theta is a mean iteration time, in mean task times. */
typedef struct {
    int degree; /* on average */
    int diameter;
    double spectral_gap;
    double theta_simulated, theta_model, theta_clique;
} passel_simulation;

/* Runs to the last of `marks`, which are ascending numbers of iterations. `reached_at` gets the
 * time by which every node had done each. Runs on the calling thread alone. */
passel_status passel_simulate(const passel_scenario *scenario, const int64_t *marks,
                              int64_t mark_count, double *reached_at, passel_simulation *result,
                              passel_error *error);

typedef struct {
    int degree;              /* the least theta over spectral gap; nodes - 1 is the clique */
    double time_over_clique; /* that quotient, over the clique's */
    int degree_by_bound;     /* if the clique too is judged by the formulas for sparse graphs */
} passel_degree_advice;

/* By the model alone: among rings if the scenario has one, and otherwise among expanders. */
passel_status passel_advise_degree(const passel_scenario *scenario, passel_degree_advice *advice,
                                   passel_error *error);

/* ---- Training ---- */

/* What has crossed between NUMA domains or ranks, or between the agents of a mixing design. */
typedef struct {
    int64_t
        exchanged_bytes;    /* model data: weights, and the sums of certificates and Newton steps */
    double weighted_bytes;  /* the same, each times its link's cost over the local cost */
    int64_t borrowed_bytes; /* rows that one agent read from another's shard */
    double mixing_cost;     /* of the matrices drawn, in the design's cost model */
} passel_traffic;

/* The state after one epoch. */
typedef struct {
    double label; /* the positive class of the problem being solved */
    int64_t epoch;
    double seconds;
    double passes;
    int64_t rounds;   /* so far, of all classes */
    double objective; /* the lowest so far, which `model` may have left; NaN unless `proven` */
    double gap;       /* an estimate unless `proven` */
    bool proven;
    passel_traffic traffic;
    const passel_model *model; /* as it stands, during the call; NULL unless `proven` */
} passel_progress;

#define PASSEL_MIN_C 1e-20
#define PASSEL_MAX_C 1e20
/* A row's or a class's weight is 0, or within these. */
#define PASSEL_MIN_WEIGHT 1e-100
#define PASSEL_MAX_WEIGHT 1e20

typedef struct {
    double label, weight;
} passel_class_weight;

typedef struct {
    const char *loss; /* NULL or "logistic", "hinge", "squared-hinge", "squared" */
    double c;
    double l1_ratio; /* from 0 to 1 */
    bool intercept;
    /* A row counts as often as its own weight times its class's. Weights are finite and not
     * negative; those left out are 1. */
    const double *row_weights; /* NULL, or one for each row */
    const passel_class_weight *class_weights;
    int64_t class_weight_count;
    bool balanced;               /* also weighs the classes so that their rows count alike in all */
    const passel_model *initial; /* to start from; features and classes that it lacks start at 0 */
    double tolerance;            /* stop once the relative gap is proven at most this */
    int64_t max_epochs;          /* for each class; 0 means no limit */
    double max_seconds;          /* 0 means no limit */
    int replicas;                /* 0 chooses from the machine and the data */
    uint64_t seed;
    bool deterministic;
    /* NULL or "auto", "sgd", "hogwild", "cyclades", "cyclades-hot", "hogwild++", "cyclades++",
     * "lms", "dsm", "round-robin", "mini-batch", "admm", "psra-hgadmm", "admmlib", "ad-admm". It
     * sets those of the next three that are left open. */
    const char *method;
    const char *rule; /* NULL or "auto", "dual", "newton", "proximal", "sgd", "admm" */
    /* NULL or "auto", "serial", "lock-free", "cyclades", "cyclades-hot", "round-robin",
     * "mini-batch" */
    const char *schedule;
    /* NULL or "auto", "all-reduce", "sampled", "token", "neighbours", "groups", and for the admm
     * rule "leader-ring", "master" */
    const char *exchange;
    const char *kernels;    /* NULL or "auto", "portable", "avx2", "avx512" */
    const char *all_reduce; /* across ranks: NULL or "auto", "dense", "ring", "psr" */
    int rounds;             /* exchanges in an epoch; 0 chooses */
    double step;            /* of the sgd rule's first epoch; 0 chooses */
    int batch_rows;         /* under the cyclades and mini-batch schedules; 0 chooses */
    /* For the sampled exchange, which each of them implies: a design, or how to make one. */
    const passel_design *design;
    const char *strategy;
    double budget;
    passel_neighbours neighbours; /* for the neighbours exchange, which any but {0} implies */
    /* After each round a replica is held up for this many seconds, times a draw of `delay_times`.
     */
    double delay;
    passel_task_times delay_times;
    /* For the admm rule under the groups, leader-ring and master exchanges. */
    int group_size;      /* the hosts, or ranks, that go on without the rest; 0 is half of them */
    int staleness;       /* the groups in a row that one of them may miss; 0 is 5 */
    bool shard_by_label; /* sorts a copy of the rows by label, to make the shards unlike */
    bool profile;        /* times each worker, for the report's `barriers` and `critical_seconds` */
    bool prove_every_epoch;
    void (*on_progress)(const passel_progress *progress, void *context);
    /* NULL, or a file that the state is saved to as training goes, and when a limit ends it. A
     * call with the same data and options resumes from it: see docs/long-jobs.md. `max_epochs` then
     * counts the earlier runs' too. A failed save fails the call. */
    const char *checkpoint;
    /* Asked on the calling thread, after each epoch and every 10 ms within one. True ends the run
     * as a limit does. */
    bool (*should_stop)(void *context);
    void *progress_context; /* for both of those */
    /* A fit that `should_stop` ends is saved, and then fails with PASSEL_INTERRUPTED. That spares
     * the passes that would make and prove its model. */
    bool stop_interrupts;
} passel_options;

typedef enum {
    PASSEL_CONVERGED,
    PASSEL_LIMIT_REACHED, /* max_epochs or max_seconds */
    PASSEL_STALLED,       /* float64 allows no more progress, or the sgd rule's is too slow */
} passel_outcome;

/* All 0 unless the schedule works in batches. Only the cyclades schedules find components. */
typedef struct {
    int64_t rows;                                  /* in a full batch */
    int64_t hot_features;                          /* left out of the conflict graph */
    double mean_component, mean_largest_component; /* in rows; the second is over the batches */
    int64_t largest_component;
} passel_batches;

/* All 0 without a checkpoint. */
typedef struct {
    bool resumed;
    double earlier_passes; /* that earlier runs had made when they saved */
    int64_t saves;
    double save_seconds;
} passel_checkpoint_report;

typedef struct {
    passel_outcome outcome;
    double objective;
    double gap; /* a proven bound on (objective - optimum) / objective */
    int64_t classes;
    int64_t epochs;
    double passes;
    double seconds;
    int ranks;
    int threads, replicas;                                     /* in each rank */
    const char *method, *rule, *schedule, *exchange, *kernels; /* static strings */
    passel_traffic traffic;
    passel_batches batches;
    int64_t rounds;       /* of the rules that have replicas */
    double round_seconds; /* their mean length, without preparation and certificates; else 0 */
    /* With `profile`: the parallel steps, and the CPU time of each one's busiest worker plus that
     * of the serial steps between them. */
    int64_t barriers;
    double critical_seconds;
    passel_checkpoint_report checkpoint;
} passel_report;

passel_options passel_default_options(void);
/* Refuses the options that passel_train would refuse, before any data is read. */
passel_status passel_check_options(const passel_machine *machine, const passel_options *options,
                                   passel_error *error);
/* Minimises C * sum(weight * loss(y, w.x + b)) + l1_ratio * |w|_1 + (1 - l1_ratio) * |w|^2 / 2,
 * one-vs-rest beyond two classes. Every outcome gives a model. */
passel_status passel_train(const passel_machine *machine, const passel_data *data,
                           const passel_options *options, passel_model **model,
                           passel_report *report, passel_error *error);

/* ---- Cross-validation ---- */

enum { PASSEL_MAX_FOLDS = 1024, PASSEL_MAX_C_VALUES = 1024 };

/* One fold at one C. The pointers last for the call. */
typedef struct {
    int fold, step; /* from 0 */
    double c;
    const passel_model *model;
    const passel_report *report;
    double score;
} passel_cv_fit;

/* {0} gives the defaults. */
typedef struct {
    int folds; /* stratified by class and drawn from the options' seed; 0 means 5 */
    /* Instead, for each row a number up to PASSEL_MAX_FOLDS, or -1 never to hold it out. The folds
     * are the numbers in use, ascending. */
    const int32_t *fold_of_row;
    const double *c_values; /* tried in this order; NULL for doublings of `first_c` */
    int c_count;            /* 0 doubles until the score stops improving */
    double first_c;         /* 0 chooses from the data */
    /* NULL or "accuracy", "log-loss", "auc"; in regression NULL or "rmse", "r2". A held-out row
     * counts for its weight times its class's. */
    const char *metric;
    /* On the calling thread. A failure, with `error` filled, ends the search. */
    passel_status (*on_fit)(const passel_cv_fit *fit, void *context, passel_error *error);
    void *context;
    /* The checkpoint then holds every fit's model, and a search that resumes first gives the
     * earlier ones to `on_fit` again. Their reports have the outcome, objective, gap and epochs. */
    bool replay;
} passel_cv_options;

/* All the folds at one C. */
typedef struct {
    double c;
    const double *scores;   /* by fold; NaN where undefined, as AUC is on one class */
    double mean, deviation; /* of the defined scores; the sample standard deviation */
    double nonzero_weights; /* on average */
    double worst_gap;
    passel_outcome outcome; /* the worst */
} passel_cv_step;

typedef struct {
    const char *metric; /* a static string */
    int folds;
    int64_t rare_classes; /* with fewer rows than drawn folds; a lone row is never held out */
    int step_count;
    const passel_cv_step *steps;
    int best;       /* the step with the best mean; of equals, the one with the smallest C */
    bool cut_short; /* by max_seconds or should_stop; an unfinished step is dropped */
    passel_report refit;
    /* Over every fit and the refit. The seconds leave out `on_fit`. */
    passel_outcome outcome;
    double worst_gap, passes, seconds;
    passel_checkpoint_report checkpoint;
} passel_validation;

/* Reads one number a line, for `fold_of_row`. Release `folds` with free. */
passel_status passel_folds_read(const char *path, int32_t **folds, int64_t *count,
                                passel_error *error);
/* Refuses the options that passel_cross_validate would refuse, before any data is read. */
passel_status passel_cv_check_options(const passel_machine *machine, const passel_options *options,
                                      const passel_cv_options *plan, passel_error *error);
/* Trains each fold at each C under `options`, whose max_seconds bounds the whole. Unless `model` is
 * NULL, it then gets a fit of all the rows at the best C. */
passel_status passel_cross_validate(const passel_machine *machine, const passel_data *data,
                                    const passel_options *options, const passel_cv_options *plan,
                                    passel_validation **validation, passel_model **model,
                                    passel_error *error);
void passel_validation_free(passel_validation *validation);

/* ---- Prediction ---- */

/* A metric is NaN where it is undefined: all are without labels, or when a model of two classes
 * meets a label that it lacks. With more classes such a row is an error, and only the log loss is
 * NaN. Only the logistic loss has a log loss. Regression has `rmse` and `r2` alone. */
typedef struct {
    int64_t rows, nonzeros;
    int64_t unseen_nonzeros; /* of features that the model lacks; they are ignored */
    bool labelled;
    double accuracy;
    double majority_rate; /* the accuracy of always predicting the most common class */
    double log_loss;
    double auc;           /* beyond two classes, the mean of one-vs-rest areas */
    bool auc_approximate; /* there were too many scores to keep them all */
    double rmse, r2;
    int64_t unknown_label_rows;
    int64_t first_unknown_line; /* from passel_score, the row, counted from 1 */
    double first_unknown_label;
    char first_unknown_file[512]; /* that has that line; empty from passel_score */
} passel_scores;

/* Streams a data file whose rows all have labels, or all lack them. Unless `output_path` is NULL it
 * gets a line for each row: the predicted label and, with `probabilities`, one probability for each
 * class in ascending label order, tab-separated. */
passel_status passel_predict_file(const passel_machine *machine, const passel_model *model,
                                  const char *data_path, const char *output_path,
                                  bool probabilities, passel_scores *scores, passel_error *error);
passel_status passel_predict_files(const passel_machine *machine, const passel_model *model,
                                   const passel_files *files, const char *output_path,
                                   bool probabilities, passel_scores *scores, passel_error *error);
/* The same metrics for rows in memory, whose features are matched to the model's by index. A row
 * counts as often as its weight, unless `row_weights` is NULL. */
passel_status passel_score(const passel_machine *machine, const passel_model *model,
                           const passel_data *data, const double *row_weights,
                           passel_scores *scores, passel_error *error);

/* ---- Arrays: data, weights and predictions in the caller's memory ---- */

enum { PASSEL_MAX_COLUMNS = INT32_MAX - 1 };

typedef enum { PASSEL_INT32, PASSEL_INT64, PASSEL_FLOAT32, PASSEL_FLOAT64 } passel_type;

typedef struct {
    const void *items; /* aligned, and side by side */
    passel_type type;
    int64_t count;
} passel_array;

typedef enum {
    PASSEL_CSR, /* `outer`: where each row starts, and the end; `inner`: each entry's column */
    PASSEL_CSC, /* `outer`: where each column starts, and the end; `inner`: each entry's row */
    PASSEL_COO, /* `outer`: each entry's row; `inner`: its column */
    PASSEL_ROW_MAJOR, /* dense: `values` alone */
    PASSEL_COLUMN_MAJOR,
} passel_matrix_format;

/* Rows and columns count from 0. Entries may be in any order and may be 0; repeated ones add up. */
typedef struct {
    passel_matrix_format format;
    int64_t rows, columns;
    passel_array outer, inner, values;
} passel_matrix;

/* Gives the data that passel_data_read would, with column j as index j. Refuses NaN, infinity and
 * values above 3.4e38. The arrays are never written, but the data may use them in place: they
 * must stay as they are until it is freed. There is a label for each row; those are copied. */
passel_status passel_data_from_matrix(const passel_machine *machine, const passel_matrix *matrix,
                                      const double *labels, passel_data **data,
                                      passel_error *error);

typedef struct {
    int64_t least, largest; /* 0 and -1 if there are none */
} passel_indices;

passel_indices passel_data_indices(const passel_data *data);
/* Fills the arrays of a CSR matrix that has the data's shape, and a label for each row. Here and
 * below, column j is index j + `first_index`, and an index that has no column is refused. */
passel_status passel_data_to_matrix(const passel_machine *machine, const passel_data *data,
                                    int64_t first_index, const passel_matrix *target,
                                    double *labels, passel_error *error);

typedef struct {
    int64_t vectors, columns;
    double *weights;    /* vector after vector */
    double *intercepts; /* one for each vector */
} passel_weights;

passel_status passel_model_to_weights(const passel_model *model, int64_t first_index,
                                      const passel_weights *target, passel_error *error);
/* `about` gives the labels and how the weights were trained; its features and weights are ignored.
 */
passel_status passel_model_from_weights(const passel_weights *weights, int64_t first_index,
                                        const passel_model_view *about, passel_model **model,
                                        passel_error *error);
/* Writes w.x + b for each row and vector, row after row, in float64 on the values as they are.
 * With no machine it runs on the calling thread, and allocates only to copy integer values. */
passel_status passel_predict_matrix(const passel_machine *machine, const passel_weights *weights,
                                    const passel_matrix *matrix, double *margins,
                                    passel_error *error);
/* From the margins of a logistic model: for each row, a probability for each class. */
void passel_probabilities(const double *margins, int64_t rows, int64_t vectors,
                          double *probabilities);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
