#include "numa/quota.h"

#include "base/numbers.h"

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

static int group_quota(const char *folder, bool unified) {
    double time = number_in(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (time <= 0)
        return INT_MAX;
    double period =
        unified ? number_in(folder, "cpu.max", 1) : number_in(folder, "cpu.cfs_period_us", 0);
    return period > 0 ? (int)fmin(ceil(time / period), INT_MAX) : INT_MAX;
}

/* A child group cannot escape its parent's quota, so walk up to the mount point. */
static int hierarchy_quota(const mount *mounted, const char *group, bool unified) {
    size_t hidden = strcmp(mounted->root, "/") == 0 ? 0 : strlen(mounted->root);
    if (strncmp(group, mounted->root, hidden) != 0 || (group[hidden] && group[hidden] != '/'))
        return INT_MAX;
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s", mounted->point, group + hidden) >= PATH_MAX)
        return INT_MAX;
    int quota = INT_MAX;
    for (;;) {
        quota = (int)min_of(quota, group_quota(folder, unified));
        char *slash = strrchr(folder + strlen(mounted->point), '/');
        if (!slash)
            return quota;
        *slash = '\0';
    }
}

static bool lists_cpu(const char *list) {
    for (const char *at = list; (at = strstr(at, "cpu")); at++)
        if ((at == list || at[-1] == ',') && (at[3] == '\0' || at[3] == ','))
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

static int mounted_quota(const char *process, const char *group, bool unified) {
    FILE *mounts = open_in(process, "mountinfo");
    if (!mounts)
        return INT_MAX;
    int quota = INT_MAX;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, mounts) > 0) {
        mount mounted;
        if (parse_mount(line, &mounted) &&
            strcmp(mounted.type, unified ? "cgroup2" : "cgroup") == 0 &&
            (unified || lists_cpu(mounted.options)))
            quota = (int)min_of(quota, hierarchy_quota(&mounted, group, unified));
    }
    free(line);
    fclose(mounts);
    return quota;
}

int quota_cpus(const char *process) {
    FILE *groups = open_in(process, "cgroup");
    if (!groups)
        return INT_MAX;
    int quota = INT_MAX;
    /* A line is "id:controllers:group", and v2 names no controllers. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (group && (!*controllers || lists_cpu(controllers)))
            quota = (int)min_of(quota, mounted_quota(process, group, !*controllers));
    }
    fclose(groups);
    return quota;
}
