#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_record(passel_error *error, passel_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    /* A message quotes files and their names, which must not break its line or steer a terminal. */
    for (char *at = error->message; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            *at = '?';
}
