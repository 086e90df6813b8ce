#include "io_support.h"

#include "io/output.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(output, .init = enter_scratch, .fini = leave_scratch);

static passel_error error;

static mode_t mode_of(const char *path) {
    struct stat node = {0};
    cr_assert_eq(lstat(path, &node), 0);
    return node.st_mode;
}

Test(output, the_old_file_stays_until_the_new_is_whole) {
    static char bytes[3 << 20];
    put_text("file", "old");
    output file;
    cr_assert(!output_open(&file, "file", &error));
    output_write(&file, bytes, sizeof bytes);
    cr_assert(holds_text("file", "old"));
    cr_assert_eq(output_close(&file, PASSEL_BAD_DATA, &error), PASSEL_BAD_DATA);
    cr_assert(holds_text("file", "old") && count_files(".") == 1);
    cr_assert(!passel_write_file("file", "new", 3, &error));
    cr_assert(holds_text("file", "new") && count_files(".") == 1);
}

/* Where a killed writer leaves its file: under the first name, and without a lock. */
static void find_first_name(char name[PATH_MAX]) {
    int watcher = inotify_init();
    cr_assert(inotify_add_watch(watcher, ".", IN_MOVED_FROM) >= 0);
    cr_assert(!passel_write_file("file", "old", 3, &error));
    _Alignas(struct inotify_event) char events[PATH_MAX];
    cr_assert(read(watcher, events, sizeof events) > 0);
    snprintf(name, PATH_MAX, "%s", ((struct inotify_event *)events)->name);
    close(watcher);
}

Test(output, only_an_abandoned_temporary_is_removed) {
    char name[PATH_MAX];
    find_first_name(name);
    put_text(name, "");
    cr_assert(!passel_write_file("file", "1", 1, &error) && holds_text(name, ""));
    put_text(name, "half");
    int writer = open(name, O_WRONLY);
    cr_assert_eq(flock(writer, LOCK_EX), 0);
    cr_assert(!passel_write_file("file", "2", 1, &error) && holds_text(name, "half"));
    close(writer);
    cr_assert(!passel_write_file("file", "3", 1, &error));
    cr_assert(holds_text("file", "3") && count_files(".") == 1);
}

Test(output, a_failed_write_leaves_nothing) {
    static char bytes[1 << 20];
    put_text("file", "old");
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit limit;
    cr_assert(!getrlimit(RLIMIT_FSIZE, &limit));
    cr_assert(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, limit.rlim_max}));
    passel_status at_write = passel_write_file("file", bytes, sizeof bytes, &error);
    passel_status at_flush = passel_write_file("file", bytes, 1001, &error);
    setrlimit(RLIMIT_FSIZE, &limit);
    cr_assert(at_write == PASSEL_IO_FAILED && at_flush == PASSEL_IO_FAILED);
    cr_assert_str_eq(error.message, "cannot write file: File too large");
    cr_assert(holds_text("file", "old") && count_files(".") == 1);
}

Test(output, a_new_file_obeys_the_umask_and_an_old_keeps_its_mode) {
    umask(027);
    cr_assert(!passel_write_file("file", "a", 1, &error));
    cr_assert_eq(mode_of("file") & ALLPERMS, 0640);
    chmod("file", 0604);
    cr_assert(!passel_write_file("file", "b", 1, &error));
    cr_assert_eq(mode_of("file") & ALLPERMS, 0604);
}

Test(output, links_are_followed_even_to_a_new_file) {
    cr_assert(!mkdir("sub", 0700) && !symlink("sub/second", "first") &&
              !symlink("file", "sub/second"));
    cr_assert(!passel_write_file("first", "a", 1, &error) && holds_text("sub/file", "a"));
    cr_assert(!passel_write_file("first", "b", 1, &error) && holds_text("sub/file", "b"));
    cr_assert(S_ISLNK(mode_of("first")) && S_ISLNK(mode_of("sub/second")) &&
              count_files("sub") == 2);
}

Test(output, a_pipe_is_written_through) {
    cr_assert(!mkfifo("pipe", 0600));
    cr_assert(!passel_check_writable("pipe", &error), "and must not wait for a reader");
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    cr_assert(reader >= 0 && !passel_write_file("pipe", "abc", 3, &error));
    char got[8] = {0};
    cr_assert(read(reader, got, sizeof got) == 3 && !strcmp(got, "abc") &&
              S_ISFIFO(mode_of("pipe")));
    close(reader);
}

Test(output, a_check_changes_nothing_and_foresees_failure) {
    put_text("file", "old");
    cr_assert(!symlink("loop", "loop"));
    cr_assert(!passel_check_writable("file", &error) && !passel_check_writable("new", &error));
    const char *const impossible[] = {"", ".", "absent/", "absent/new", "file/new", "loop"};
    for (size_t i = 0; i < sizeof impossible / sizeof *impossible; i++) {
        cr_assert_eq(passel_check_writable(impossible[i], &error), PASSEL_IO_FAILED, "%s",
                     impossible[i]);
        cr_assert_eq(passel_write_file(impossible[i], "a", 1, &error), PASSEL_IO_FAILED);
    }
    cr_assert(holds_text("file", "old") && count_files(".") == 2);
}
