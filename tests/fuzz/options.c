/* Command lines, a word to a line. The first word chooses train, compare or simulate. */
#include "cli/compare.h"
#include "cli/simulate.h"
#include "cli/train_options.h"
#include "fuzz.h"

#include <math.h>
#include <setjmp.h>

enum { MOST_WORDS = 32 };

/* Wrong usage ends the command, and here ends only the parse. */
static jmp_buf way_out;
static bool parsing, faulted;

_Noreturn void __real_exit(int status);
error_t __real_argp_parse(const struct argp *parser, int argc, char **argv, unsigned flags,
                          int *stop, void *input);
/* A command that exits frees nothing. */
__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);

_Noreturn void __wrap_exit(int status) {
    if (parsing)
        longjmp(way_out, 1);
    __real_exit(status);
}

void __wrap_argp_error(const struct argp_state *state, const char *format, ...) {
    (void)state, (void)format;
    faulted = true;
}

error_t __wrap_argp_parse(const struct argp *parser, int argc, char **argv, unsigned flags,
                          int *stop, void *input) {
    error_t fault = __real_argp_parse(parser, argc, argv, flags | ARGP_SILENT, stop, input);
    return faulted ? EINVAL : fault;
}

static void check_options(const passel_options *options) {
    REQUIRE(isfinite(options->c) && options->c > 0 && options->tolerance > 0);
    REQUIRE(options->l1_ratio >= 0 && options->l1_ratio <= 1 && options->replicas >= 0);
    for (int64_t k = 0; k < options->class_weight_count; k++) {
        const passel_class_weight *given = options->class_weights;
        REQUIRE(isfinite(given[k].label) && isfinite(given[k].weight) && given[k].weight >= 0);
        for (int64_t before = 0; before < k; before++)
            REQUIRE(given[before].label != given[k].label);
    }
    passel_status status = passel_check_options(fuzz_wide_machine, options, &fuzz_error);
    REQUIRE(status == PASSEL_OK || status == PASSEL_BAD_USAGE);
}

static void parse(int count, char **words) {
    static compare_request plans;
    if (!strcmp(words[0], "compare")) {
        memset(&plans, 0, sizeof plans);
        compare_parse(count, words, &plans);
        for (int k = 0; k < plans.contender_count; k++)
            check_options(&plans.contenders[k].options);
    } else if (!strcmp(words[0], "simulate")) {
        simulate_parse(count, words, &(simulate_request){0});
    } else {
        train_request request = train_parse(count, words);
        check_options(&request.options);
        objective_release(&request.objective);
    }
}

static bool parse_returns(int count, char **words) {
    if (setjmp(way_out))
        return false;
    parse(count, words);
    return true;
}

bool accepts_options(blob input) {
    char *words[MOST_WORDS + 1] = {0};
    int count = 0;
    while (count < MOST_WORDS && (words[count] = strsep(&input.bytes, "\n")) && *words[count])
        count++;
    words[count] = NULL;
    FILE *messages = stderr;
    stderr = fopen("/dev/null", "w");
    REQUIRE(stderr);
    if (__lsan_disable)
        __lsan_disable();
    parsing = true, faulted = false;
    bool accepted = count > 0 && parse_returns(count, words);
    parsing = false;
    if (__lsan_enable)
        __lsan_enable();
    fclose(stderr);
    stderr = messages;
    return accepted;
}
