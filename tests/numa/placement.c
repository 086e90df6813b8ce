/* Trains on a machine with several NUMA nodes, and asks the kernel where each worker ran and where
 * its shard and replica lay. The linker sends the engine's calls through the __wrap_ functions.
 *
 * Usage: numa_placement DATA THREADS METHOD SCHEDULE PLACEMENT, where "-" leaves the default. */
#include "engine/replicas.h"
#include "numa/team.h"
#include "solvers/problem.h"

#include <numaif.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096, HUGE_PAGE = 2 << 20, MOST_NODES = 64 };

typedef struct {
    int64_t seen, right;
} score;

static struct {
    const passel_layout *layout;
    const char *placement;
    const problem *task;
    const replica_set *replicas;
    atomic_long tasks, stray_tasks;
    score shards, views;
} watch;

static int planned_node(int worker) {
    const passel_domain *domain = watch.layout->domains;
    while (worker >= domain->first_worker + domain->worker_count)
        domain++;
    return domain->node;
}

typedef struct {
    team_task *task;
    void *context;
} watched_task;

static void run_watched(void *context, int worker) {
    const watched_task *job = context;
    unsigned before = 0, after = 0;
    getcpu(NULL, &before);
    job->task(job->context, worker);
    getcpu(NULL, &after);
    watch.tasks++;
    watch.stray_tasks += (int)before != planned_node(worker) || after != before;
}

void __real_team_run(const team *workers, team_task *task, void *context);
void __wrap_team_run(const team *workers, team_task *task, void *context) {
    __real_team_run(workers, run_watched, &(watched_task){task, context});
}

passel_status __real_problem_start(problem *task, passel_error *error);
passel_status __wrap_problem_start(problem *task, passel_error *error) {
    watch.task = task;
    return __real_problem_start(task, error);
}

void __real_replicas_start(replica_set *set, const dealer *deal, problem *task, arena *memory);
void __wrap_replicas_start(replica_set *set, const dealer *deal, problem *task, arena *memory) {
    watch.replicas = set;
    __real_replicas_start(set, deal, task, memory);
}

/* Counts the pages of the whole `granule`s in a range, by node. Untouched pages have none. */
static void count_pages(const void *begin, const void *end, uintptr_t granule, int64_t *by_node) {
    uintptr_t last = (uintptr_t)end & -granule;
    for (uintptr_t at = ((uintptr_t)begin + granule - 1) & -granule; at < last; at += PAGE) {
        int node = -1;
        if (move_pages(0, 1, (void *[]){(void *)at}, NULL, &node, 0) == 0 && node >= 0)
            by_node[node % MOST_NODES]++;
    }
}

/* Interleaved pages are right up to half of them on one node. */
static void judge_pages(const int64_t *by_node, int home, score *total) {
    int64_t seen = 0, right = 0;
    for (int node = 0; node < MOST_NODES; node++)
        seen += by_node[node];
    for (int node = 0; node < MOST_NODES; node++) {
        if (!strcmp(watch.placement, "interleaved"))
            right += min_of(by_node[node], seen / 2);
        else if ((node != home) == !strcmp(watch.placement, "remote"))
            right += by_node[node];
    }
    total->seen += seen;
    total->right += right;
}

static uintptr_t largest_page(void) {
    char line[64] = "";
    FILE *setting = fopen("/sys/kernel/mm/transparent_hugepage/enabled", "re");
    bool huge = setting && fgets(line, sizeof line, setting) && !strstr(line, "[never]");
    if (setting)
        fclose(setting);
    return huge ? HUGE_PAGE : PAGE;
}

/* A page that two domains' shards share may lie in either. */
static void judge_shard(const passel_domain *domain) {
    const sparse_rows *rows = watch.task->rows;
    int last = domain->first_worker + domain->worker_count - 1;
    int64_t begin = rows->start[problem_rows_of(watch.task, domain->first_worker).begin];
    int64_t end = rows->start[problem_rows_of(watch.task, last).end];
    int64_t by_node[MOST_NODES] = {0};
    count_pages(rows->column + begin, rows->column + end, largest_page(), by_node);
    count_pages(rows->value + begin, rows->value + end, largest_page(), by_node);
    judge_pages(by_node, domain->node, &watch.shards);
}

/* A replica that several domains share has no one right place. */
static void judge_view(int worker) {
    const post *place = &watch.replicas->seating->posts[worker];
    if (worker != place->sharers.begin ||
        planned_node(worker) != planned_node((int)place->sharers.end - 1) ||
        !strcmp(watch.placement, "interleaved"))
        return;
    const float *view = watch.replicas->view[place->replica];
    int64_t by_node[MOST_NODES] = {0};
    count_pages(view, view + watch.task->rows->column_count, PAGE, by_node);
    judge_pages(by_node, planned_node(worker), &watch.views);
}

static void look(const passel_progress *progress, void *context) {
    (void)context;
    if (progress->epoch != 1)
        return;
    for (int i = 0; i < watch.layout->domain_count; i++)
        if (watch.layout->domains[i].worker_count > 0)
            judge_shard(&watch.layout->domains[i]);
    for (int worker = 0; watch.replicas && worker < watch.layout->worker_count; worker++)
        judge_view(worker);
}

static int give_verdict(char **words, int replicas) {
    bool views_due = replicas >= watch.layout->domain_count && strcmp(words[4], "interleaved") != 0;
    bool passed = watch.tasks > 0 && watch.stray_tasks == 0 && watch.shards.seen > 0 &&
                  watch.shards.right == watch.shards.seen && (watch.views.seen > 0 || !views_due) &&
                  watch.views.right == watch.views.seen;
    printf("%-4s %-10s %2s %-10s %-9s %-11s tasks %ld/%ld, shard pages %ld/%ld, replica pages "
           "%ld/%ld\n",
           passed ? "ok" : "FAIL", words[0], words[1], words[2], words[3], words[4],
           watch.tasks - watch.stray_tasks, (long)watch.tasks, watch.shards.right,
           watch.shards.seen, watch.views.right, watch.views.seen);
    return !passed;
}

static const char *unless_dash(const char *word) {
    return strcmp(word, "-") != 0 ? word : NULL;
}

int main(int argc, char **argv) {
    if (argc != 6)
        return 2;
    passel_options options = passel_default_options();
    options.method = unless_dash(argv[3]);
    options.rule = strcmp(argv[3], "auto") ? NULL : "dual"; /* the one with replicas */
    options.schedule = unless_dash(argv[4]);
    options.max_epochs = 1;
    options.on_progress = look;
    watch.placement = argv[5];
    passel_machine *machine = NULL;
    passel_data *data = NULL;
    passel_model *model = NULL;
    passel_report report;
    passel_error error;
    bool failed = passel_machine_open(NULL, (int)strtol(argv[2], NULL, 10), &machine, &error) ||
                  (unless_dash(argv[5]) && passel_machine_place(machine, argv[5], &error));
    watch.layout = failed ? NULL : passel_machine_layout(machine);
    failed = failed || passel_data_read(machine, argv[1], &data, &error) ||
             passel_train(machine, data, &options, &model, &report, &error);
    int status =
        failed ? printf("FAIL %s\n", error.message) != 0 : give_verdict(argv + 1, report.replicas);
    passel_model_free(model);
    passel_data_free(data);
    passel_machine_free(machine);
    return status;
}
