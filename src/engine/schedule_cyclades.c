/* Rows of different components touch different weights, and a component keeps its order. So the
 * workers together compute just what one would. */
#include "engine/batches.h"

#include <stdlib.h>
#include <string.h>

static int larger_first(const void *a, const void *b) {
    const component *first = a, *second = b;
    return first->size != second->size ? second->size - first->size : first->root - second->root;
}

/* Leaves them in `means`, largest first, and returns their number. */
static int list_components(component_dealer *means, const int64_t *rows, int count, bool joined) {
    conflict_finder *finder = &means->finder;
    if (joined) {
        memset(finder->root, 0, count * sizeof *finder->root);
        means->components[0] = (component){count, 0};
        return 1;
    }
    conflicts_find(finder, rows, count);
    int found = 0;
    for (int32_t k = 0; k < count; k++) {
        means->visits += (double)row_at(finder->rows, rows[k]).length;
        if (finder->size[k] > 0)
            means->components[found++] = (component){finder->size[k], k};
    }
    qsort(means->components, found, sizeof *means->components, larger_first);
    return found;
}

static void note_components(component_dealer *means, int found, int rows) {
    batch_record *record = &means->record;
    record->batches++;
    record->rows += rows;
    record->components += found;
    record->sum_of_largest += means->components[0].size;
    record->largest = max_of(record->largest, means->components[0].size);
}

static void assign_components(component_dealer *means, int found, int sharers, int32_t *load) {
    memset(load, 0, sharers * sizeof *load);
    for (const component *next = means->components; next < means->components + found; next++) {
        int lightest = 0;
        for (int k = 1; k < sharers; k++)
            lightest = load[k] < load[lightest] ? k : lightest;
        means->owner[next->root] = lightest;
        load[lightest] += next->size;
    }
}

void cyclades_deal(component_dealer *means, const row_queue *queue, int64_t batch, int batch_rows,
                   bool joined) {
    const int64_t *rows = queue->order + batch * batch_rows;
    int count = queue_batch_size(queue, batch, batch_rows),
        sharers = (int)span_size(queue->sharers);
    int found = list_components(means, rows, count, joined);
    note_components(means, found, count);
    /* A counting sort by owner. Filled from the back, each sharer's end becomes its start. */
    int32_t *first = queue_firsts(queue, batch);
    assign_components(means, found, sharers, first);
    for (int k = 1; k < sharers; k++)
        first[k] += first[k - 1];
    first[sharers] = count;
    span *dealt = queue->dealt + batch * batch_rows;
    for (int k = count - 1; k >= 0; k--)
        dealt[--first[means->owner[means->finder.root[k]]]] = (span){rows[k], rows[k] + 1};
}
