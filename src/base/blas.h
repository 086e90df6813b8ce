/* OpenBLAS lends each call a buffer from a pool that the process shares. It maps a new one when
 * none is free, and retries for ever if that fails. Past twice the threads that it was built for,
 * release 0.3.21 corrupts the pool. So the pool is filled beforehand, and calls take turns. */
#ifndef PASSEL_BASE_BLAS_H
#define PASSEL_BASE_BLAS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>

enum { BLAS_BUFFER_BYTES = 129 << 20 }; /* address space, of which little is touched */

static inline bool blas_has_room(int buffers) {
    size_t bytes = (size_t)buffers * BLAS_BUFFER_BYTES;
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

/* Before any call on a matrix: gets buffers for up to `threads` calls at once. False if there is
 * no memory even for one. */
bool blas_reserve(int threads);
/* Round each call that several workers make at once. */
void blas_enter(void);
void blas_leave(void);

/* Cholesky, in place in the lower triangle. False unless the matrix is positive definite. */
bool blas_factor(int order, double *matrix, int stride);

#endif
