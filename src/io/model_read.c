#include "io/model_read.h"

#include "io/liblinear.h"
#include "io/model_format.h"
#include "io/tokens.h"

const file_format MODEL_FORMAT = {
    "model", "not a Passel model, nor one of LIBLINEAR's", MODEL_MAGIC, MODEL_VERSION,
    (const size_t[]){offsetof(model_header, loss), sizeof(model_header)}};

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

static bool has_bit(section mask, int64_t position) {
    return ((const uint8_t *)mask.bytes)[position / 8] >> position % 8 & 1;
}

/* Moves the stored weights, the last first, to the places that the mask marks. */
static bool unpack_weights(section mask, int64_t stored, passel_model *model) {
    for (int64_t i = model_weight_count(model) - 1; i >= 0; i--) {
        if (has_bit(mask, i) && stored == 0)
            return false;
        model->weights[i] = has_bit(mask, i) ? model->weights[--stored] : 0;
    }
    return stored == 0;
}

static bool is_possible(const model_header *header) {
    bool regression = header->loss == LOSS_SQUARED;
    return header->flags <= (header->version > 1 ? MODEL_ALL_FLAGS : MODEL_HAS_INTERCEPT) &&
           (uint64_t)header->loss < LOSS_COUNT && header->l1_ratio >= 0 && header->l1_ratio <= 1 &&
           header->class_count >= (regression ? 0 : 2) &&
           header->class_count <= (regression ? 0 : MAX_CLASSES) &&
           (uint64_t)header->feature_count <= MAX_FEATURES &&
           (uint64_t)header->index_bytes <= (uint64_t)header->feature_count * MAX_VARINT_BYTES &&
           header->data_rows >= 0 && header->data_features >= 0;
}

/* So that no memory is taken for what a short file only claims to hold. */
static bool can_hold(const source *input, const model_header *header) {
    int64_t weights = (header->class_count > 2 ? header->class_count : 1) * header->feature_count;
    int64_t weight_bytes = header->flags & MODEL_IS_PACKED ? weights / 8 : weights * 8;
    return !input->seekable || input->size >= header->feature_count + weight_bytes;
}

static bool has_possible_numbers(const passel_model *model) {
    bool possible = true;
    for (int64_t i = 0; i < model->class_count; i++)
        possible &= isfinite(model->training.class_weights[i]) && isfinite(model->labels[i]) &&
                    (!i || model->labels[i - 1] < model->labels[i]);
    for (int64_t i = 0, count = model_weight_count(model); i < count; i++)
        possible &= isfinite(model->weights[i]) != 0;
    return possible;
}

static void copy_header(const model_header *header, passel_model *model) {
    model->has_intercept = header->flags & MODEL_HAS_INTERCEPT;
    /* Prediction adds an intercept whatever the flag says, so an export must not drop it. */
    for (int64_t vector = 0; vector < model->vector_count; vector++)
        model->has_intercept |= model_vector(model, vector)[model->features->count] != 0;
    model->loss = (loss_kind)header->loss;
    model->c = header->c;
    model->l1_ratio = header->l1_ratio;
    model->objective = header->objective;
    model->gap = header->gap;
    model->training.tolerance = header->tolerance;
    model->training.rows = header->data_rows;
    model->training.features = header->data_features;
    model->training.has_class_weights = header->flags & MODEL_HAS_CLASS_WEIGHTS;
    model->training.balanced = header->flags & MODEL_IS_BALANCED;
    model->training.had_row_weights = header->flags & MODEL_HAD_ROW_WEIGHTS;
}

static passel_status read_body(section_reader *reader, model_header *header, passel_model *model,
                               arena *memory, passel_error *error) {
    const bool packed = header->flags & MODEL_IS_PACKED;
    const int64_t count = model_weight_count(model);
    if (header->version == 1)
        header->stored_weights = count;
    if (header->stored_weights < (packed ? 0 : count) || header->stored_weights > count)
        return sections_refuse(reader, FILE_IMPOSSIBLE, error);
    section list[SECTIONS];
    model_list_sections(model, header, memory, list);
    if (memory->failed)
        return FAIL_NO_MEMORY(error);
    for (int i = 0; i < (header->version > 1 ? SECTIONS : CLASS_WEIGHTS); i++)
        sections_get(reader, list[i].bytes, list[i].size);
    if (sections_finish(reader, error))
        return error->status;
    if ((packed && !unpack_weights(list[MASK], header->stored_weights, model)) ||
        !decode_indices(list[INDICES], model->features) || !has_possible_numbers(model))
        return sections_refuse(reader, FILE_IMPOSSIBLE, error);
    copy_header(header, model);
    return PASSEL_OK;
}

static passel_status read_own_format(source *input, passel_model **model, passel_error *error) {
    model_header header = {0};
    section_reader reader;
    if (sections_open(&reader, &MODEL_FORMAT, &header, input, error))
        return error->status;
    if (!is_possible(&header))
        return sections_refuse(&reader, FILE_IMPOSSIBLE, error);
    if (!can_hold(input, &header))
        return sections_refuse(&reader, FILE_CUT_SHORT, error);
    feature_table *features = features_create(header.feature_count);
    passel_model *read = features ? model_create(features, header.class_count) : NULL;
    features_release(features);
    arena memory = {0};
    passel_status status =
        read ? read_body(&reader, &header, read, &memory, error) : FAIL_NO_MEMORY(error);
    arena_release(&memory);
    if (status)
        passel_model_free(read);
    else
        *model = read;
    return status;
}

static bool starts_with(source *input, const char *prefix) {
    int64_t size = source_peek(input);
    return token_starts_with((token){input->peeked, input->peeked + size}, prefix);
}

static bool is_liblinear(source *input) {
    return starts_with(input, LIBLINEAR_MAGIC) ||
           starts_with(input, BYTE_ORDER_MARK LIBLINEAR_MAGIC);
}

bool model_is_next(source *input) {
    return sections_are_next(input, &MODEL_FORMAT) || is_liblinear(input);
}

passel_status model_read(source *input, passel_model **model, passel_error *error) {
    return (is_liblinear(input) ? liblinear_read : read_own_format)(input, model, error);
}

passel_status passel_model_load(const char *path, passel_model **model, passel_error *error) {
    *model = NULL;
    source input;
    passel_status status = source_open(&input, path, error);
    if (status)
        return status;
    status = model_read(&input, model, error);
    source_close(&input);
    return status;
}
