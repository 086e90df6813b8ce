#include "fuzz.h"

#include <ctype.h>
#include <ftw.h>
#include <limits.h>
#include <unistd.h>

const fuzz_target FUZZ_TARGETS[] = {
    {"text", accepts_text},
    {"compressed", accepts_compressed},
    {"converted", accepts_converted, sow_converted},
    {"model", accepts_model, sow_models},
    {"liblinear", accepts_model},
    /* The header and the directory's start. A forged flag in the state beyond would trip UBSan. */
    {"checkpoint", accepts_checkpoint, sow_checkpoints, 1024},
    {"design", accepts_design, sow_designs},
    {"graph", accepts_graph},
    {"topology", accepts_topology},
    {"numbers", accepts_numbers},
    {"list", accepts_list},
    {"quota", accepts_quota},
    {"options", accepts_options},
    {0},
};

passel_error fuzz_error;
passel_machine *fuzz_machine, *fuzz_wide_machine;

/* In memory, since every save waits for its disk. */
static char scratch[] = "/dev/shm/passel-fuzz-XXXXXX";

/* Here every checksum is 0, so a mutated file is still sealed and reaches the checks behind. */
uint64_t __wrap_XXH3_64bits(const void *bytes, size_t size) {
    (void)bytes, (void)size;
    return 0;
}

uint64_t __wrap_XXH3_64bits_withSeed(const void *bytes, size_t size, uint64_t seed) {
    (void)bytes, (void)size, (void)seed;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void finish(void) {
    passel_machine_free(fuzz_machine);
    passel_machine_free(fuzz_wide_machine);
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void fuzz_start(void) {
    REQUIRE(mkdtemp(scratch) && chdir(scratch) == 0 && atexit(finish) == 0);
    REQUIRE(!passel_machine_open(NULL, 1, &fuzz_machine, &fuzz_error));
    REQUIRE(!passel_machine_open(NULL, 3, &fuzz_wide_machine, &fuzz_error));
    passel_machine_limit_threads(fuzz_wide_machine, 1);
    FILE *file = fopen(SAMPLE, "w");
    REQUIRE(file);
    for (int i = 0; i < 60; i++)
        fprintf(file, "%d %d:1 %d:%.2f 300:%d\n", i % 3, 1 + i % 4, 5 + i % 3 + i % 2, i % 7 / 4.0,
                1700000000 + i % 11);
    REQUIRE(fclose(file) == 0);
}

const fuzz_target *fuzz_find(const char *name) {
    const fuzz_target *target = FUZZ_TARGETS;
    while (name && target->name && strcmp(target->name, name) != 0)
        target++;
    REQUIRE(name && target->name);
    return target;
}

bool fuzz_run(const fuzz_target *target, const void *bytes, size_t size) {
    /* Only one target guards against input that expands a millionfold. */
    if (target->accepts != accepts_compressed && codec_recognise(bytes, size))
        return false;
    blob input = {calloc(size + 1, 1), size};
    REQUIRE(input.bytes);
    memcpy(input.bytes, bytes, size);
    write_blob(INPUT, input);
    bool accepted = target->accepts(input);
    free(input.bytes);
    return accepted;
}

void fuzz_fail(const char *file, int line, const char *condition) {
    dprintf(STDERR_FILENO, "%s:%d: failed: %s\nThe input is %s/" INPUT ". The last error: %s\n",
            file, line, condition, scratch, fuzz_error.message);
    abort();
}

bool refused(passel_status status) {
    if (!status)
        return false;
    REQUIRE(status == PASSEL_BAD_DATA && fuzz_error.status == status);
    REQUIRE(!strncmp(fuzz_error.message, INPUT ":", strlen(INPUT ":")));
    for (const char *at = fuzz_error.message; *at; at++)
        REQUIRE(!iscntrl((unsigned char)*at));
    return true;
}

long refused_line(void) {
    return strtol(fuzz_error.message + strlen(INPUT ":"), NULL, 10);
}

void write_blob(const char *path, blob content) {
    FILE *file = fopen(path, "w");
    REQUIRE(file && fwrite(content.bytes, 1, content.size, file) == content.size);
    REQUIRE(fclose(file) == 0);
}

blob read_blob(const char *path) {
    FILE *file = fopen(path, "r");
    REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
    blob content = {.size = (size_t)ftell(file)};
    content.bytes = calloc(content.size + 1, 1);
    REQUIRE(content.bytes && fseek(file, 0, SEEK_SET) == 0);
    REQUIRE(fread(content.bytes, 1, content.size, file) == content.size && fclose(file) == 0);
    return content;
}

const char *seed_path(const char *folder, int number) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sown-%d", folder, number);
    return path;
}

char *reference_line(blob *rest, bool *bad) {
    if (rest->size == 0)
        return NULL;
    char *line = rest->bytes, *newline = memchr(line, '\n', rest->size);
    size_t size = newline ? (size_t)(newline - line) : rest->size, used = size + (newline != NULL);
    *rest = (blob){line + used, rest->size - used};
    while (size > 0 && line[size - 1] && strchr(" \t\r", line[size - 1]))
        size--;
    line[size] = 0;
    *bad = strcspn(line, "\r") < size;
    line[strcspn(line, "#")] = 0;
    return line;
}

bool reference_number(const char *word, double *value) {
    char *end = NULL;
    *value = strtod(word, &end);
    return *word > ' ' && !*end && !memchr(word, 'x', strcspn(word, "(")) &&
           !memchr(word, 'X', strcspn(word, "("));
}

passel_data *sample_rows(void) {
    passel_data *data = NULL;
    REQUIRE(!passel_data_read(fuzz_machine, SAMPLE, &data, &fuzz_error));
    return data;
}
