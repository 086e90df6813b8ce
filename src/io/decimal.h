/* Numbers to and from text: correctly rounded, and the same in every locale. */
#ifndef PASSEL_IO_DECIMAL_H
#define PASSEL_IO_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { DECIMAL_MAX_BYTES = 32 };

/* Whether all of [begin, end) is a number. Overflow gives infinity, and underflow zero. */
bool decimal_to_double(const char *begin, const char *end, double *value);

/* These write fewer than DECIMAL_MAX_BYTES, with no terminator, and return the end. */
char *decimal_from_integer(char *text, int64_t value);
/* The shortest text that reads back as `value`; whole numbers below 2^53 have no exponent. */
char *decimal_from_double(char *text, double value);

#ifdef __cplusplus
}
#endif
#endif
