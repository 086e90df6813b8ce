#include "inject.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

enum { SITE_FRAMES = 5, MOST_DESCRIPTORS = 64 };

/* hwloc, OpenMP, OpenBLAS and MPI end the process, or worse, when memory is refused. */
static const char *const WATCHED[] = {"passel", "_core.abi3", "_core.so", "libjansson",
                                      "libz.",  "libbz2",     "liblzma",  "libzstd"};

static struct {
    const char *log;
    fault_kind kind;
    bool kills, lasts;
    int64_t at;
    _Atomic int64_t calls;
    int descriptors;
} plan;

typedef struct {
    uintptr_t address, offset;
    const char *name;
} place;

static int find_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    place *wanted = context;
    wanted->offset = wanted->address - object->dlpi_addr;
    for (int k = 0; k < object->dlpi_phnum; k++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[k];
        if (segment->p_type != PT_LOAD || wanted->offset - segment->p_vaddr >= segment->p_memsz)
            continue;
        wanted->name = basename(*object->dlpi_name ? object->dlpi_name : program_invocation_name);
        return 1;
    }
    return 0;
}

static place place_of(uintptr_t address) {
    place found = {address, 0, ""};
    dl_iterate_phdr(find_object, &found);
    return found;
}

static bool starts_with(const char *text, const char *start) {
    return !strncmp(text, start, strlen(start));
}

static bool is_go_between(place frame) {
    return starts_with(frame.name, "libc.") || starts_with(frame.name, "libinject");
}

typedef struct {
    int count, most;
    place frames[SITE_FRAMES];
} call_site;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *context) {
    call_site *site = context;
    place found = place_of(_Unwind_GetIP(frame));
    if (!is_go_between(found))
        site->frames[site->count++] = found;
    return site->count < site->most ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* The C library allocates for others, as in strdup or a growing stream. */
bool is_watched(const void *caller) {
    if (!plan.log)
        return false;
    call_site site = {.most = 1};
    site.frames[0] = place_of((uintptr_t)caller);
    if (is_go_between(site.frames[0]))
        _Unwind_Backtrace(add_frame, &site);
    for (size_t k = 0; k < sizeof WATCHED / sizeof *WATCHED; k++)
        if (starts_with(site.frames[0].name, WATCHED[k]))
            return true;
    return false;
}

void log_line(const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    long log = syscall(SYS_openat, AT_FDCWD, plan.log, O_WRONLY | O_APPEND | O_CREAT, 0666);
    syscall(SYS_write, log, line, length);
    syscall(SYS_close, log);
}

/* The offsets are those that addr2line takes. */
static void log_call(const char *event, const char *name) {
    call_site site = {.most = SITE_FRAMES};
    _Unwind_Backtrace(add_frame, &site);
    char frames[SITE_FRAMES * 64] = "";
    for (int k = 0; k < site.count; k++)
        sprintf(strchr(frames, 0), " %.32s+%#zx", site.frames[k].name, site.frames[k].offset);
    log_line("%s %s%s\n", event, name, frames);
}

bool must_fail(fault_kind kind, const char *name) {
    if (kind != plan.kind)
        return false;
    int64_t call = ++plan.calls;
    if (plan.at == 0 || plan.at == call)
        log_call(plan.at ? "injected" : "call", name);
    bool fails = plan.at > 0 && (call == plan.at || (plan.lasts && call > plan.at));
    if (fails && plan.kills)
        raise(SIGKILL);
    return fails;
}

int64_t fault_arm(int64_t at) {
    int64_t calls = plan.calls;
    plan.at = at;
    plan.calls = 0;
    return calls;
}

static int count_descriptors(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

__attribute__((constructor)) static void start(void) {
    const char *kind = getenv("FAULT_KIND"), *at = getenv("FAULT_AT");
    if (!kind || !at)
        return;
    plan.kind = strcmp(kind, "memory") ? FAULT_IO : FAULT_MEMORY;
    plan.kills = !strcmp(kind, "kill");
    plan.lasts = getenv("FAULT_LASTS");
    plan.at = strtoll(at, NULL, 10);
    plan.descriptors = count_descriptors();
    /* Its buffer is never freed, and would pass for a leak. */
    static char stdout_buffer[BUFSIZ];
    setvbuf(stdout, stdout_buffer, _IOFBF, sizeof stdout_buffer);
    plan.log = getenv("FAULT_LOG");
}

__attribute__((destructor)) static void report_leaks(void) {
    if (!plan.log)
        return;
    int descriptors = count_descriptors() - plan.descriptors;
    if (fault_blocks_held() > 0 || descriptors > 0)
        log_line("leaked %lld blocks and %d descriptors\n", (long long)fault_blocks_held(),
                 descriptors);
}
