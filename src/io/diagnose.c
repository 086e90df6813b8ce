#include "io/diagnose.h"

#include "base/numbers.h"
#include "io/decimal.h"
#include "io/model.h"
#include "io/tokens.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

enum { QUOTED_BYTES = 48 };

#define ROW_FORM "a row is 'label index:value ...'"

static bool is_number(token word, double *value) {
    return decimal_to_double(word.begin, word.end, value);
}

static bool has_any(token word, const char *characters) {
    for (; *characters; characters++)
        if (token_find(word, *characters))
            return true;
    return false;
}

static const char *foreign_format(token line) {
    static const struct {
        const char *start, *cause;
    } FORMATS[] = {
        {"\xff\xfe", "UTF-16 text; convert it with 'iconv -f UTF-16 -t UTF-8'"},
        {"\xfe\xff", "UTF-16 text; convert it with 'iconv -f UTF-16 -t UTF-8'"},
        {"PK\3\4", "a zip archive or a spreadsheet, not LIBSVM text"},
        {"PAR1", "a Parquet file, not LIBSVM text"},
        {"\x93NUMPY", "a NumPy array, not LIBSVM text"},
        {MODEL_MAGIC, "a Passel model, not LIBSVM text"},
        {LIBLINEAR_MAGIC, "a LIBLINEAR model, not LIBSVM text"},
        {"version https://git-lfs", "a Git LFS pointer, not the data; run 'git lfs pull'"},
    };
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (token_starts_with(line, FORMATS[i].start))
            return FORMATS[i].cause;
    return NULL;
}

/* ASCII in UTF-16 has a NUL in every other byte. */
static bool alternates_with_nuls(token line) {
    int64_t size = line.end - line.begin;
    for (int64_t i = 1; i < size; i++)
        if (!line.begin[i] == !line.begin[i - 1])
            return false;
    return size >= 4;
}

/* Why the line is not text at all, or NULL. */
static const char *encoding_fault(token line) {
    enum { TAR_MAGIC_AT = 257 };
    const char *format = foreign_format(line);
    if (format)
        return format;
    if (alternates_with_nuls(line))
        return "UTF-16 text; convert it to UTF-8";
    if (line.end - line.begin > TAR_MAGIC_AT &&
        token_starts_with((token){line.begin + TAR_MAGIC_AT, line.end}, "ustar"))
        return "a tar archive; unpack it first";
    for (const char *at = line.begin; at < line.end; at++)
        if (*at && (unsigned char)*at < ' ' && *at != '\t' && *at != '\r')
            return "binary data or a control character, not LIBSVM text";
    return token_find(line, 0) ? "NUL bytes: the file is binary or damaged" : NULL;
}

static const char *label_fault(token row, token word) {
    double value = 0;
    bool has_features = token_find(row, ':');
    bool numeric = is_number(word, &value);
    if (numeric && isfinite(value))
        return "the label is too large: the limit is 3.4e38";
    if (numeric)
        return isnan(value) ? "the label is nan" : "the label is infinite";
    if (!has_features && has_any(row, ",;"))
        return "this looks like CSV, but " ROW_FORM;
    if (!has_features && (isalpha((unsigned char)*word.begin) || *word.begin == '"'))
        return "this looks like a header row; remove it, or start it with '#'";
    if (token_find(word, ','))
        return "a comma in the label: multilabel rows and decimal commas are not supported";
    return "the label is not a number";
}

static const char *index_fault(token index) {
    double value = 0;
    if (index.begin == index.end)
        return "missing index before the colon";
    if (has_any(index, ",;"))
        return "a comma or semicolon as in CSV, but spaces must separate the features";
    if (!is_number(index, &value) || isnan(value))
        return "the index is not a number";
    if (*index.begin == '-')
        return "negative index";
    if (value >= 0x1p63)
        return "index too large: the limit is 2^63 - 1";
    return value == floor(value) ? "an index must be plain digits" : "fractional index";
}

static const char *value_fault(token text) {
    double value = 0;
    const char *comma = token_find(text, ',');
    if (text.begin == text.end)
        return "missing value after the colon";
    if (token_find(text, ';') || (comma && (token_find(text, ':') || !is_digit(comma[1]))))
        return "a comma or semicolon as in CSV, but spaces must separate the features";
    if (comma)
        return "decimal comma: write numbers with a point, and no thousands separator";
    if (token_find(text, ':'))
        return "this looks like libffm's field:index:value, but " ROW_FORM;
    if (!is_number(text, &value))
        return "the value is not a number";
    if (isnan(value))
        return "the value is nan; leave out a feature whose value is unknown";
    return has_any(text, "iI") ? "the value is infinite"
                               : "the value overflows float32, whose limit is 3.4e38";
}

static const char *token_fault(token row, token word) {
    const char *colon = token_find(word, ':');
    uint64_t index = 0;
    if (token_find(row, '|'))
        return "this looks like Vowpal Wabbit's format, but " ROW_FORM;
    for (const char *at = word.begin; at < word.end; at++)
        if (!isascii(*at))
            return "a character outside ASCII, such as a typographic minus or space";
    if (!colon && word.begin == row.begin)
        return label_fault(row, word);
    if (!colon)
        return token_find(row, ':') ? "missing colon: a feature is index:value"
                                    : "missing colon: this looks like a dense table, but " ROW_FORM;
    if (token_starts_with(word, "qid:"))
        return "the query id is not a number";
    if (!token_to_index((token){word.begin + (*word.begin == '+'), colon}, &index))
        return index_fault((token){word.begin, colon});
    return value_fault((token){colon + 1, word.end});
}

/* Escapes all but ASCII, so that a message shows what is invisible and cannot drive a terminal. */
static void quote(token word, char quoted[QUOTED_BYTES]) {
    int used = 0;
    for (; word.begin < word.end && used + sizeof "\\xff..." <= QUOTED_BYTES; word.begin++) {
        unsigned char byte = (unsigned char)*word.begin;
        used += snprintf(quoted + used, QUOTED_BYTES - used,
                         byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    snprintf(quoted + used, QUOTED_BYTES - used, "%s", word.begin < word.end ? "..." : "");
}

void diagnose(const char *line, const char *stop, char cause[CAUSE_BYTES]) {
    const char *whole_line = encoding_fault((token){line, rawmemchr(line, '\n')});
    if (!whole_line && ends_row(*stop))
        whole_line = "a carriage return without a line feed; lines must end with LF or CRLF";
    if (whole_line) {
        snprintf(cause, CAUSE_BYTES, "%s", whole_line);
        return;
    }
    token word = token_at(stop), row = {skip_blanks(line), stop};
    while (!ends_row(*row.end))
        row.end++;
    char quoted[QUOTED_BYTES];
    quote(word, quoted);
    snprintf(cause, CAUSE_BYTES, "%s (at '%s')", token_fault(row, word), quoted);
}
