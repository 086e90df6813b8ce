/* Least significant digit first, so the work is even however the keys are spread. */
#include "io/sort.h"

#include "base/arena.h"
#include "base/numbers.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, KEYS_PER_PART = 2 * DIGITS };

typedef struct {
    uint64_t *from, *to;
    int64_t count, parts;
    int shift;
    int64_t (*place)[DIGITS]; /* for each part: first its counts, then where its keys go */
} radix_pass;

static span keys_of(const radix_pass *pass, int worker) {
    return span_part((span){0, pass->count}, worker, pass->parts);
}

static void count_digits(void *context, int worker) {
    const radix_pass pass = *(radix_pass *)context;
    if (worker >= pass.parts)
        return;
    int64_t *counts = memset(pass.place[worker], 0, sizeof *pass.place);
    span keys = keys_of(&pass, worker);
    for (int64_t i = keys.begin; i < keys.end; i++)
        counts[(pass.from[i] >> pass.shift) % DIGITS]++;
}

/* False if all keys have the same digit, so that none need move. */
static bool place_digits(const radix_pass *pass) {
    for (int64_t digit = 0, next = 0; digit < DIGITS; digit++) {
        int64_t first = next;
        for (int64_t part = 0; part < pass->parts; part++) {
            int64_t count = pass->place[part][digit];
            pass->place[part][digit] = next;
            next += count;
        }
        if (next - first == pass->count)
            return false;
    }
    return true;
}

static void move_keys(void *context, int worker) {
    const radix_pass pass = *(radix_pass *)context;
    if (worker >= pass.parts)
        return;
    int64_t *place = pass.place[worker];
    span keys = keys_of(&pass, worker);
    for (int64_t i = keys.begin; i < keys.end; i++)
        pass.to[place[(pass.from[i] >> pass.shift) % DIGITS]++] = pass.from[i];
}

static void copy_keys(void *context, int worker) {
    const radix_pass *pass = context;
    if (worker >= pass->parts)
        return;
    span keys = keys_of(pass, worker);
    memcpy(pass->to + keys.begin, pass->from + keys.begin,
           (keys.end - keys.begin) * sizeof *pass->to);
}

bool sort_keys_in_parallel(const team *workers, uint64_t *keys, uint64_t *scratch, int64_t count) {
    radix_pass pass = {keys, scratch, count, min_of(workers->worker_count, count / KEYS_PER_PART)};
    if (!pass.parts) {
        sort_keys(keys, count);
        return true;
    }
    arena memory = {0};
    pass.place = arena_take(&memory, pass.parts, sizeof *pass.place);
    for (; pass.place && pass.shift < 64; pass.shift += DIGIT_BITS) {
        team_run(workers, count_digits, &pass);
        if (!place_digits(&pass))
            continue;
        team_run(workers, move_keys, &pass);
        uint64_t *sorted = pass.to;
        pass.to = pass.from;
        pass.from = sorted;
    }
    if (pass.from != keys)
        team_run(workers, copy_keys, &pass);
    bool sorted = !memory.failed;
    arena_release(&memory);
    return sorted;
}
