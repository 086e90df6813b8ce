#include "numa/quota.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The fields of a line of mountinfo that matter here. */
typedef struct {
    const char *root; /* the group that the mount point shows */
    const char *point;
    const char *type;
    const char *options;
} mount;

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The number at `position` on a file's first line; 0 if there is none, as for "max". */
static double number_in(const char *folder, const char *name, int position) {
    char line[64];
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    char *cursor = fgets(line, sizeof line, file);
    fclose(file);
    double number = 0;
    for (int i = 0; cursor && i <= position; i++)
        number = strtod(cursor, &cursor);
    return number;
}

static double cpus_of(const char *folder, bool unified) {
    double time = number_in(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (time <= 0)
        return INFINITY;
    double period =
        unified ? number_in(folder, "cpu.max", 1) : number_in(folder, "cpu.cfs_period_us", 0);
    return period > 0 ? ceil(time / period) : INFINITY;
}

static double bytes_of(const char *folder, bool unified) {
    double bytes = number_in(folder, unified ? "memory.max" : "memory.limit_in_bytes", 0);
    return bytes > 0 ? bytes : INFINITY;
}

typedef struct {
    const char *controller;
    double (*quota_of)(const char *folder, bool unified);
} resource;

/* A child group cannot escape its parent's quota, so walk up to the mount point. */
static double hierarchy_quota(resource kind, const mount *mounted, const char *group,
                              bool unified) {
    size_t hidden = strcmp(mounted->root, "/") == 0 ? 0 : strlen(mounted->root);
    if (strncmp(group, mounted->root, hidden) != 0 || (group[hidden] && group[hidden] != '/'))
        return INFINITY;
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s", mounted->point, group + hidden) >= PATH_MAX)
        return INFINITY;
    double quota = INFINITY;
    for (;;) {
        quota = fmin(quota, kind.quota_of(folder, unified));
        char *slash = strrchr(folder + strlen(mounted->point), '/');
        if (!slash)
            return quota;
        *slash = '\0';
    }
}

static bool lists(const char *list, const char *name) {
    size_t length = strlen(name);
    for (const char *at = list; (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == ',') && (at[length] == '\0' || at[length] == ','))
            return true;
    return false;
}

/* The kernel writes a space or a backslash in a path as \040 or \134. */
static const char *unescape(char *path) {
    char *out = path;
    for (const char *in = path; *in; in++) {
        if (*in == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out++ = (char)((in[1] - '0') * 64 + (in[2] - '0') * 8 + (in[3] - '0'));
            in += 3;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return path;
}

/* A line is "id parent device root point options [tags] - type source options". */
static bool parse_mount(char *line, mount *mounted) {
    char *tail = strstr(line, " - ");
    if (!tail)
        return false;
    *tail = '\0';
    tail += strlen(" - ");
    for (int skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    char *root = strsep(&line, " ");
    char *point = strsep(&line, " ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    const char *options = strsep(&tail, "\n");
    if (!point || !options)
        return false;
    *mounted = (mount){unescape(root), unescape(point), type, options};
    return true;
}

static double mounted_quota(resource kind, const char *process, const char *group, bool unified) {
    FILE *mounts = open_in(process, "mountinfo");
    if (!mounts)
        return INFINITY;
    double quota = INFINITY;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, mounts) > 0) {
        mount mounted;
        if (parse_mount(line, &mounted) &&
            strcmp(mounted.type, unified ? "cgroup2" : "cgroup") == 0 &&
            (unified || lists(mounted.options, kind.controller)))
            quota = fmin(quota, hierarchy_quota(kind, &mounted, group, unified));
    }
    free(line);
    fclose(mounts);
    return quota;
}

static double tightest_quota(resource kind, const char *process) {
    FILE *groups = open_in(process, "cgroup");
    if (!groups)
        return INFINITY;
    double quota = INFINITY;
    /* A line is "id:controllers:group", and v2 names no controllers. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group && (!*controllers || lists(controllers, kind.controller)))
            quota = fmin(quota, mounted_quota(kind, process, group, !*controllers));
    }
    fclose(groups);
    return quota;
}

int quota_cpus(const char *process) {
    return (int)fmin(INT_MAX, tightest_quota((resource){"cpu", cpus_of}, process));
}

double quota_bytes(const char *process) {
    return tightest_quota((resource){"memory", bytes_of}, process);
}
