/* A checkpoint's parts in memory. */
#include "resume/checkpoint.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

static saved_part *shelf(const checkpoint *book, part_kind kind) {
    return book->shelves[kind].data;
}

saved_part checkpoint_find(const checkpoint *book, part_kind kind, int64_t index) {
    return index < book->counts[kind] ? shelf(book, kind)[index] : (saved_part){0};
}

bool checkpoint_copy(const checkpoint *book, part_kind kind, int64_t index, void *to,
                     int64_t size) {
    saved_part found = checkpoint_find(book, kind, index);
    if (!found.bytes || found.size != size)
        return false;
    memcpy(to, found.bytes, size);
    return true;
}

void checkpoint_drop(checkpoint *book, part_kind kind, int64_t index) {
    saved_part found = checkpoint_find(book, kind, index);
    if (!found.bytes)
        return;
    if (found.owned) {
        book->owned_bytes -= found.size;
        free(found.bytes);
    }
    shelf(book, kind)[index] = (saved_part){0};
}

void checkpoint_drop_kinds(checkpoint *book, part_kind first, part_kind last) {
    for (part_kind kind = first; kind <= last; kind++) {
        for (int64_t index = 0; index < book->counts[kind]; index++)
            checkpoint_drop(book, kind, index);
        book->counts[kind] = 0;
    }
}

bool checkpoint_lend(checkpoint *book, part_kind kind, int64_t index, void *bytes, int64_t size) {
    checkpoint_drop(book, kind, index);
    if (!BUFFER_RESERVE(&book->shelves[kind], saved_part, index + 1))
        return false;
    book->counts[kind] = max_of(book->counts[kind], index + 1);
    shelf(book, kind)[index] = (saved_part){bytes, size};
    return true;
}

void *checkpoint_room(checkpoint *book, part_kind kind, int64_t index, int64_t size) {
    saved_part found = checkpoint_find(book, kind, index);
    if (found.owned && found.size == size)
        return found.bytes;
    if (!checkpoint_lend(book, kind, index, NULL, 0))
        return NULL;
    void *bytes = malloc(max_of(1, size));
    if (bytes) {
        shelf(book, kind)[index] = (saved_part){bytes, size, .owned = true};
        book->owned_bytes += size;
    }
    return bytes;
}

bool checkpoint_write(checkpoint *book, part_kind kind, int64_t index, ledger_list *list,
                      void *object) {
    ledger measure = {0};
    list(object, &measure);
    ledger notes = {checkpoint_room(book, kind, index, measure.used), measure.used};
    if (notes.bytes)
        list(object, &notes);
    book->changed = true;
    return notes.bytes != NULL;
}

passel_status checkpoint_refuse(const checkpoint *book, passel_error *error) {
    return FAIL(error, PASSEL_BAD_DATA, "%s: the checkpoint is corrupt: it holds impossible values",
                book->path);
}

passel_status checkpoint_read(const checkpoint *book, part_kind kind, int64_t index,
                              ledger_list *list, void *object, passel_error *error) {
    saved_part found = checkpoint_find(book, kind, index);
    if (!found.bytes)
        return checkpoint_refuse(book, error);
    ledger notes = {found.bytes, found.size, .reading = true};
    list(object, &notes);
    if (notes.status == PASSEL_NO_MEMORY)
        return FAIL_NO_MEMORY(error);
    return notes.status || notes.used != notes.size ? checkpoint_refuse(book, error) : PASSEL_OK;
}
