/* Stands in for the calls that open, read, write and name files. */
#undef _FORTIFY_SOURCE
#include "inject.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_refused(const void *caller, const char *name, int cause) {
    if (!is_watched(caller) || !must_fail(FAULT_IO, name))
        return false;
    errno = cause;
    return true;
}

// NOLINTBEGIN(*-inconsistent-declaration-parameter-name)
#define FAILING(type, name, cause, parameters, ...)                                                \
    EXPORTED type name parameters {                                                                \
        return is_refused(CALLER, #name, cause) ? -1 : REAL(name)(__VA_ARGS__);                    \
    }

// clang-format off
FAILING(ssize_t, read, EIO, (int file, void *bytes, size_t size), file, bytes, size)
FAILING(ssize_t, pread, EIO, (int file, void *bytes, size_t size, off_t at), file, bytes, size, at)
FAILING(ssize_t, write, ENOSPC, (int file, const void *bytes, size_t size), file, bytes, size)
FAILING(int, fsync, EIO, (int file), file)
FAILING(int, flock, ENOLCK, (int file, int operation), file, operation)
FAILING(int, mkdir, ENOSPC, (const char *path, mode_t mode), path, mode)
FAILING(int, rename, ENOSPC, (const char *from, const char *to), from, to)
FAILING(int, linkat, ENOSPC, (int here, const char *from, int there, const char *to, int flags),
        here, from, there, to, flags)
// clang-format on

/* FAULT_NFS makes every folder like one on NFS, which has no unnamed files. */
EXPORTED int open(const char *path, int flags, ...) {
    bool unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    va_list rest;
    va_start(rest, flags);
    mode_t mode = unnamed || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (unnamed && getenv("FAULT_NFS")) {
        errno = EOPNOTSUPP;
        return -1;
    }
    return is_refused(CALLER, __func__, EMFILE) ? -1 : REAL(open)(path, flags, mode);
}

/* A control group's limit on memory is FAULT_LIMIT, or none. */
EXPORTED FILE *fopen(const char *path, const char *mode) {
    char *limit = getenv("FAULT_LIMIT");
    if (!strstr(path, "/memory.max") && !strstr(path, "/memory.limit_in_bytes"))
        return REAL(fopen)(path, mode);
    return limit ? fmemopen(limit, strlen(limit), mode) : NULL;
}

/* A descriptor is gone even when closing it fails. */
EXPORTED int close(int file) {
    int result = REAL(close)(file);
    return is_refused(CALLER, __func__, EIO) ? -1 : result;
}

EXPORTED int fclose(FILE *stream) {
    bool is_file = fileno(stream) >= 0;
    int result = REAL(fclose)(stream);
    return is_file && is_refused(CALLER, __func__, EIO) ? EOF : result;
}

/* A stream's own writes cannot be reached, so for one call its descriptor leads to /dev/full.
 * Returns what `restore_disk` needs. */
static int fill_disk(const void *caller, const char *name, FILE *stream) {
    if (!stream || stream == stderr || fileno(stream) < 0 || !is_refused(caller, name, ENOSPC))
        return -1;
    int kept = dup(fileno(stream)), full = REAL(open)("/dev/full", O_WRONLY);
    dup2(full, fileno(stream));
    REAL(close)(full);
    return kept;
}

static void restore_disk(FILE *stream, int kept) {
    if (kept < 0)
        return;
    dup2(kept, fileno(stream));
    REAL(close)(kept);
}

EXPORTED size_t fwrite(const void *items, size_t size, size_t count, FILE *stream) {
    int kept = fill_disk(CALLER, __func__, stream);
    size_t written = REAL(fwrite)(items, size, count, stream);
    if (kept >= 0 && REAL(fflush)(stream) != 0)
        written = 0;
    restore_disk(stream, kept);
    return written;
}

EXPORTED int fflush(FILE *stream) {
    int kept = fill_disk(CALLER, __func__, stream);
    int result = REAL(fflush)(stream);
    restore_disk(stream, kept);
    return result;
}
// NOLINTEND(*-inconsistent-declaration-parameter-name)
