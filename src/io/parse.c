/* The grammar of LIBSVM text. It only finds where a line goes wrong; diagnose.c says why. */
#include "io/parse.h"

#include "base/numbers.h"
#include "io/decimal.h"
#include "io/diagnose.h"
#include "io/quick_feature.h"
#include "io/sort.h"
#include "io/tokens.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MIN_FEATURE_BYTES = sizeof "1:1" };

typedef struct {
    batch_entry *begin, *end;
    value_marks marks;
} row_entries;

static bool parse_label(token word, double *label) {
    const char *digit = word.begin + (*word.begin == '+' || *word.begin == '-');
    if (digit + 1 == word.end && is_digit(*digit)) {
        *label = (*digit - '0') * (1 - 2 * (*word.begin == '-'));
        return true;
    }
    if (!decimal_to_double(word.begin, word.end, label))
        return false;
    *label += 0.0; /* -0 is the class 0 */
    return is_label(*label);
}

static bool parse_feature(token word, row_entries *row) {
    const char *colon = token_find(word, ':');
    uint64_t index = 0;
    double value = 0;
    if (!colon || !token_to_index((token){word.begin + (*word.begin == '+'), colon}, &index) ||
        !decimal_to_double(colon + 1, word.end, &value) || !isfinite((float)value))
        return false;
    *row->end++ = (batch_entry){index, value};
    row->marks |= marks_of(value);
    return true;
}

static bool is_query_id(token word) {
    static const char PREFIX[] = "qid:";
    double id = 0;
    return token_starts_with(word, PREFIX) &&
           decimal_to_double(word.begin + strlen(PREFIX), word.end, &id);
}

/* The hot loop. Its usual way makes no call, so that its state stays in registers. Returns where it
 * stopped. */
__attribute__((noinline, flatten)) static const char *parse_usual_features(const char *text,
                                                                           row_entries *row) {
    batch_entry *entry = row->end;
    const char *window = text;
    value_marks marks = 0;
    /* Tokens are found ahead of their parsing, so the processor works on several at once. */
    for (uint64_t spaces = find_spaces(window);; spaces &= spaces - 1) {
        while (!spaces)
            spaces = find_spaces(window += WINDOW);
        const char *end = window + (unsigned)__builtin_ctzll(spaces);
        if (LIKELY(*end == ' ' && usual_feature(text, end, entry, &marks))) {
            entry++;
            text = end + 1;
            continue;
        }
        bool more = is_blank(*end);
        if (!(more || ends_row(*end)) || end - text < 3)
            break;
        if (!usual_feature(text, end, entry, &marks) && !any_feature(text, end, entry, &row->marks))
            break;
        entry++;
        text = end + more;
        if (!more)
            break;
    }
    row->end = entry;
    row->marks |= marks;
    return text;
}

/* Returns where the row ends, or its first bad token. */
static const char *parse_features(const char *text, row_entries *row) {
    for (;;) {
        text = parse_usual_features(skip_blanks(text), row);
        if (ends_row(*text))
            return text;
        token word = token_at(text);
        if (!parse_feature(word, row) && word.begin < word.end && !is_query_id(word))
            return text;
        text = word.end;
    }
}

/* The first entry whose index does not exceed the one before, or NULL. */
static const batch_entry *first_out_of_order(const row_entries *row) {
    for (const batch_entry *entry = row->begin + 1; entry < row->end; entry++)
        if (entry->index <= entry[-1].index)
            return entry;
    return NULL;
}

/* Whether the row is in order and has no zeros. Either fault makes a difference negative. */
static bool is_tidy(const row_entries *row) {
    int64_t previous = -1, signs = 0;
    for (const batch_entry *entry = row->begin; entry < row->end; entry++) {
        uint64_t size = bits_of_double(entry->value) & INT64_MAX;
        signs |= (int64_t)((entry->index - previous - 1) | (size - 1));
        previous = (int64_t)entry->index;
    }
    return signs >= 0;
}

/* Sorts the row and drops its zeros. False if it repeats an index. */
static bool tidy(row_entries *row, char cause[CAUSE_BYTES]) {
    if (first_out_of_order(row)) {
        sort_entries(row->begin, row->end - row->begin);
        const batch_entry *repeat = first_out_of_order(row);
        if (repeat) {
            snprintf(cause, CAUSE_BYTES, "duplicate index %" PRIu64 " in one row", repeat->index);
            return false;
        }
    }
    batch_entry *kept = row->begin;
    for (const batch_entry *entry = row->begin; entry < row->end; entry++) {
        *kept = *entry;
        kept += entry->value != 0;
    }
    row->end = kept;
    return true;
}

static bool add_row(row_batch *batch, row_entries row, bool labelled, double label) {
    if (!is_tidy(&row) && !tidy(&row, batch->cause))
        return false;
    if (!BUFFER_RESERVE(&batch->rows, batch_row, batch->row_count + 1)) {
        batch->failure = ENOMEM;
        return false;
    }
    int64_t line = batch->line_count + 1;
    int64_t *first = labelled ? &batch->first_labelled_line : &batch->first_unlabelled_line;
    if (!*first)
        *first = line;
    if (row.end > row.begin && row.end[-1].index > batch->largest_index)
        batch->largest_index = row.end[-1].index;
    for (const batch_entry *entry = row.begin; row.marks && !batch->has_values && entry < row.end;
         entry++)
        if (entry->value != 1)
            batch->has_values = true;
    batch->has_long_values |= (row.marks & ~MARK_EXTREME) >= MARK_LONG;
    batch->has_extreme_values |= row.marks >= MARK_EXTREME;
    batch->entry_count += row.end - row.begin;
    batch_row *rows = batch->rows.data;
    rows[batch->row_count++] = (batch_row){label, (uint32_t)batch->entry_count, (uint32_t)line};
    return true;
}

/* The next line, or NULL unless the rest of this one is blank or a comment. A comment may not hide
 * rows behind a lone carriage return, or the NULs of a damaged file. */
static const char *skip_line_end(const char *text) {
    if (*text == '#')
        while (*text != '\n' && *text != '\r' && *text)
            text++;
    while (*text == '\r' || is_blank(*text))
        text++;
    return *text == '\n' ? text + 1 : NULL;
}

/* The next line, or NULL with the batch's cause or failure set. */
static const char *parse_line(const char *line, row_batch *batch) {
    /* On any line, since `cat` leaves marks in the middle of a file. */
    if (!memcmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
        line += strlen(BYTE_ORDER_MARK);
    token first = token_at(skip_blanks(line));
    bool has_row = first.begin < first.end;
    double label = 0;
    bool labelled = has_row && parse_label(first, &label);
    batch_entry *vacant = (batch_entry *)batch->entries.data + batch->entry_count;
    row_entries row = {vacant, vacant};
    const char *stop = parse_features(labelled ? first.end : first.begin, &row);
    const char *next = skip_line_end(stop);
    if (!next)
        diagnose(line, stop, batch->cause);
    else if (has_row && !add_row(batch, row, labelled, label))
        return NULL;
    return next;
}

void parse_chunk(text_chunk text, row_batch *batch) {
    *batch = (row_batch){.rows = batch->rows, .entries = batch->entries, .failure = text.failure};
    if (text.begin == text.end)
        return;
    int64_t most_entries = (text.end - text.begin) / MIN_FEATURE_BYTES + 1;
    if (!BUFFER_RESERVE(&batch->entries, batch_entry, most_entries)) {
        batch->failure = ENOMEM;
        return;
    }
    for (const char *line = text.begin; line < text.end; batch->line_count++) {
        line = parse_line(line, batch);
        if (!line)
            return;
    }
}
