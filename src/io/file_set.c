#include "io/file_set.h"

#include "io/file_list.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Text is about this many times as long as when compressed. It serves only to balance the ranks. */
enum { USUAL_COMPRESSION = 4 };

typedef struct {
    const char *path;
    const char *list; /* that names it, on `line`; or NULL */
    int64_t line;
    int64_t length; /* where ranks divide by length */
    bool divisible;
    span share; /* this rank's bytes of it */
} member;

typedef struct {
    const passel_files *files;
    rank_set *ranks;
    buffer members;
    int64_t count;
    file_list listed; /* of all the lists */
} file_set;

static const span WHOLE = {0, INT64_MAX};

static bool add_member(file_set *set, member added) {
    if (!BUFFER_RESERVE(&set->members, member, set->count + 1))
        return false;
    ((member *)set->members.data)[set->count++] = added;
    return true;
}

static passel_status add_named(file_set *set, const char *path, passel_error *error) {
    if (!set->files->listed)
        return add_member(set, (member){path}) ? PASSEL_OK : FAIL_NO_MEMORY(error);
    set->listed.count = 0;
    if (file_list_read(path, &set->listed, error))
        return error->status;
    const listed_file *entries = set->listed.entries.data;
    for (int64_t k = 0; k < set->listed.count; k++)
        if (!add_member(set, (member){entries[k].path, source_name(path), entries[k].line}))
            return FAIL_NO_MEMORY(error);
    return PASSEL_OK;
}

static passel_status gather(file_set *set, passel_error *error) {
    const passel_files *files = set->files;
    int from_stdin = 0;
    for (int64_t k = 0; k < files->count; k++)
        if (!strcmp(files->paths[k], "-") && from_stdin++)
            return FAIL(error, PASSEL_BAD_USAGE, "only one input can come from stdin");
    for (int64_t k = 0; k < files->count; k++)
        if (add_named(set, files->paths[k], error))
            return error->status;
    const member *members = set->members.data;
    for (int64_t k = 0; files->vet && k < set->count; k++)
        if (files->vet(members[k].path, files->context, error))
            return error->status;
    return set->count ? PASSEL_OK : FAIL(error, PASSEL_BAD_USAGE, "no data file is named");
}

static passel_status refuse_to_divide(const char *path, const char *why, passel_error *error) {
    return FAIL(error, PASSEL_BAD_USAGE,
                "%s %s, so ranks cannot each read a range of it; give them a plain or converted "
                "file, or several files of any kind with --list",
                source_name(path), why);
}

/* Opening a pipe would wait for its writer, and reading it would take its bytes. */
static passel_status measure(member *file, bool alone, passel_error *error) {
    struct stat node;
    if (!strcmp(file->path, "-") ||
        (stat(file->path, &node) == 0 && !S_ISREG(node.st_mode) && !S_ISDIR(node.st_mode)))
        return refuse_to_divide(file->path, "is a stream", error);
    source input;
    if (source_open(&input, file->path, error))
        return error->status;
    file->divisible = !input.format;
    file->length = input.size * (file->divisible ? 1 : USUAL_COMPRESSION);
    source_close(&input);
    return alone && !file->divisible ? refuse_to_divide(file->path, "is compressed", error)
                                     : PASSEL_OK;
}

/* With the files end to end, a rank takes its range, and the compressed ones centred in that. */
static passel_status divide_by_length(const file_set *set, passel_error *error) {
    member *members = set->members.data;
    passel_status status = PASSEL_OK;
    int64_t total = 0;
    for (int64_t k = 0; k < set->count && !status; total += members[k++].length)
        status = measure(&members[k], set->count == 1, error);
    if (ranks_share_failure(set->ranks, status, error))
        return error->status;
    span own = span_part((span){0, total}, ranks_own(set->ranks), ranks_count(set->ranks));
    for (member *file = members; file < members + set->count; file++) {
        const int64_t length = file->length;
        if (ranks_differ(set->ranks, (uint64_t)length))
            return refuse_to_divide(file->path, "has not the same size on every host", error);
        if (file->divisible)
            file->share =
                (span){min_of(max_of(own.begin, 0), length), min_of(max_of(own.end, 0), length)};
        else if (own.begin <= length / 2 && length / 2 < own.end)
            file->share = WHOLE;
        own = (span){own.begin - length, own.end - length};
    }
    return PASSEL_OK;
}

/* A missing file is found before any is read, and need be only on its own rank's host. */
static passel_status divide_by_count(const file_set *set, passel_error *error) {
    member *members = set->members.data;
    const span own =
        span_part((span){0, set->count}, ranks_own(set->ranks), ranks_count(set->ranks));
    for (member *file = members + own.begin; file < members + own.end; file++) {
        file->share = WHOLE;
        if (!strcmp(file->path, "-") || access(file->path, R_OK) == 0)
            continue;
        return file->list ? FAIL_AT(error, file->list, file->line, "cannot read %.300s: %s",
                                    file->path, strerror(errno))
                          : source_report(&(source){file->path}, errno, 1, error);
    }
    return PASSEL_OK;
}

static passel_status prepare(file_set *set, passel_error *error) {
    rank_set *ranks = set->ranks;
    if (ranks_share_failure(ranks, gather(set, error), error))
        return error->status;
    if (ranks_differ(ranks, (uint64_t)set->count))
        return FAIL(error, PASSEL_BAD_DATA, "%s: the ranks see lists of different lengths",
                    source_name(set->files->paths[0]));
    return ranks && !set->files->listed
               ? divide_by_length(set, error)
               : ranks_share_failure(ranks, divide_by_count(set, error), error);
}

static passel_status scan_member(const team *workers, const member *file,
                                 const row_consumer *consumer, scan_totals *totals,
                                 passel_error *error) {
    source input;
    if (source_open(&input, file->path, error))
        return error->status;
    passel_status status = scan_source(workers, &input, file->share, consumer, totals, error);
    source_close(&input);
    return status;
}

static passel_status require_rows(const passel_files *files, rank_set *ranks,
                                  const scan_totals *totals, passel_error *error) {
    const char *name = source_name(files->paths[0]);
    const int64_t lines = (int64_t)ranks_total(ranks, (double)totals->lines);
    if (ranks_any(ranks, totals->rows > 0))
        return PASSEL_OK;
    if (files->listed || files->count > 1)
        return FAIL_AT(error, name, 1, "no rows: %s",
                       files->listed ? "the listed files have none"
                                     : "neither this file nor those after it have any");
    return FAIL_AT(error, name, max_of(lines, 1), "no rows: %s",
                   lines ? "the file has only blank lines and comments" : "the file is empty");
}

/* Rows stay where they lie only if they are all of one file, which every rank then opens. */
static passel_status scan_members(const team *workers, const file_set *set, row_consumer consumer,
                                  scan_totals *totals, passel_error *error) {
    const member *members = set->members.data;
    const bool alone = set->count == 1 && !(set->ranks && set->files->listed);
    consumer.adopt = alone ? consumer.adopt : NULL;
    passel_status status = PASSEL_OK;
    for (int64_t k = 0; k < set->count && !status; k++)
        if (alone || span_size(members[k].share))
            status = scan_member(workers, &members[k], &consumer, totals, error);
    if (ranks_share_failure(set->ranks, status, error))
        return error->status;
    if (alone && ranks_differ(set->ranks, totals->checksum))
        return refuse_to_divide(members->path, "is not the same on every host", error);
    return require_rows(set->files, set->ranks, totals, error);
}

passel_status file_set_scan(const team *workers, const passel_files *files, rank_set *ranks,
                            const row_consumer *consumer, scan_totals *totals,
                            passel_error *error) {
    file_set set = {files, ranks};
    *totals = (scan_totals){0};
    passel_status status = prepare(&set, error);
    if (!status)
        status = scan_members(workers, &set, *consumer, totals, error);
    buffer_release(&set.members);
    file_list_release(&set.listed);
    return status;
}

passel_status file_set_scan_opened(const team *workers, source *input, const row_consumer *consumer,
                                   scan_totals *totals, passel_error *error) {
    *totals = (scan_totals){0};
    if (scan_source(workers, input, WHOLE, consumer, totals, error))
        return error->status;
    return require_rows(&(passel_files){&input->name, 1}, NULL, totals, error);
}
