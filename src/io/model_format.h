/* The model file, as docs/formats.md describes it. */
#ifndef PASSEL_IO_MODEL_FORMAT_H
#define PASSEL_IO_MODEL_FORMAT_H

#include "io/model.h"

#include <xxhash.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are written as they lie");

enum { MODEL_VERSION = 2, MAX_VARINT_BYTES = 9 };

enum {
    MODEL_HAS_INTERCEPT = 1, /* the only flag of version 1 */
    MODEL_IS_PACKED = 2,
    MODEL_HAS_CLASS_WEIGHTS = 4,
    MODEL_IS_BALANCED = 8,
    MODEL_HAD_ROW_WEIGHTS = 16,
    MODEL_ALL_FLAGS = 31,
};

/* A checksum follows it, so that sizes are checked before they are used. */
typedef struct {
    char magic[8];
    uint32_t version, flags;
    int64_t class_count, feature_count, index_bytes;
    double c, objective, gap;
    int64_t loss; /* version 1 ends before this */
    double l1_ratio, tolerance;
    int64_t data_rows, data_features;
    int64_t stored_weights;
} model_header;

_Static_assert(sizeof(model_header) == 112, "the header has no padding");

typedef struct {
    void *bytes;
    int64_t size;
} section;

enum { LABELS, WEIGHTS, INDICES, CLASS_WEIGHTS, MASK, SECTIONS };

static inline size_t model_header_size(uint32_t version) {
    return version > 1 ? sizeof(model_header) : offsetof(model_header, loss);
}

static inline uint64_t model_header_checksum(const model_header *header) {
    return XXH3_64bits(header, model_header_size(header->version));
}

/* With room for the indices and the mask in `memory`, whose failure the caller checks. */
static inline void model_list_sections(const passel_model *model, const model_header *header,
                                       arena *memory, section list[SECTIONS]) {
    const int64_t per_class = model->class_count * (int64_t)sizeof(double);
    int64_t mask_bytes = header->flags & MODEL_IS_PACKED ? (model_weight_count(model) + 7) / 8 : 0;
    list[LABELS] = (section){model->labels, per_class};
    list[WEIGHTS] = (section){model->weights, header->stored_weights * (int64_t)sizeof(double)};
    list[INDICES] = (section){arena_take(memory, header->index_bytes, 1), header->index_bytes};
    list[CLASS_WEIGHTS] = (section){model->training.class_weights,
                                    header->flags & MODEL_HAS_CLASS_WEIGHTS ? per_class : 0};
    list[MASK] = (section){arena_take(memory, mask_bytes, 1), mask_bytes};
}

/* Each section's hash seeds the next. */
static inline uint64_t model_body_checksum(const model_header *header,
                                           const section list[SECTIONS]) {
    uint64_t checksum = model_header_checksum(header);
    for (int i = 0; i < (header->version > 1 ? SECTIONS : CLASS_WEIGHTS); i++)
        checksum = XXH3_64bits_withSeed(list[i].bytes, list[i].size, checksum);
    return checksum;
}

#endif
