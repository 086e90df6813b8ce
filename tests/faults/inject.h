/* A library that is preloaded into Passel, and fails one of its calls. The environment steers it:
 *
 *   FAULT_LOG     a file that gets a line for each event below
 *   FAULT_KIND    memory, io, or kill, which ends the process just before an io call
 *   FAULT_AT      the call of that kind to fail, from 1. With 0, each call is logged instead
 *   FAULT_LASTS   if set, so do all later calls
 *
 * Only calls by Passel count, with those of the libraries that report failures to it. */
#ifndef PASSEL_TESTS_INJECT_H
#define PASSEL_TESTS_INJECT_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)
/* The function that this one stands in for. */
#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

typedef enum { FAULT_MEMORY, FAULT_IO } fault_kind;

/* Whether Passel is behind a call from this address. */
bool is_watched(const void *caller);
/* Counts a watched call. */
bool must_fail(fault_kind kind, const char *name);
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For a process that stays, such as Python: starts the count afresh, and returns the old one. */
EXPORTED int64_t fault_arm(int64_t at);
/* Watched blocks and mappings that are not yet freed. */
EXPORTED int64_t fault_blocks_held(void);

#endif
