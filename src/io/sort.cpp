// std::sort inlines its comparison and allocates nothing, unlike qsort.
#include "io/sort.h"

#include <algorithm>

void sort_entries(batch_entry *entries, int64_t count) {
    std::sort(entries, entries + count,
              [](const batch_entry &a, const batch_entry &b) { return a.index < b.index; });
}

void sort_keys(uint64_t *keys, int64_t count) {
    std::sort(keys, keys + count);
}
