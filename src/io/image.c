#include "io/image.h"

#include "numa/machine.h"
#include "numa/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Copies are made in pieces, each of which uses up one of the process's 65,530 mappings. */
enum { LEAST_PIECE_BYTES = 4 << 20, MOST_PIECES = 4096 };
enum { STREAM_STEP_BYTES = 16 << 20, GUARD_STACK_BYTES = 256 << 10 };
/* It goes to the guard alone. Unlike SIGIO, it would be harmless anywhere else. */
enum { LEASE_SIGNAL = SIGURG };

struct file_image {
    char *bytes;
    buffer streamed; /* behind `bytes`, unless they are mapped */
    source file;     /* with a descriptor of the image's own */
    int64_t piece_bytes;
    bool wanted[MOST_PIECES];
    struct stat leased_as;
    pthread_t guard;
    pid_t guarded_in; /* the process that has the guard, or 0; a forked child has none */
    sem_t guard_started;
    bool leased;
    atomic_bool closing, lost;
    atomic_int failure;
};

/* Readers on other threads see the same bytes before, during and after. */
static int copy_piece(const file_image *image, int64_t piece, bool in_use) {
    const int64_t offset = piece * image->piece_bytes;
    const int64_t size = min_of(image->piece_bytes, image->file.size - offset);
    char *place = image->bytes + offset;
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return ENOMEM;
    madvise(copy, size, MADV_HUGEPAGE);
    if (in_use)
        pages_prefer(copy, size, page_node(place));
    int failure = source_read_at(&image->file, copy, size, offset);
    if (!failure && mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == MAP_FAILED)
        failure = ENOMEM;
    if (failure)
        munmap(copy, size);
    return failure;
}

static void copy_pieces(file_image *image, int first, int stride) {
    for (int piece = first; piece < MOST_PIECES && !image->failure; piece += stride) {
        int failure = image->wanted[piece] ? copy_piece(image, piece, image->leased) : 0;
        if (failure)
            image->failure = failure;
    }
}

static bool has_changed(const file_image *image) {
    struct stat now;
    return fstat(image->file.descriptor, &now) != 0 || now.st_size != image->file.size ||
           now.st_mtim.tv_sec != image->leased_as.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != image->leased_as.st_mtim.tv_nsec;
}

/* The kernel grants it to the file's owner, on a local file that nobody has open for writing. */
static bool take_lease(file_image *image) {
    const int descriptor = image->file.descriptor;
    return fcntl(descriptor, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}) == 0 &&
           fcntl(descriptor, F_SETSIG, LEASE_SIGNAL) == 0 &&
           fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0 &&
           fstat(descriptor, &image->leased_as) == 0 && !has_changed(image);
}

/* After a failed copy the lease stays, which gives the readers 45 s to notice and stop. */
static void *guard(void *context) {
    file_image *image = context;
    image->leased = take_lease(image);
    sem_post(&image->guard_started);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, LEASE_SIGNAL);
    while (image->leased && !image->closing && fcntl(image->file.descriptor, F_GETLEASE) == F_RDLCK)
        sigwaitinfo(&signals, NULL);
    if (image->leased && !image->closing)
        copy_pieces(image, 0, 1);
    /* A lease that is gone ran out, as when this process was stopped. */
    image->lost = image->failure || (fcntl(image->file.descriptor, F_SETLEASE, F_UNLCK) != 0 &&
                                     image->leased && has_changed(image));
    return NULL;
}

/* A thread inherits its creator's mask, and the guard must take none of the host's signals. */
static void start_guard(file_image *image) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, GUARD_STACK_BYTES);
    sem_init(&image->guard_started, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&image->guard, &attributes, guard, image) == 0) {
        image->guarded_in = getpid();
        while (sem_wait(&image->guard_started) != 0)
            continue;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

static void mark_wanted(file_image *image, const span *wanted, int count) {
    const int64_t size = image->file.size;
    image->piece_bytes = (size / MOST_PIECES / LEAST_PIECE_BYTES + 1) * LEAST_PIECE_BYTES;
    for (const span *range = wanted; range < wanted + count; range++)
        for (int64_t piece = range->begin / image->piece_bytes;
             piece * image->piece_bytes < min_of(range->end + BUFFER_SLACK, size); piece++)
            image->wanted[piece] = true;
}

typedef struct {
    file_image *image;
    int worker_count;
} copying;

static void copy_share(void *context, int worker) {
    const copying *job = context;
    copy_pieces(job->image, worker, job->worker_count);
}

static file_image *create(void) {
    file_image *image = calloc(1, sizeof *image);
    if (image)
        image->file.descriptor = -1;
    return image;
}

int image_map(const team *workers, const source *input, const span *wanted, int count,
              file_image **result) {
    file_image *image = *result = create();
    if (!image)
        return ENOMEM;
    image->file.size = input->size;
    image->file.descriptor = fcntl(input->descriptor, F_DUPFD_CLOEXEC, 0);
    if (image->file.descriptor < 0)
        return errno;
    char *bytes = mmap(NULL, input->size, PROT_READ, MAP_PRIVATE, image->file.descriptor, 0);
    if (bytes == MAP_FAILED)
        return errno;
    image->bytes = bytes;
    madvise(bytes, input->size, MADV_HUGEPAGE);
    mark_wanted(image, wanted, count);
    /* A benchmark's placement holds only for pages of the process's own. */
    if (workers->machine->placement == PLACE_AS_POSSIBLE)
        start_guard(image);
    if (image->leased)
        return 0;
    team_run(workers, copy_share, &(copying){image, workers->worker_count});
    return image->failure;
}

int image_read(source *input, span wanted, file_image **result) {
    file_image *image = *result = create();
    if (!image)
        return ENOMEM;
    image->streamed.huge_pages = true;
    for (int64_t done = wanted.begin; done < wanted.end; done += STREAM_STEP_BYTES) {
        const int64_t size = min_of(STREAM_STEP_BYTES, wanted.end - done);
        if (!buffer_reserve(&image->streamed, done + size))
            return ENOMEM;
        if (source_read(input, (char *)image->streamed.data + done, size) < size)
            return READ_TRUNCATED;
    }
    buffer_trim(&image->streamed, wanted.end);
    image->bytes = image->streamed.data;
    return 0;
}

int image_fetch(const file_image *image, span range) {
    const int64_t begin = range.begin - range.begin % getpagesize();
    bool failed = image->leased && range.begin < range.end &&
                  madvise(image->bytes + begin, range.end - begin, MADV_POPULATE_READ) != 0;
    /* Any other refusal, as of a kernel before 5.14, leaves the pages to be faulted in. */
    return failed && errno == EFAULT ? EIO : 0;
}

const char *image_bytes(const file_image *image) {
    return image->bytes;
}

passel_status image_status(const file_image *image, const char *name, passel_error *error) {
    if (!image || !image->lost)
        return PASSEL_OK;
    return FAIL(error, PASSEL_IO_FAILED, "%s is being overwritten, and %s", name,
                image->failure == ENOMEM ? "there is no memory for a copy of its rows"
                                         : "its rows could not be copied in time");
}

void image_close(file_image *image) {
    if (!image)
        return;
    if (image->guarded_in == getpid()) {
        image->closing = true;
        pthread_kill(image->guard, LEASE_SIGNAL);
        pthread_join(image->guard, NULL);
        fcntl(image->file.descriptor, F_SETLEASE, F_UNLCK);
    }
    if (image->bytes && !image->streamed.data)
        munmap(image->bytes, image->file.size);
    buffer_release(&image->streamed);
    source_close(&image->file);
    free(image);
}
