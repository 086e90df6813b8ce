#include "io/model_format.h"

#include "base/error.h"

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

/* Moves the weights that are not 0 to the front, and marks where they were. Returns their count. */
static int64_t pack_weights(double *weights, int64_t count, uint8_t *mask) {
    int64_t stored = 0;
    for (int64_t i = 0; i < count; i++)
        if (weights[i] != 0) {
            mask[i / 8] |= (uint8_t)(1 << i % 8);
            weights[stored++] = weights[i];
        }
    return stored;
}

/* With the most that the indices and the weights can take. */
static model_header make_header(const passel_model *model, bool packed) {
    const model_training *training = &model->training;
    return (model_header){.flags = model->has_intercept * MODEL_HAS_INTERCEPT |
                                   packed * MODEL_IS_PACKED |
                                   training->has_class_weights * MODEL_HAS_CLASS_WEIGHTS |
                                   training->balanced * MODEL_IS_BALANCED |
                                   training->had_row_weights * MODEL_HAD_ROW_WEIGHTS,
                          .class_count = model->class_count,
                          .feature_count = model->features->count,
                          .index_bytes = model->features->count * MAX_VARINT_BYTES,
                          .c = model->c,
                          .objective = model->objective,
                          .gap = model->gap,
                          .loss = model->loss,
                          .l1_ratio = model->l1_ratio,
                          .tolerance = training->tolerance,
                          .data_rows = training->rows,
                          .data_features = training->features,
                          .stored_weights = model_weight_count(model)};
}

static passel_status write_file(model_header *header, const section list[SECTIONS],
                                const char *path, passel_error *error) {
    section_writer writer;
    if (sections_create(&writer, &MODEL_FORMAT, header, path, error))
        return error->status;
    for (int i = 0; i < SECTIONS; i++)
        sections_put(&writer, list[i].bytes, list[i].size);
    return sections_commit(&writer, PASSEL_OK, error);
}

/* Packing spoils the weights, so it takes a copy of the model. */
static passel_status write_model(const passel_model *model, bool packed, const char *path,
                                 passel_error *error) {
    model_header header = make_header(model, packed);
    arena memory = {0};
    section list[SECTIONS];
    model_list_sections(model, &header, &memory, list);
    if (!memory.failed) {
        list[INDICES].size = header.index_bytes =
            encode_indices(model->features, list[INDICES].bytes);
        if (packed)
            header.stored_weights =
                pack_weights(model->weights, header.stored_weights, list[MASK].bytes);
        list[WEIGHTS].size = header.stored_weights * (int64_t)sizeof(double);
    }
    passel_status status =
        memory.failed ? FAIL_NO_MEMORY(error) : write_file(&header, list, path, error);
    arena_release(&memory);
    return status;
}

passel_status passel_model_save(const passel_model *model, const char *path, passel_error *error) {
    if (model->l1_ratio == 0)
        return write_model(model, false, path, error);
    passel_model *trimmed = model_trim(model);
    passel_status status =
        trimmed ? write_model(trimmed, true, path, error) : FAIL_NO_MEMORY(error);
    passel_model_free(trimmed);
    return status;
}
