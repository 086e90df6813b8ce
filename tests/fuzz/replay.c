/* Runs every target on its seeds and findings, and on seeded damage to them. A file must be
 * accepted unless its name starts with "refused-".
 * With a folder, it writes each target's sown seeds into a folder there instead. */
#include "base/random.h"
#include "fuzz.h"

#include <glob.h>
#include <limits.h>
#include <sys/stat.h>

enum { DAMAGED_COPIES = 120, MOST_EDITS = 3 };

/* `text` has room for MOST_EDITS more bytes. */
static void damage(blob *text, size_t reach, random_stream *random) {
    static const char TYPED[] = "019-+.e:,#\"[{ \t\r\n\xff";
    for (int64_t edits = 1 + random_below(random, MOST_EDITS); edits > 0 && text->size; edits--) {
        size_t place =
            random_below(random, (int64_t)(reach && reach < text->size ? reach : text->size));
        char *at = text->bytes + place, typed = TYPED[random_below(random, sizeof TYPED)];
        int64_t kind = random_below(random, 8);
        if (kind == 0)
            text->size = place;
        else if (kind == 1)
            memmove(at, at + 1, --text->size - place);
        else if (kind == 2)
            memmove(at + 1, at, text->size++ - place);
        *at = (char)(kind > 3 ? *at ^ 1 << random_below(random, 8) : kind > 1 ? typed : *at);
    }
}

static bool accepts_file(const fuzz_target *target, const char *path, random_stream *random) {
    blob seed = read_blob(path);
    seed.bytes = realloc(seed.bytes, seed.size + MOST_EDITS);
    REQUIRE(seed.bytes);
    if (random)
        damage(&seed, target->damaged_bytes, random);
    bool accepted = fuzz_run(target, seed.bytes, seed.size);
    free(seed.bytes);
    return accepted;
}

static void add_files(const char *parent, const fuzz_target *target, glob_t *files) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/%s/*", parent, target->name);
    glob(pattern, files->gl_pathc ? GLOB_APPEND : 0, NULL, files);
}

static void sow(const char *parent, const fuzz_target *target) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/%s", parent, target->name);
    mkdir(folder, 0777);
    if (target->sow)
        target->sow(folder);
}

/* A target that takes nothing, or everything, has lost touch with its reader. */
static void replay(const fuzz_target *target) {
    glob_t files = {0};
    add_files(".", target, &files);
    add_files(CORPUS, target, &files);
    int accepted = 0, survived = 0;
    for (size_t k = 0; k < files.gl_pathc; k++) {
        bool taken = accepts_file(target, files.gl_pathv[k], NULL);
        REQUIRE(taken == !strstr(files.gl_pathv[k], "/refused-"));
        accepted += taken;
    }
    REQUIRE(accepted > 0);
    random_stream random = random_open(1, 0);
    for (size_t k = 0; k < DAMAGED_COPIES; k++)
        survived += accepts_file(target, files.gl_pathv[k % files.gl_pathc], &random);
    printf("%s: took %d of %zu seeds, and %d of %d damaged copies\n", target->name, accepted,
           files.gl_pathc, survived, DAMAGED_COPIES);
    REQUIRE(survived < DAMAGED_COPIES);
    globfree(&files);
}

int main(int argc, char **argv) {
    setlinebuf(stdout);
    fuzz_start();
    for (const fuzz_target *target = FUZZ_TARGETS; target->name; target++) {
        sow(argc > 1 ? argv[1] : ".", target);
        if (argc == 1)
            replay(target);
    }
    return 0;
}
