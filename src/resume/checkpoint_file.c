#include "resume/checkpoint_file.h"

#include "base/error.h"
#include "io/sections.h"

#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

/* Above the most classes, and the most fits of a search. */
enum { MOST_INDEX = 1 << 22 };

typedef struct {
    char magic[8];
    uint32_t version, rank_count;
    int64_t line_count;
    uint64_t directory_checksum;
    uint64_t plan, row_order;
    double passes;
    job_identity identity;
} file_header;

/* Of the directory. A part that differs between the ranks has a line for each, in their order. */
typedef struct {
    uint32_t kind, rank;
    int64_t index, size;
} line;

_Static_assert(sizeof(file_header) == 984 && sizeof(line) == 24, "as docs/formats.md has them");

static const file_format FORMAT = {
    .noun = "checkpoint",
    .foreign = "not a Passel checkpoint, so it is left as it is; name another file",
    .magic = "\x89PSLCKP\x1a",
    .version = 1,
    .header_bytes = (const size_t[]){sizeof(file_header)}};

static bool is_by_rank(uint32_t kind) {
    return kind == PART_DUALS || kind == PART_STATE || kind == PART_WAVE;
}

typedef struct {
    buffer lines;
    int64_t count;
} directory;

static int64_t directory_bytes(const directory *list) {
    return list->count * (int64_t)sizeof(line);
}

static bool list_part(const checkpoint *book, part_kind kind, int64_t index, directory *list) {
    saved_part found = checkpoint_find(book, kind, index);
    if (!found.bytes)
        return true;
    rank_set *holders = is_by_rank(kind) ? book->ranks : NULL;
    const int64_t *sizes = ranks_gather(holders, &found.size, sizeof found.size);
    bool fits = BUFFER_RESERVE(&list->lines, line, list->count + ranks_count(holders));
    line *lines = fits ? list->lines.data : NULL;
    for (int rank = 0; lines && rank < ranks_count(holders); rank++)
        lines[list->count++] = (line){kind, rank, index, sizes[rank]};
    return fits;
}

/* Rank 0 holds one part of another's at a time. */
static void put_part(const checkpoint *book, line entry, section_writer *writer) {
    rank_set *ranks = book->ranks;
    void *bytes = checkpoint_find(book, entry.kind, entry.index).bytes;
    int own = ranks_own(ranks), holder = (int)entry.rank;
    passel_transfer transfer = {0};
    if (holder > 0 && own == holder)
        transfer = ranks_send(ranks, 0, TAG_CHECKPOINT, bytes, entry.size);
    if (holder > 0 && own == 0) {
        bytes = ranks_reserve(ranks, &ranks->incoming, entry.size);
        transfer = ranks_receive(ranks, holder, TAG_CHECKPOINT, bytes, entry.size);
    }
    if (holder > 0)
        ranks_wait(ranks, &transfer, 1);
    if (own == 0)
        sections_put(writer, bytes, entry.size);
}

static passel_status write_listed(const checkpoint *book, const directory *list, double passes,
                                  passel_error *error) {
    file_header header = {.rank_count = ranks_count(book->ranks),
                          .line_count = list->count,
                          .directory_checksum =
                              XXH3_64bits(list->lines.data, directory_bytes(list)),
                          .plan = book->plan,
                          .row_order = book->row_order,
                          .passes = passes,
                          .identity = book->identity};
    const bool leads = ranks_own(book->ranks) == 0;
    section_writer writer;
    passel_status status =
        leads ? sections_create(&writer, &FORMAT, &header, book->path, error) : PASSEL_OK;
    if (ranks_share_failure(book->ranks, status, error))
        return error->status;
    if (leads)
        sections_put(&writer, list->lines.data, directory_bytes(list));
    for (int64_t k = 0; k < list->count; k++)
        put_part(book, ((line *)list->lines.data)[k], &writer);
    status = leads ? sections_commit(&writer, PASSEL_OK, error) : PASSEL_OK;
    return ranks_share_failure(book->ranks, status, error);
}

passel_status checkpoint_file_write(const checkpoint *book, double passes, passel_error *error) {
    directory list = {0};
    bool listed = true;
    for (part_kind kind = 0; kind < PART_KINDS; kind++)
        for (int64_t index = 0; listed && index < book->counts[kind]; index++)
            listed = list_part(book, kind, index, &list);
    passel_status status =
        listed ? write_listed(book, &list, passes, error) : FAIL_NO_MEMORY(error);
    buffer_release(&list.lines);
    return status;
}

typedef struct {
    checkpoint *book;
    bool opened; /* on rank 0 */
    source input;
    section_reader reader;
    file_header header; /* all 0 if there is no file */
    directory list;
    buffer scratch;
    span own_duals;       /* in bytes, of all the ranks' end to end */
    int64_t duals_passed; /* of the part being read */
} loading;

/* Once the directory has passed, the sizes are those of the file. */
static passel_status read_directory(loading *job, passel_error *error) {
    directory *list = &job->list;
    int64_t left = job->input.size;
    list->count = job->header.line_count;
    if (list->count < 0 || list->count > left / (int64_t)sizeof(line))
        return sections_refuse(&job->reader, FILE_CUT_SHORT, error);
    if (!buffer_reserve(&list->lines, directory_bytes(list)))
        return FAIL_NO_MEMORY(error);
    if (!sections_get(&job->reader, list->lines.data, directory_bytes(list)))
        return sections_refuse(&job->reader, FILE_CUT_SHORT, error);
    if (XXH3_64bits(list->lines.data, directory_bytes(list)) != job->header.directory_checksum)
        return sections_refuse(&job->reader, FILE_DAMAGED, error);
    const line *lines = list->lines.data;
    for (int64_t k = 0; k < list->count; left -= lines[k++].size) {
        if (lines[k].kind >= PART_KINDS || lines[k].index < 0 || lines[k].index >= MOST_INDEX ||
            lines[k].size < 0)
            return sections_refuse(&job->reader, FILE_IMPOSSIBLE, error);
        if (lines[k].size > left)
            return sections_refuse(&job->reader, FILE_CUT_SHORT, error);
    }
    return PASSEL_OK;
}

static passel_status read_start(loading *job, passel_error *error) {
    const char *path = job->book->path;
    struct stat node;
    bool exists = stat(path, &node) == 0;
    if (!strcmp(path, "-") || (exists && !S_ISREG(node.st_mode)))
        return FAIL(error, PASSEL_BAD_USAGE, "a checkpoint needs a regular file, and %s is none",
                    path);
    if (passel_check_writable(path, error))
        return error->status;
    if (!exists)
        return PASSEL_OK;
    job->opened = source_open(&job->input, path, error) == PASSEL_OK;
    if (!job->opened || sections_open(&job->reader, &FORMAT, &job->header, &job->input, error) ||
        identity_check(&job->header.identity, &job->book->identity, path, error))
        return error->status;
    return read_directory(job, error);
}

/* Keeps the stretch of one rank's duals that is this rank's now. */
static bool take_duals(loading *job, line entry) {
    checkpoint *book = job->book;
    span own = job->own_duals;
    int64_t first = entry.rank == 0 ? 0 : job->duals_passed;
    job->duals_passed = first + entry.size;
    char *room = checkpoint_room(book, PART_DUALS, entry.index, span_size(own));
    if (room && entry.rank == 0)
        memset(room, 0, span_size(own));
    span both = {max_of(first, own.begin), min_of(job->duals_passed, own.end)};
    if (room && span_size(both) > 0)
        memcpy(room + (both.begin - own.begin), (char *)job->scratch.data + (both.begin - first),
               span_size(both));
    return room != NULL;
}

static bool take_part(loading *job, line entry) {
    rank_set *ranks = job->book->ranks;
    bool wanted = !is_by_rank(entry.kind) ||
                  (entry.kind != PART_DUALS && (int)entry.rank == ranks_own(ranks) &&
                   (int)job->header.rank_count == ranks_count(ranks));
    void *bytes = wanted ? checkpoint_room(job->book, entry.kind, entry.index, entry.size) : NULL;
    if (!wanted && buffer_reserve(&job->scratch, entry.size))
        bytes = job->scratch.data;
    if (!bytes)
        return false;
    if (job->opened)
        sections_get(&job->reader, bytes, entry.size);
    ranks_broadcast(ranks, bytes, entry.size, 0);
    return entry.kind != PART_DUALS || take_duals(job, entry);
}

static passel_status read_parts(loading *job, passel_error *error) {
    checkpoint *book = job->book;
    directory *list = &job->list;
    list->count = job->header.line_count;
    if (!buffer_reserve(&list->lines, directory_bytes(list)))
        return FAIL_NO_MEMORY(error);
    ranks_broadcast(book->ranks, list->lines.data, directory_bytes(list), 0);
    for (int64_t k = 0; k < list->count; k++)
        if (!take_part(job, ((line *)list->lines.data)[k]))
            return FAIL_NO_MEMORY(error);
    book->plan = job->header.plan;
    book->row_order = job->header.row_order;
    book->passes = book->report.earlier_passes = job->header.passes;
    book->report.resumed = list->count > 0;
    return ranks_share_failure(
        book->ranks, job->opened ? sections_finish(&job->reader, error) : PASSEL_OK, error);
}

passel_status checkpoint_file_read(checkpoint *book, const passel_data *data, passel_error *error) {
    loading job = {book, .scratch.huge_pages = true};
    passel_status status = ranks_own(book->ranks) == 0 ? read_start(&job, error) : PASSEL_OK;
    status = ranks_share_failure(book->ranks, status, error);
    ranks_broadcast(book->ranks, &job.header, sizeof job.header, 0);
    if (!status && data && job.header.version > 0) {
        const int64_t size = sizeof(double), first = data->rows_before;
        job.own_duals = (span){first * size, (first + data->rows.count) * size};
        status = read_parts(&job, error);
    }
    if (job.opened)
        source_close(&job.input);
    buffer_release(&job.list.lines);
    buffer_release(&job.scratch);
    return status;
}
