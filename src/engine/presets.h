/* The named methods. Each is a choice of rule, schedule and exchange. */
#ifndef PASSEL_ENGINE_PRESETS_H
#define PASSEL_ENGINE_PRESETS_H

#include "engine/plan.h"

#include <string.h>

static inline bool is_auto(const char *name) {
    return !name || !strcmp(name, "auto");
}

static inline bool is_named(const char *name, const char *wanted) {
    return name && !strcmp(name, wanted);
}

static inline bool names_graph(const passel_options *options) {
    return options->neighbours.kind || options->neighbours.degree || options->neighbours.graph;
}

/* NULL beyond the last. */
const char *preset_name(int position);
/* Fills in the axes that the user left open, from the method or from what the other options imply.
 * A known method's name becomes a static string. */
passel_options preset_apply(const passel_options *options);
/* SCHEDULE_SERIAL unless the options name another. */
schedule_kind schedule_asked(const passel_options *options);

#endif
