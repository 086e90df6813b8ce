/* Criterion runs each test by executing its own program again. Under qemu-user that reaches the
 * host's kernel, which cannot run it. Preloaded, this starts the emulator in its place, so that the
 * host needs no binfmt_misc entry. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_WORDS = 64 };

int execve(const char *path, char *const argv[], char *const envp[]) {
    const char *words[MOST_WORDS] = {getenv("PASSEL_EMULATOR"), "-0", argv[0], path};
    for (int i = 1; argv[i] && i + 4 < MOST_WORDS; i++)
        words[i + 3] = argv[i];
    return (int)syscall(SYS_execve, words[0], words, envp);
}

/* The emulator cannot load this library, and hands it to its guest by QEMU_SET_ENV. */
__attribute__((constructor)) static void hide_from_emulator(void) {
    unsetenv("LD_PRELOAD");
}
