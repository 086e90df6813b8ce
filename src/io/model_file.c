/* The model file, as docs/formats.md describes it. */
#include "io/model.h"

#include "base/numbers.h"
#include "io/output.h"
#include "io/source.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are written as they lie");

enum { FORMAT_VERSION = 1, HAS_INTERCEPT = 1, PIECE_BYTES = 1 << 20, MAX_VARINT_BYTES = 9 };

typedef struct {
    char magic[8];
    uint32_t version, flags;
    int64_t class_count, feature_count, index_bytes;
    double c, objective, gap;
    uint64_t checksum; /* of the fields above, so that sizes are checked before they are used */
} file_header;

_Static_assert(sizeof(file_header) == 72, "the header has no padding");

typedef struct {
    void *bytes;
    int64_t size;
} section;

enum { SECTIONS = 3 };

static uint64_t header_checksum(const file_header *header) {
    return XXH3_64bits(header, offsetof(file_header, checksum));
}

static int64_t weight_count(const passel_model *model) {
    return model->vector_count * (model->features->count + 1);
}

static void list_sections(const passel_model *model, section indices, section list[SECTIONS]) {
    list[0] = (section){model->labels, model->class_count * (int64_t)sizeof(double)};
    list[1] = (section){model->weights, weight_count(model) * (int64_t)sizeof(double)};
    list[2] = indices;
}

/* Each section's hash seeds the next. */
static uint64_t body_checksum(const file_header *header, const section list[SECTIONS]) {
    uint64_t checksum = header->checksum;
    for (int i = 0; i < SECTIONS; i++)
        checksum = XXH3_64bits_withSeed(list[i].bytes, list[i].size, checksum);
    return checksum;
}

/* As LEB128 counts of the indices skipped, most of which take one byte. Returns the size. */
static int64_t encode_indices(const feature_table *features, uint8_t *bytes) {
    uint8_t *at = bytes;
    uint64_t next = 0;
    for (int64_t column = 0; column < features->count; column++) {
        uint64_t index = features->index[column], skipped = index - next;
        for (; skipped >= 0x80; skipped >>= 7)
            *at++ = (uint8_t)(skipped | 0x80);
        *at++ = (uint8_t)skipped;
        next = index + 1;
    }
    return at - bytes;
}

static bool decode_indices(section encoded, feature_table *features) {
    const uint8_t *at = encoded.bytes, *end = at + encoded.size;
    uint64_t next = 0;
    for (int64_t column = 0; column < features->count; column++) {
        uint64_t skipped = 0;
        int length = 0;
        do {
            if (at == end || length == MAX_VARINT_BYTES)
                return false;
            skipped |= (uint64_t)(*at & 0x7f) << 7 * length++;
        } while (*at++ & 0x80);
        if (next + skipped > INT64_MAX)
            return false;
        features->index[column] = (int64_t)(next + skipped);
        next += skipped + 1;
    }
    return at == end;
}

static void write_model(const passel_model *model, section indices, output *file) {
    file_header header = {.version = FORMAT_VERSION,
                          .flags = model->has_intercept ? HAS_INTERCEPT : 0,
                          .class_count = model->class_count,
                          .feature_count = model->features->count,
                          .index_bytes = indices.size,
                          .c = model->c,
                          .objective = model->objective,
                          .gap = model->gap};
    memcpy(header.magic, MODEL_MAGIC, sizeof header.magic);
    header.checksum = header_checksum(&header);
    output_write(file, &header, sizeof header);
    section list[SECTIONS];
    list_sections(model, indices, list);
    for (int i = 0; i < SECTIONS; i++)
        for (int64_t done = 0; done < list[i].size; done += PIECE_BYTES)
            output_write(file, (char *)list[i].bytes + done,
                         min_of(PIECE_BYTES, list[i].size - done));
    uint64_t checksum = body_checksum(&header, list);
    output_write(file, &checksum, sizeof checksum);
}

passel_status passel_model_save(const passel_model *model, const char *path, passel_error *error) {
    arena memory = {0};
    uint8_t *indices = arena_take(&memory, model->features->count, MAX_VARINT_BYTES);
    output file;
    passel_status status = indices ? output_open(&file, path, error) : FAIL_NO_MEMORY(error);
    if (!status) {
        write_model(model, (section){indices, encode_indices(model->features, indices)}, &file);
        status = output_close(&file, PASSEL_OK, error);
    }
    arena_release(&memory);
    return status;
}

static passel_status refuse(const source *input, const char *cause, passel_error *error) {
    if (input->failure > 0)
        return source_report(input, input->failure, 0, error);
    return FAIL(error, PASSEL_BAD_DATA, "%s: %s", input->name, cause);
}

static const char CUT_SHORT[] = "the model is truncated: the file was cut short";
static const char DAMAGED[] = "the model is corrupt: its checksum does not match";
static const char INVALID[] = "the model is corrupt: it holds impossible values";

static passel_status read_header(source *input, file_header *header, passel_error *error) {
    size_t size = source_read(input, (char *)header, sizeof *header);
    if (memcmp(header->magic, MODEL_MAGIC, sizeof header->magic) != 0)
        return refuse(input, "not a Passel model", error);
    if (header->version > FORMAT_VERSION)
        return FAIL(error, PASSEL_BAD_DATA,
                    "%s: the model has format version %u, but this Passel reads up to version %d",
                    input->name, header->version, FORMAT_VERSION);
    if (size < sizeof *header)
        return refuse(input, CUT_SHORT, error);
    if (header->checksum != header_checksum(header))
        return refuse(input, DAMAGED, error);
    bool possible =
        header->version && header->flags <= HAS_INTERCEPT && header->class_count >= 2 &&
        header->class_count <= INT32_MAX && (uint64_t)header->feature_count <= MAX_FEATURES &&
        (uint64_t)header->index_bytes <= (uint64_t)header->feature_count * MAX_VARINT_BYTES;
    return possible ? PASSEL_OK : refuse(input, INVALID, error);
}

static bool has_possible_numbers(const passel_model *model) {
    bool possible = true;
    for (int64_t i = 0; i < model->class_count; i++)
        possible &= isfinite(model->labels[i]) && (!i || model->labels[i - 1] < model->labels[i]);
    for (int64_t i = 0, count = weight_count(model); i < count; i++)
        possible &= isfinite(model->weights[i]) != 0;
    return possible;
}

static passel_status read_body(source *input, const file_header *header, section indices,
                               passel_model *model, passel_error *error) {
    section list[SECTIONS];
    list_sections(model, indices, list);
    for (int i = 0; i < SECTIONS; i++)
        if (source_read(input, list[i].bytes, list[i].size) < list[i].size)
            return refuse(input, CUT_SHORT, error);
    uint64_t ending[2] = {0};
    size_t size = source_read(input, (char *)ending, sizeof ending);
    if (size != sizeof *ending)
        return refuse(input, size < sizeof *ending ? CUT_SHORT : "other data follows the model",
                      error);
    if (input->failure || *ending != body_checksum(header, list))
        return refuse(input, DAMAGED, error);
    if (!decode_indices(indices, model->features) || !has_possible_numbers(model))
        return refuse(input, INVALID, error);
    model->has_intercept = header->flags & HAS_INTERCEPT;
    model->c = header->c;
    model->objective = header->objective;
    model->gap = header->gap;
    return PASSEL_OK;
}

static passel_status read_model(source *input, passel_model **model, passel_error *error) {
    file_header header = {0};
    passel_status status = read_header(input, &header, error);
    if (status)
        return status;
    feature_table *features = features_create(header.feature_count);
    *model = features ? model_create(features, header.class_count) : NULL;
    features_release(features);
    arena memory = {0};
    section indices = {ARENA_ARRAY(&memory, uint8_t, header.index_bytes), header.index_bytes};
    status = *model && indices.bytes ? read_body(input, &header, indices, *model, error)
                                     : FAIL_NO_MEMORY(error);
    arena_release(&memory);
    return status;
}

passel_status passel_model_load(const char *path, passel_model **model, passel_error *error) {
    *model = NULL;
    source input;
    passel_status status = source_open(&input, path, error);
    if (status)
        return status;
    status = read_model(&input, model, error);
    source_close(&input);
    if (status) {
        passel_model_free(*model);
        *model = NULL;
    }
    return status;
}
