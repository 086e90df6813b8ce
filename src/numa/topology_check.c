#include "numa/topology_check.h"

#include "base/limits.h"

#include <stdlib.h>
#include <string.h>

static bool starts_with(const char *text, const char *prefix) {
    return text && !strncmp(text, prefix, strlen(prefix));
}

/* Its value, or NULL. Like hwloc, this stops at the first thing that is not name="value". */
static const char *find_attribute(const char *at, const char *name) {
    for (;;) {
        at += strspn(at, " \t\r\n");
        size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz_");
        if (!starts_with(at + length, "=\""))
            return NULL;
        const char *value = at + length + 2, *end = value + strcspn(value, "\"<>&");
        if (*end != '"')
            return NULL;
        if (length == strlen(name) && starts_with(at, name))
            return value;
        at = end + 1;
    }
}

/* hwloc follows the null pointer of a set that is missing. */
static bool has_lone_set(const char *object) {
    return !find_attribute(object, "cpuset") != !find_attribute(object, "complete_cpuset") ||
           !find_attribute(object, "nodeset") != !find_attribute(object, "complete_nodeset");
}

/* hwloc makes bitmaps that reach each number, and takes a missing one for 2^32 - 1. */
static bool has_wild_number(const char *object) {
    const char *type = find_attribute(object, "type"), *number = find_attribute(object, "os_index");
    return (starts_with(type, "PU\"") || starts_with(type, "NUMANode\"")) &&
           (!number || strtoul(number, NULL, 10) >= MAX_CPUS);
}

passel_status topology_check(const whole_text *xml, passel_error *error) {
    static const char TAG[] = "<object";
    int64_t line = 1;
    for (const char *at = xml->begin; at < xml->end; line += *at++ == '\n') {
        if (*at != '<' || !starts_with(at, TAG))
            continue;
        if (has_lone_set(at + strlen(TAG)))
            return FAIL_AT(error, xml->name, line, "%s",
                           "a cpuset or nodeset must come with its complete_ one");
        if (has_wild_number(at + strlen(TAG)))
            return FAIL_AT(error, xml->name, line,
                           "a CPU or a NUMA node needs an os_index below %d, the limit", MAX_CPUS);
    }
    return PASSEL_OK;
}
