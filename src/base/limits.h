/* The limits on input that docs/limits.md states. Those that callers need are in passel.h. */
#ifndef PASSEL_BASE_LIMITS_H
#define PASSEL_BASE_LIMITS_H

#include "passel.h"

#define MEBIBYTES(count) ((int64_t)(count) << 20)

/* No memory holds this many. Sizes that a header claims cannot overflow below them. */
#define MAX_ROWS ((int64_t)1 << 40)
#define MAX_NONZEROS ((int64_t)1 << 48)

enum { MAX_FEATURES = PASSEL_MAX_COLUMNS, MAX_CLASSES = 65536 };
/* More labels than this are classes only if each has two rows, on average. */
enum { MAX_LONE_CLASSES = 1024 };

enum {
    MAX_LINE_MIB = 256,
    MAX_FILLER_MIB = 64, /* of blank lines and comments on end, in a stream */
    MAX_LIST_MIB = 256,
    MAX_GRAPH_MIB = 16,
    MAX_DESIGN_MIB = 64,
    MAX_TOPOLOGY_MIB = 64,
};

/* Compressed input may give this much, and then this many times the bytes read. Real data gives 3
 * to 50 times, and gzip cannot give more than 1,032. */
enum { FREE_EXPANSION_MIB = 1024, MAX_EXPANSION = 2000 };
/* A decoder's history: the most that `zstd --long` or xz can be told to use. */
enum { MAX_WINDOW_MIB = 2048 };

/* Jansson takes up to 230 bytes for a value that is three bytes of text. */
enum { MAX_DESIGN_CANDIDATES = 32768, MAX_DESIGN_VALUES = 5000000 };

/* The most that Linux can be built for. */
enum { MAX_CPUS = 8192, MAX_NODES = 1024 };

#endif
