/* A new file beside the one that it will replace. Where it can, it has no name until it is whole,
 * and so vanishes if the process is killed. A named one that was left behind is removed by the
 * next that this host makes for the same target. */
#ifndef PASSEL_IO_TEMPORARY_H
#define PASSEL_IO_TEMPORARY_H

#include <limits.h>

/* Returns a descriptor, or -1 with errno set. `name` is left empty for a file without one. */
int temporary_create(char name[PATH_MAX], const char *target);
/* Puts the file in the target's place, and empties `name`. Returns 0 or an errno. */
int temporary_commit(char name[PATH_MAX], int descriptor, const char *target);
/* The path of `name`, as seen from the directory of `path`. Returns 0 or an errno. */
int path_beside(char result[PATH_MAX], const char *path, const char *name);

#endif
