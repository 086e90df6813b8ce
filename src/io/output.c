#include "io/output.h"

#include "base/error.h"
#include "io/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, SYNC_BYTES = 1 << 20 };

/* The static functions return 0 or an errno. */

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static int follow_links(char target[PATH_MAX], const char *path) {
    int failure = path_beside(target, "", path);
    for (int i = 0; !failure && i < MAX_LINKS; i++) {
        char link[PATH_MAX] = {0}, next[PATH_MAX] = {0};
        if (readlink(target, link, sizeof link - 1) < 0)
            return 0;
        failure = path_beside(next, target, link);
        memcpy(target, next, PATH_MAX);
    }
    return failure ? failure : ELOOP;
}

static int adopt(output *file, int descriptor) {
    if (descriptor < 0)
        return errno;
    file->stream = fdopen(descriptor, "w");
    if (file->stream)
        return 0;
    int failure = errno == EINVAL ? EBADF : errno; /* as writing to a read-only one would say */
    close(descriptor);
    return failure;
}

static int open_replacement(output *file, const char *path, const struct stat *old) {
    int failure = follow_links(file->target, path);
    if (!failure)
        failure = adopt(file, temporary_create(file->temporary, file->target));
    if (failure || !old)
        return failure;
    /* Only root may give a file away, and some file systems have no owners or modes. */
    int descriptor = fileno(file->stream);
    if (fchown(descriptor, old->st_uid, old->st_gid) != 0)
        (void)!fchown(descriptor, (uid_t)-1, old->st_gid);
    fchmod(descriptor, old->st_mode & ACCESSPERMS);
    return 0;
}

/* Replacing the file behind /dev/stdout would lose whatever else is written there. */
static int standard_descriptor_of(const struct stat *named) {
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        struct stat opened;
        if (fstat(descriptor, &opened) == 0 && opened.st_dev == named->st_dev &&
            opened.st_ino == named->st_ino)
            return descriptor;
    }
    return -1;
}

/* A rehearsal leaves a pipe unopened: opening waits for its reader, and closing ends it. */
static int open_path(output *file, const char *path, bool rehearsal) {
    if (!strcmp(path, "-"))
        return adopt(file, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT && *path ? open_replacement(file, path, NULL) : errno;
    int standard = standard_descriptor_of(&old);
    if (standard >= 0)
        return adopt(file, fcntl(standard, F_DUPFD_CLOEXEC, 0));
    if (S_ISDIR(old.st_mode))
        return EISDIR;
    if (access(path, W_OK) != 0)
        return errno;
    if (S_ISREG(old.st_mode))
        return open_replacement(file, path, &old);
    return rehearsal ? 0 : adopt(file, open(path, O_WRONLY | O_CLOEXEC));
}

/* Some file systems report a failed write only when the file is synced or closed. */
static int commit(output *file) {
    if (fflush(file->stream) != 0)
        return errno;
    if (*file->target)
        return temporary_commit(file->temporary, fileno(file->stream), file->target);
    FILE *stream = file->stream;
    file->stream = NULL;
    return fclose(stream) == 0 ? 0 : errno;
}

/* The name goes first, while the stream's lock keeps it ours. */
static void discard(output *file) {
    if (*file->temporary)
        unlink(file->temporary);
    if (file->stream)
        fclose(file->stream);
}

static passel_status start(output *file, const char *path, bool rehearsal, passel_error *error) {
    *file = (output){.name = strcmp(path, "-") ? path : "stdout"};
    file->failure = open_path(file, path, rehearsal);
    if (file->failure || rehearsal)
        discard(file);
    return output_status(file, error);
}

passel_status output_open(output *file, const char *path, passel_error *error) {
    return start(file, path, false, error);
}

void output_write(output *file, const void *bytes, size_t size) {
    if (file->failure || !size)
        return;
    if (fwrite(bytes, 1, size, file->stream) != size)
        file->failure = errno;
    /* The disk works while we do, which leaves little for the final fsync to wait for. */
    file->unsynced_bytes += size;
    if (*file->target && file->unsynced_bytes >= SYNC_BYTES) {
        sync_file_range(fileno(file->stream), 0, 0, SYNC_FILE_RANGE_WRITE);
        file->unsynced_bytes = 0;
    }
}

passel_status output_status(const output *file, passel_error *error) {
    if (!file->failure)
        return PASSEL_OK;
    passel_status status = file->failure == ENOMEM ? PASSEL_NO_MEMORY : PASSEL_IO_FAILED;
    return FAIL(error, status, "cannot write %s: %s", file->name, strerror(file->failure));
}

passel_status output_close(output *file, passel_status status, passel_error *error) {
    if (!status && !file->failure)
        file->failure = commit(file);
    discard(file);
    return status ? status : output_status(file, error);
}

passel_status passel_check_writable(const char *path, passel_error *error) {
    output file;
    return start(&file, path, true, error);
}

passel_status passel_write_file(const char *path, const void *bytes, size_t size,
                                passel_error *error) {
    output file;
    passel_status status = output_open(&file, path, error);
    if (status)
        return status;
    output_write(&file, bytes, size);
    return output_close(&file, PASSEL_OK, error);
}
