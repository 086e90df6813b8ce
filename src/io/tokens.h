/* How a line of LIBSVM text falls into tokens. Every line ends with a newline. */
#ifndef PASSEL_IO_TOKENS_H
#define PASSEL_IO_TOKENS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    const char *begin, *end;
} token;

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static inline bool ends_row(char c) {
    return c == '\n' || c == '\r' || c == '#';
}

static inline bool ends_token(char c) {
    return __builtin_expect(c == ' ', true) || is_blank(c) || ends_row(c);
}

static inline const char *skip_blanks(const char *text) {
    while (is_blank(*text))
        text++;
    return text;
}

static inline token token_at(const char *text) {
    token word = {text, text};
    while (!ends_token(*word.end))
        word.end++;
    return word;
}

static inline bool token_is_empty(token word) {
    return word.begin == word.end;
}

enum { TOKEN_SHOWN_BYTES = 40 };

typedef struct {
    char text[TOKEN_SHOWN_BYTES + 1];
} token_excerpt;

/* A file's bytes must not steer the terminal that shows a message. */
static inline token_excerpt token_shown(token word) {
    token_excerpt quoted = {{0}};
    for (int i = 0; i < TOKEN_SHOWN_BYTES && i < word.end - word.begin; i++)
        quoted.text[i] = (char)(word.begin[i] >= ' ' && word.begin[i] <= '~' ? word.begin[i] : '?');
    return quoted;
}

static inline const char *token_find(token word, char wanted) {
    return memchr(word.begin, wanted, word.end - word.begin);
}

static inline bool token_starts_with(token word, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(word.end - word.begin) >= length && !memcmp(word.begin, prefix, length);
}

/* Whether it is all digits, and at most 2^63 - 1. */
static inline bool token_to_index(token word, uint64_t *index) {
    int64_t value = 0;
    for (const char *at = word.begin; at < word.end; at++)
        if (!is_digit(*at) || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *at - '0', &value))
            return false;
    *index = (uint64_t)value;
    return word.begin < word.end;
}

#endif
