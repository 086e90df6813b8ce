#ifndef PASSEL_BASE_SOURCE_HASH_H
#define PASSEL_BASE_SOURCE_HASH_H

#include <stdint.h>

/* Of the library's sources and its compiler. Builds that share it lay out every struct alike, and
 * mean the same by it. */
extern const uint64_t SOURCE_HASH;

#endif
