#include "io/model.h"

#include "io/decimal.h"
#include "io/output.h"

#include <string.h>

/* `name`, then one number for each of the model's vectors, which lie `stride` apart. */
static void write_row(output *file, const passel_model *model, const char *name,
                      const double *numbers, int64_t stride) {
    output_write(file, name, strlen(name));
    for (int64_t vector = 0; vector < model->vector_count; vector++) {
        char text[DECIMAL_MAX_BYTES + 2] = "\t";
        char *end = decimal_from_double(text + 1, numbers[vector * stride]);
        if (vector == model->vector_count - 1)
            *end++ = '\n';
        output_write(file, text, end - text);
    }
}

passel_status passel_model_export_tsv(const passel_model *model, const char *path,
                                      passel_error *error) {
    output file;
    passel_status status = output_open(&file, path, error);
    if (status)
        return status;
    const int64_t count = model->features->count;
    static const char REGRESSION_HEADER[] = "feature\tweight\n";
    if (model->class_count)
        write_row(&file, model, "feature", &model->labels[model_class_of(model, 0)], 1);
    else
        output_write(&file, REGRESSION_HEADER, sizeof REGRESSION_HEADER - 1);
    write_row(&file, model, "intercept", model->weights + count, count + 1);
    for (int64_t column = 0; column < count && !file.failure; column++) {
        if (!model_has_weight(model, column))
            continue;
        char name[DECIMAL_MAX_BYTES];
        *decimal_from_integer(name, model->features->index[column]) = 0;
        write_row(&file, model, name, model->weights + column, count + 1);
    }
    return output_close(&file, PASSEL_OK, error);
}
