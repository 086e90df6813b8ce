/* libFuzzer's entry point. PASSEL_FUZZ_TARGET names the target. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const fuzz_target *target;
    if (!target) {
        target = fuzz_find(getenv("PASSEL_FUZZ_TARGET"));
        fuzz_start();
    }
    fuzz_run(target, bytes, size);
    return 0;
}
