#include "base/ledger.h"

#include <string.h>

bool ledger_bounded(ledger *notes, int64_t value, int64_t bound) {
    if (!notes->status && (value < 0 || value >= bound))
        notes->status = PASSEL_BAD_DATA;
    return !notes->status;
}

void ledger_move(ledger *notes, void *items, int64_t bytes) {
    if (notes->bytes && bytes > 0 && ledger_bounded(notes, bytes, notes->size - notes->used + 1)) {
        char *place = notes->bytes + notes->used;
        memcpy(notes->reading ? items : place, notes->reading ? place : items, bytes);
    }
    notes->used += bytes;
}

bool ledger_indices(ledger *notes, uint32_t *indices, int64_t count, int64_t bound) {
    LEDGER_ARRAY(notes, indices, count);
    for (int64_t k = 0; notes->reading && !notes->status && k < count; k++)
        ledger_bounded(notes, indices[k], bound);
    return !notes->status;
}

bool ledger_allocated(ledger *notes, bool succeeded) {
    if (!notes->status && !succeeded)
        notes->status = PASSEL_NO_MEMORY;
    return !notes->status;
}
