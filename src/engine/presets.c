#include "engine/presets.h"

typedef struct {
    const char *name, *rule, *schedule, *exchange;
    int replicas; /* 0 leaves them to the plan */
} preset;

static const preset PRESETS[] = {
    {"auto", NULL, NULL, NULL, 0},
    {"sgd", "sgd", "serial", NULL, 1},
    {"hogwild", "sgd", "lock-free", NULL, 1},
    {"cyclades", "sgd", "cyclades", NULL, 1},
    {"cyclades-hot", "sgd", "cyclades-hot", NULL, 1},
    {"hogwild++", "sgd", "lock-free", "token", 0},
    {"cyclades++", "sgd", "cyclades", "token", 0},
    {"lms", "sgd", NULL, "sampled", 0},
    {"dsm", "sgd", "mini-batch", "neighbours", 0},
    {"round-robin", "sgd", "round-robin", NULL, 1},
    {"mini-batch", "sgd", "mini-batch", NULL, 1},
    {"admm", "admm", NULL, NULL, 0},
    {"psra-hgadmm", "admm", NULL, "groups", 0},
    {"admmlib", "admm", NULL, "leader-ring", 0},
    {"ad-admm", "admm", NULL, "master", 0},
};

const char *preset_name(int position) {
    return position < (int)COUNT_OF(PRESETS) ? PRESETS[position].name : NULL;
}

static void fill_in(const char **axis, const char *choice) {
    if (is_auto(*axis))
        *axis = choice;
}

passel_options preset_apply(const passel_options *options) {
    passel_options full = *options;
    fill_in(&full.method, "auto");
    if (full.design || full.strategy || full.budget != 0)
        fill_in(&full.exchange, "sampled");
    if (names_graph(&full))
        fill_in(&full.exchange, "neighbours");
    bool names_exchange = !is_auto(full.exchange) && !is_named(full.exchange, "all-reduce");
    for (const preset *row = PRESETS; row < PRESETS + COUNT_OF(PRESETS); row++) {
        if (!is_named(full.method, row->name))
            continue;
        full.method = row->name;
        fill_in(&full.rule, row->rule);
        fill_in(&full.schedule, row->schedule);
        fill_in(&full.exchange, row->exchange);
        if (full.replicas == 0 && !names_exchange)
            full.replicas = row->replicas;
    }
    if (full.step != 0 || is_named(full.exchange, "token") || is_named(full.schedule, "mini-batch"))
        fill_in(&full.rule, "sgd");
    if (is_named(full.rule, "admm"))
        fill_in(&full.schedule, "serial");
    if (full.l1_ratio > 0)
        fill_in(&full.rule, "proximal");
    return full;
}

schedule_kind schedule_asked(const passel_options *options) {
    for (int kind = 0; kind < SCHEDULE_COUNT; kind++)
        if (is_named(options->schedule, SCHEDULE_NAMES[kind]))
            return kind;
    return SCHEDULE_SERIAL;
}
