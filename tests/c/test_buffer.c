#include "io/buffer.h"

#include <criterion/criterion.h>
#include <string.h>

static bool all_are(const buffer *memory, int64_t begin, int64_t end, char byte) {
    while (begin < end && ((const char *)memory->data)[begin] == byte)
        begin++;
    return begin == end;
}

Test(buffer, keeps_its_bytes_and_adds_zeros_from_the_heap_to_huge_pages) {
    for (int huge_pages = 0; huge_pages < 2; huge_pages++) {
        buffer memory = {.huge_pages = huge_pages};
        for (int64_t size = 0, next = 1; size < 3 << 20; size = next, next += 1 + next / 3) {
            cr_assert(buffer_reserve(&memory, next));
            cr_assert(all_are(&memory, 0, size, 7));
            cr_assert(all_are(&memory, size, next + BUFFER_SLACK, 0));
            memset(memory.data, 7, next);
        }
        buffer_trim(&memory, 100);
        cr_assert(memory.capacity < 1 << 20 && all_are(&memory, 0, 100, 7));
        buffer_release(&memory);
    }
}
