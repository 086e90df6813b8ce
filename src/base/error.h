#ifndef PASSEL_BASE_ERROR_H
#define PASSEL_BASE_ERROR_H

#include "passel.h"

void error_record(passel_error *error, passel_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fills `error` and yields `status`. A macro, so that analysers see which status comes back. */
#define FAIL(error, status, ...) (error_record(error, status, __VA_ARGS__), status)
#define FAIL_NO_MEMORY(error) FAIL(error, PASSEL_NO_MEMORY, "out of memory")

#endif
