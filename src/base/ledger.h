/* State as bytes. One function lists an object's fields, and the ledger measures, writes or reads
 * them, so that saving and restoring cannot come to disagree. */
#ifndef PASSEL_BASE_LEDGER_H
#define PASSEL_BASE_LEDGER_H

#include "passel.h"

/* {0} measures. */
typedef struct {
    char *bytes;
    int64_t size, used;
    bool reading;
    passel_status status; /* after a failure nothing more is moved */
} ledger;

typedef void ledger_list(void *object, ledger *notes);

void ledger_move(ledger *notes, void *items, int64_t bytes);
/* These two return false, and fail the ledger, unless every value is from 0 to below `bound`. */
bool ledger_bounded(ledger *notes, int64_t value, int64_t bound);
bool ledger_indices(ledger *notes, uint32_t *indices, int64_t count, int64_t bound);
/* For what reading has to allocate. Returns whether the ledger is still sound. */
bool ledger_allocated(ledger *notes, bool succeeded);

#define LEDGER_ITEM(notes, item) ledger_move(notes, &(item), sizeof(item))
#define LEDGER_ARRAY(notes, items, count)                                                          \
    ledger_move(notes, items, (int64_t)sizeof *(items) * (count))

#endif
