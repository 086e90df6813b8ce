/* Files, teams and models for the tests of src/io. A helper that fails ends the test. */
#ifndef PASSEL_TESTS_IO_SUPPORT_H
#define PASSEL_TESTS_IO_SUPPORT_H

#include "io/data.h"
#include "io/model.h"

#include <criterion/criterion.h>

#define INPUTS TESTS_DIR "/inputs/"

/* A suite's .init and .fini: the test runs in an empty directory of its own. */
void enter_scratch(void);
void leave_scratch(void);

void put_bytes(const char *path, const void *bytes, size_t size);
void put_text(const char *path, const char *text);
/* The caller frees it. A NUL follows the bytes; `size` may be NULL. */
char *get_bytes(const char *path, size_t *size);
bool holds_text(const char *path, const char *text);
int count_files(const char *directory);

typedef struct {
    passel_machine *machine;
    team workers;
} crew;

void crew_start(crew *helpers, int threads);
void crew_stop(crew *helpers);

/* NULL if refused. */
passel_data *try_read(const char *path, int threads, int64_t wave_bytes, passel_error *error);
passel_data *must_read(const char *path, int threads, int64_t wave_bytes);
float value_at(const passel_data *data, int64_t entry);

/* `weights` has a row for each vector, with the intercept last. */
passel_model *make_model(const int64_t *indices, int64_t feature_count, const double *labels,
                         int64_t class_count, const double *weights);

#endif
