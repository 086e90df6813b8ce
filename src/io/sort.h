#ifndef PASSEL_IO_SORT_H
#define PASSEL_IO_SORT_H

#ifdef __cplusplus
extern "C" {
#endif

#include "io/batch.h"
#include "numa/team.h"

/* By index. */
void sort_entries(batch_entry *entries, int64_t count);
void sort_keys(uint64_t *keys, int64_t count);
/* `scratch` has room for `count` keys. False without memory. */
bool sort_keys_in_parallel(const team *workers, uint64_t *keys, uint64_t *scratch, int64_t count);

#ifdef __cplusplus
}
#endif
#endif
