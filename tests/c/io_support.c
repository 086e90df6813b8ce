#include "io_support.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char scratch[PATH_MAX];

void enter_scratch(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/passel-test-XXXXXX", parent ? parent : P_tmpdir);
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
}

static int remove_entry(const char *path, const struct stat *node, int kind, struct FTW *place) {
    (void)node, (void)kind, (void)place;
    return remove(path);
}

void leave_scratch(void) {
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void put_bytes(const char *path, const void *bytes, size_t size) {
    remove(path); /* some file systems flush a file that is rewritten in place */
    FILE *file = fopen(path, "w");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

void put_text(const char *path, const char *text) {
    put_bytes(path, text, strlen(text));
}

char *get_bytes(const char *path, size_t *size) {
    struct stat node = {0};
    FILE *file = fopen(path, "r");
    cr_assert(file && stat(path, &node) == 0, "cannot read %s", path);
    char *bytes = calloc(node.st_size + 1, 1);
    cr_assert(bytes && fread(bytes, 1, node.st_size, file) == (size_t)node.st_size);
    fclose(file);
    if (size)
        *size = node.st_size;
    return bytes;
}

bool holds_text(const char *path, const char *text) {
    char *bytes = get_bytes(path, NULL);
    bool same = !strcmp(bytes, text);
    free(bytes);
    return same;
}

int count_files(const char *directory) {
    DIR *listing = opendir(directory);
    cr_assert(listing);
    int count = 0;
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}

void crew_start(crew *helpers, int threads) {
    passel_error error;
    cr_assert(!passel_machine_open(NULL, threads, &helpers->machine, &error) &&
                  !team_start(&helpers->workers, helpers->machine, &error),
              "%s", error.message);
}

void crew_stop(crew *helpers) {
    team_stop(&helpers->workers);
    passel_machine_free(helpers->machine);
}

passel_data *try_read(const char *path, int threads, int64_t wave_bytes, passel_error *error) {
    crew helpers;
    crew_start(&helpers, threads);
    passel_data *data = NULL;
    data_read(&helpers.workers, path, wave_bytes, &data, error);
    crew_stop(&helpers);
    return data;
}

passel_data *must_read(const char *path, int threads, int64_t wave_bytes) {
    passel_error error = {0};
    passel_data *data = try_read(path, threads, wave_bytes, &error);
    cr_assert(data, "%s", error.message);
    return data;
}

float value_at(const passel_data *data, int64_t entry) {
    return data->rows.value ? data->rows.value[entry] : 1;
}

passel_model *make_model(const int64_t *indices, int64_t feature_count, const double *labels,
                         int64_t class_count, const double *weights) {
    feature_table *features = features_create(feature_count);
    cr_assert(features);
    memcpy(features->index, indices, feature_count * sizeof *indices);
    passel_model *model = model_create(features, class_count);
    cr_assert(model);
    features_release(features);
    memcpy(model->labels, labels, class_count * sizeof *labels);
    memcpy(model->weights, weights, model->vector_count * (feature_count + 1) * sizeof *weights);
    return model;
}
