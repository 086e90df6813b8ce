/* The model file, as docs/formats.md describes it. */
#ifndef PASSEL_IO_MODEL_FORMAT_H
#define PASSEL_IO_MODEL_FORMAT_H

#include "io/model.h"
#include "io/sections.h"

enum { MODEL_VERSION = 2, MAX_VARINT_BYTES = 9 };

enum {
    MODEL_HAS_INTERCEPT = 1, /* the only flag of version 1 */
    MODEL_IS_PACKED = 2,
    MODEL_HAS_CLASS_WEIGHTS = 4,
    MODEL_IS_BALANCED = 8,
    MODEL_HAD_ROW_WEIGHTS = 16,
    MODEL_ALL_FLAGS = 31,
};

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

extern const file_format MODEL_FORMAT;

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

#endif
