/* A target feeds bytes to one reader, and aborts if the result breaks a promise. Targets run in a
 * scratch folder, under libFuzzer (engine.c) or as an ordinary test (replay.c). */
#ifndef PASSEL_TESTS_FUZZ_H
#define PASSEL_TESTS_FUZZ_H

#include "io/data.h"
#include "solvers/kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A NUL follows the bytes. */
typedef struct {
    char *bytes;
    size_t size;
} blob;

typedef struct {
    const char *name;
    bool (*accepts)(blob input); /* the file INPUT holds it too */
    /* Optional: writes valid inputs into a folder, to join those in corpus/NAME. */
    void (*sow)(const char *folder);
    size_t damaged_bytes; /* if not 0, replay.c damages only this many, from the start */
} fuzz_target;

#define INPUT "input"

/* Ends with {0}. */
extern const fuzz_target FUZZ_TARGETS[];
extern passel_error fuzz_error;
/* One worker; and three on one thread. */
extern passel_machine *fuzz_machine, *fuzz_wide_machine;

void fuzz_start(void);
const fuzz_target *fuzz_find(const char *name);
bool fuzz_run(const fuzz_target *target, const void *bytes, size_t size);

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
/* Whether a call that read INPUT failed. It must then blame the file, in one printable line. */
bool refused(passel_status status);
/* The line that the last refusal names, or 0. */
long refused_line(void);

void write_blob(const char *path, blob content);
/* The caller frees the bytes. */
blob read_blob(const char *path);
/* Good until the next call. */
const char *seed_path(const char *folder, int number);

/* The rules for text, written again on the C library. They cut their argument up. */

/* The next line without its comment; NULL at the end. `*bad` if it has a NUL or a lone CR. */
char *reference_line(blob *rest, bool *bad);
bool reference_number(const char *word, double *value);

/* Sixty rows of three classes, with a column that needs more than float32. */
passel_data *sample_rows(void);
#define SAMPLE "sample"
void check_rows(const passel_data *data);
/* Any rows that were accepted train, or are refused for their labels. */
void train_briefly(const passel_data *data);

bool accepts_text(blob input);
bool accepts_compressed(blob input);
bool accepts_converted(blob input);
bool accepts_model(blob input);
bool accepts_checkpoint(blob input);
bool accepts_design(blob input);
bool accepts_graph(blob input);
bool accepts_topology(blob input);
bool accepts_numbers(blob input);
bool accepts_list(blob input);
bool accepts_quota(blob input);
bool accepts_options(blob input);

void sow_converted(const char *folder);
void sow_models(const char *folder);
void sow_checkpoints(const char *folder);
void sow_designs(const char *folder);

#endif
