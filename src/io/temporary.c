#include "io/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { NEW_FILE_MODE = 0666, MOST_NAMES = 10000, SECONDS_TO_LOCK = 60, NO_FILE = -1 };

int path_beside(char result[PATH_MAX], const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    int kept = slash && *name != '/' ? (int)(slash + 1 - path) : 0;
    return snprintf(result, PATH_MAX, "%.*s%s", kept, path, name) < PATH_MAX ? 0 : ENAMETOOLONG;
}

static int open_directory_of(const char *path, int flags) {
    char directory[PATH_MAX];
    errno = path_beside(directory, path, ".");
    return errno ? -1 : open(directory, flags | O_CLOEXEC, NEW_FILE_MODE);
}

/* Each host has names of its own, since a lock may not reach the others. */
static int spell_name(char name[PATH_MAX], const char *target, int attempt) {
    char host[HOST_NAME_MAX + 1] = {0}, leaf[32];
    gethostname(host, sizeof host - 1);
    const char *own = basename(target);
    unsigned long long tag = XXH64(own, strlen(own), XXH64(host, strlen(host), attempt));
    snprintf(leaf, sizeof leaf, ".passel-%016llx", tag);
    return path_beside(name, target, leaf);
}

/* A writer holds a lock from before its first byte. */
static bool is_abandoned(int descriptor, const char *name) {
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && S_ISREG(opened.st_mode) &&
           (opened.st_size > 0 || time(NULL) - opened.st_mtime > SECONDS_TO_LOCK) &&
           flock(descriptor, LOCK_EX | LOCK_NB) == 0 && lstat(name, &named) == 0 &&
           named.st_ino == opened.st_ino;
}

static void remove_if_abandoned(const char *name) {
    int descriptor = open(name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return;
    if (is_abandoned(descriptor, name))
        unlink(name);
    close(descriptor);
}

static int link_as(const char *name, int descriptor) {
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", descriptor);
    return linkat(AT_FDCWD, unnamed, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? descriptor : -1;
}

/* Gives the first free name to `unnamed`, or to a new file for NO_FILE. Returns its descriptor. */
static int take_name(char name[PATH_MAX], const char *target, int unnamed) {
    for (int attempt = 0; attempt < MOST_NAMES; attempt++) {
        errno = spell_name(name, target, attempt);
        if (errno)
            break;
        remove_if_abandoned(name);
        int descriptor = unnamed == NO_FILE
                             ? open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, NEW_FILE_MODE)
                             : link_as(name, unnamed);
        if (descriptor >= 0)
            return descriptor;
        if (errno != EEXIST)
            break;
    }
    *name = 0;
    return -1;
}

/* NFS has no unnamed files, and naming one takes /proc. */
int temporary_create(char name[PATH_MAX], const char *target) {
    *name = 0;
    int descriptor =
        access("/proc/self/fd", F_OK) == 0 ? open_directory_of(target, O_TMPFILE | O_WRONLY) : -1;
    if (descriptor < 0)
        descriptor = take_name(name, target, NO_FILE);
    if (descriptor >= 0)
        flock(descriptor, LOCK_EX | LOCK_NB);
    return descriptor;
}

int temporary_commit(char name[PATH_MAX], int descriptor, const char *target) {
    /* EINVAL is a file system that has nothing to sync to. */
    if ((fsync(descriptor) != 0 && errno != EINVAL) ||
        (!*name && take_name(name, target, descriptor) < 0) || rename(name, target) != 0)
        return errno;
    *name = 0;
    /* The old file is gone, so from here on nothing counts as a failure. */
    int directory = open_directory_of(target, O_RDONLY);
    if (directory >= 0) {
        fsync(directory);
        close(directory);
    }
    return 0;
}
