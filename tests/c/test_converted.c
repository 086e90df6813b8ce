#include "io_support.h"

#include "base/random.h"
#include "io/converted.h"
#include "io/converted_format.h"
#include "io/remainders.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIXTURE TESTS_DIR "/fixtures/converted-v1"

static crew helpers;
static passel_error error;

static void start(void) {
    enter_scratch();
    crew_start(&helpers, 3);
}

static void stop(void) {
    crew_stop(&helpers);
    leave_scratch();
}

TestSuite(converted, .init = start, .fini = stop);

/* A tenth of the rows are empty, and the first column is a time that float32 would erase. */
static void put_rows(const char *path, int rows, uint64_t seed) {
    FILE *file = fopen(path, "w");
    random_stream stream = random_open(seed, 0);
    for (int i = 0; i < rows; i++) {
        fprintf(file, "%d", i % 3);
        if (random_bits(&stream) % 10)
            fprintf(file, " 1:%d", 1700000000 + i % 100);
        for (uint64_t index = 2; i % 10 && (index += 1 + random_bits(&stream) % 90) < 300;)
            fprintf(file, " %llu:%.*g", (unsigned long long)index << 20, 3 + i % 14,
                    1 / (double)index);
        fputc('\n', file);
    }
    cr_assert(!fclose(file));
}

static passel_data *read_files(const char *const *paths, int count) {
    passel_data *data = NULL;
    const passel_files files = {paths, count, .every_digit = true};
    cr_assert(!passel_data_read_files(helpers.machine, &files, &data, &error), "%s", error.message);
    return data;
}

static void convert(const char *text, const char *copy) {
    passel_shape shape;
    cr_assert(!passel_convert(helpers.machine, &(passel_files){&text, 1}, copy, &shape, &error));
}

static bool same(const void *a, const void *b, int64_t count, size_t size) {
    return !a == !b && (!a || !memcmp(a, b, count * size));
}

static bool same_rows(const passel_data *a, const passel_data *b) {
    const sparse_rows *x = &a->rows, *y = &b->rows;
    const int64_t entries = rows_nonzeros(x), remainders = rows_remainder_count(x);
    bool equal = x->count == y->count && x->column_count == y->column_count &&
                 same(x->start, y->start, x->count + 1, 8) &&
                 same(a->label, b->label, x->count, 8) &&
                 same(a->features->index, b->features->index, x->column_count, 8) &&
                 same(x->column, y->column, entries, 4) && same(x->value, y->value, entries, 4) &&
                 same(x->remainders.start, y->remainders.start, x->count + 1, 8) &&
                 same(x->remainders.column, y->remainders.column, remainders, 4) &&
                 same(x->remainders.value, y->remainders.value, remainders, 8);
    for (int64_t i = 0; equal && i < x->count; i++) {
        double first[300], second[300];
        data_exact_row(a, i, first);
        data_exact_row(b, i, second);
        equal = same(first, second, x->start[i + 1] - x->start[i], 8);
    }
    return equal;
}

static void expect_same(passel_data *a, passel_data *b) {
    cr_expect(same_rows(a, b));
    passel_data_free(a);
    passel_data_free(b);
}

Test(converted, gives_the_rows_of_the_text_alone_and_among_other_files) {
    put_rows("a", 20000, 1);
    put_rows("b", 700, 2);
    put_text("ones", "1 5:1 8:1\n");
    convert("a", "a.copy");
    convert("ones", "ones.copy");
    expect_same(read_files((const char *[]){"a"}, 1), read_files((const char *[]){"a.copy"}, 1));
    expect_same(read_files((const char *[]){"ones", "a", "b", "ones"}, 4),
                read_files((const char *[]){"ones.copy", "a.copy", "b", "ones.copy"}, 4));
    expect_same(read_files((const char *[]){FIXTURE ".svm"}, 1),
                read_files((const char *[]){FIXTURE ".passel"}, 1));
}

static void expect_refusal(const char *path, const char *cause, int64_t which) {
    passel_data *data = NULL;
    const passel_status status = data_read(&helpers.workers, path, 0, &data, &error);
    if (status != PASSEL_BAD_DATA || !strstr(error.message, cause))
        cr_assert_fail("case %lld: %s", (long long)which, status ? error.message : "accepted");
}

static void refuse_as_file(const char *bytes, size_t size, const char *cause, int64_t which) {
    const int file = open("bad", O_WRONLY | O_CREAT, 0600);
    if (write(file, bytes, size) != (ssize_t)size || ftruncate(file, (off_t)size) || close(file))
        cr_assert_fail("cannot write a file");
    expect_refusal("bad", cause, which);
}

static void refuse_as_pipe(const char *bytes, size_t size, const char *cause, int64_t which) {
    int ends[2];
    char piped[32];
    if (pipe(ends) || write(ends[1], bytes, size) != (ssize_t)size || close(ends[1]))
        cr_assert_fail("cannot write a pipe");
    snprintf(piped, sizeof piped, "/dev/fd/%d", ends[0]);
    expect_refusal(piped, cause, which);
    close(ends[0]);
}

static void refuse_as_file_and_pipe(const char *bytes, size_t size, const char *cause,
                                    int64_t which) {
    refuse_as_file(bytes, size, cause, which);
    refuse_as_pipe(bytes, size, cause, which);
}

/* Both kinds of input end in the same check, so the bits take turns. */
Test(converted, every_flipped_bit_and_every_cut_is_refused) {
    crew_stop(&helpers);
    crew_start(&helpers, 1);
    size_t size = 0;
    char *bytes = get_bytes(FIXTURE ".passel", &size);
    for (int64_t bit = 0; bit < 8 * (int64_t)size; bit++) {
        bytes[bit / 8] = (char)(bytes[bit / 8] ^ 1 << bit % 8);
        (bit % 8 == bit / 8 % 8 ? refuse_as_file : refuse_as_pipe)(bytes, size,
                                                                   bit < 96 ? "" : "checksum", bit);
        bytes[bit / 8] = (char)(bytes[bit / 8] ^ 1 << bit % 8);
    }
    for (size_t kept = 0; kept < size; kept++)
        refuse_as_file_and_pipe(bytes, kept, kept ? "cut short" : "empty", (int64_t)kept);
    refuse_as_file_and_pipe(bytes, size + 1, "other data follows", 0);
    free(bytes);
}

/* The writer trusts its rows, so it gives spoilt ones right checksums. */
static void refuse_with(const passel_data *data, const void *item, const void *bad, size_t size,
                        int line) {
    char kept[8];
    memcpy(kept, item, size);
    memcpy((void *)item, bad, size);
    cr_assert(!passel_data_save(helpers.machine, data, "bad", &error));
    memcpy((void *)item, kept, size);
    expect_refusal("bad", "impossible", line);
}

#define REFUSE_WITH(item, bad)                                                                     \
    refuse_with(data, &(item), &(__typeof__(item)){bad}, sizeof(item), __LINE__)

Test(converted, impossible_content_is_refused_despite_its_checksums) {
    passel_data *data = read_files((const char *[]){FIXTURE ".svm"}, 1);
    const sparse_rows *rows = &data->rows;
    const row_remainders *rest = &rows->remainders;
    REFUSE_WITH(data->features->index[0], -1);
    REFUSE_WITH(data->features->index[2], 3);
    REFUSE_WITH(rows->start[0], 1);
    REFUSE_WITH(rows->start[1], -1);
    REFUSE_WITH(rows->start[2], INT64_MAX);
    REFUSE_WITH(data->label[3], NAN);
    REFUSE_WITH(data->label[0], 1e39);
    REFUSE_WITH(data->label[0], -0.0);
    REFUSE_WITH(rows->column[0], UINT32_MAX);
    REFUSE_WITH(rows->column[2], 5);
    REFUSE_WITH(rows->column[0], 2);
    REFUSE_WITH(rows->value[0], NAN);
    REFUSE_WITH(rows->value[3], -INFINITY);
    REFUSE_WITH(rows->value[0], 0);
    REFUSE_WITH(rest->start[1], 9);
    REFUSE_WITH(rest->column[0], 0);
    REFUSE_WITH(rest->column[0], 5);
    REFUSE_WITH(rest->value[0], NAN);
    REFUSE_WITH(rest->value[0], 0);
    REFUSE_WITH(rest->value[0], 1e6);
    REFUSE_WITH(data->low[0], 1);
    REFUSE_WITH(data->low[0], 0x7ffffffe);
    passel_data_free(data);
}

Test(converted, a_repeated_column_is_found_where_two_blocks_meet) {
    enum { EDGE = BLOCK_BYTES / sizeof(uint32_t) };
    FILE *file = fopen("text", "w");
    for (int k = 0; k < EDGE + 10; k++)
        fprintf(file, "%s %d:1", k ? "" : "1", k);
    cr_assert(!fclose(file));
    passel_data *data = read_files((const char *[]){"text"}, 1);
    REFUSE_WITH(data->rows.column[EDGE], EDGE - 1);
    passel_data_free(data);
}

Test(converted, impossible_sizes_are_refused_before_they_are_used) {
    const converted_header headers[] = {
        {.rows = 0},
        {.rows = INT64_MAX},
        {.rows = 1, .nonzeros = -1},
        {.rows = 1, .nonzeros = INT64_MAX},
        {.rows = 1, .features = -1},
        {.rows = 1, .features = 1L << 31, .nonzeros = 1L << 32},
        {.rows = 1, .nonzeros = 1, .remainders = 1},
        {.rows = 1, .flags = CONVERTED_HAS_LOW_PARTS},
        {.rows = 1, .flags = 16},
        {.rows = 1L << 40, .nonzeros = 1L << 48},
    };
    for (size_t k = 0; k < COUNT_OF(headers); k++) {
        converted_header header = headers[k];
        section_writer writer;
        cr_assert(!sections_create(&writer, &CONVERTED_FORMAT, &header, "sizes", &error));
        cr_assert(!sections_commit(&writer, PASSEL_OK, &error));
        size_t size = 0;
        char *bytes = get_bytes("sizes", &size);
        refuse_as_file_and_pipe(bytes, size, k + 1 < COUNT_OF(headers) ? "impossible" : "cut short",
                                (int64_t)k);
        free(bytes);
    }
}

/* Returns how many of the parts were refused. The others must follow each other. */
static int open_in_parts(const char *path, int parts, int64_t rows) {
    int refused = 0;
    int64_t next = 0;
    for (int part = 0; part < parts; part++) {
        source input;
        converted_rows file;
        cr_assert(!source_open(&input, path, &error));
        refused +=
            converted_open(&helpers.workers, &input, span_part((span){0, input.size}, part, parts),
                           NULL, &file, &error) != PASSEL_OK;
        cr_assert(refused || file.own.begin == next);
        next = file.own.end;
        image_close(file.image);
        source_close(&input);
    }
    cr_assert(refused || next == rows);
    return refused;
}

Test(converted, parts_cover_the_rows_and_one_of_them_meets_any_damage) {
    put_rows("text", 20000, 3);
    convert("text", "copy");
    cr_assert_eq(open_in_parts("copy", 7, 20000), 0);
    cr_assert_eq(open_in_parts(FIXTURE ".passel", 9, 4), 0);
    size_t size = 0;
    char *bytes = get_bytes("copy", &size);
    int fewest = 3;
    for (size_t at = 5000; at < size; at += BLOCK_BYTES / 2) {
        bytes[at] ^= 64;
        unlink("bad");
        put_bytes("bad", bytes, size);
        fewest = (int)min_of(fewest, open_in_parts("bad", 3, 20000));
        bytes[at] ^= 64;
    }
    cr_assert_eq(fewest, 1);
    free(bytes);
}

static void overwrite(int descriptor) {
    cr_assert(!ftruncate(descriptor, 0) && write(descriptor, "gone", 4) == 4 && !close(descriptor));
}

Test(converted, rows_outlast_a_cut_and_a_write_in_place) {
    put_rows("text", 20000, 4);
    for (int writer_is_first = 0; writer_is_first < 2; writer_is_first++) {
        convert("text", "copy");
        const int early = writer_is_first ? open("copy", O_WRONLY) : -1;
        passel_data *data = read_files((const char *[]){"copy"}, 1);
        overwrite(writer_is_first ? early : open("copy", O_WRONLY));
        cr_assert(!image_status(data->image, "copy", &error));
        expect_same(data, read_files((const char *[]){"text"}, 1));
    }
}

Test(converted, a_writer_is_held_back_if_there_is_no_memory_for_the_rows) {
    convert(FIXTURE ".svm", "copy");
    passel_data *data = read_files((const char *[]){"copy"}, 1);
    struct rlimit before;
    cr_assert(!getrlimit(RLIMIT_DATA, &before));
    setrlimit(RLIMIT_DATA, &(struct rlimit){1, before.rlim_max});
    const bool leased = open("copy", O_WRONLY | O_NONBLOCK) < 0;
    while (leased && !image_status(data->image, "copy", &error))
        usleep(1000);
    setrlimit(RLIMIT_DATA, &before);
    cr_assert(!leased || strstr(error.message, "no memory for a copy"), "%s", error.message);
    cr_assert(!leased || open("copy", O_WRONLY | O_NONBLOCK) < 0);
    passel_data_free(data);
    overwrite(open("copy", O_WRONLY | O_NONBLOCK));
}

Test(converted, a_forked_child_can_free_the_rows_and_the_parent_keeps_them) {
    convert(FIXTURE ".svm", "copy");
    passel_data *data = read_files((const char *[]){"copy"}, 1);
    const pid_t child = fork();
    if (!child) {
        passel_data_free(data);
        _exit(0);
    }
    int status = 1;
    cr_assert(waitpid(child, &status, 0) == child && status == 0);
    overwrite(open("copy", O_WRONLY));
    expect_same(data, read_files((const char *[]){FIXTURE ".svm"}, 1));
}
