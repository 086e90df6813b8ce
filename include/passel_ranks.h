/* Training across processes, called ranks. The library reaches the other ranks through a table of
 * functions, so it does not link MPI; src/mpi/transport.c fills the table from a communicator.
 *
 * On a machine from passel_machine_join, every rank calls passel_data_read and passel_train
 * together, with the same arguments, and gets the same model. Bad data and wrong usage fail on all
 * ranks alike. Running out of memory fails on one, whose caller must then end the job. Only
 * those two calls and passel_data_read_list see all the rows: give others a machine of their own.
 */
#ifndef PASSEL_RANKS_H
#define PASSEL_RANKS_H

#include "passel.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum { PASSEL_ANY_RANK = -1 };

/* A message under way, in the transport's own terms. {0} is one that is finished. */
typedef struct {
    uint64_t opaque[2];
} passel_transfer;

typedef struct {
    int from;
    int64_t size;
} passel_envelope;

/* Only the thread that called the library calls these. None returns a failure: a transport that
 * breaks ends the job. */
typedef struct {
    int rank, rank_count;
    const int *hosts; /* by rank: the lowest rank on the same host */
    void *context;

    /* All ranks call these three in the same order. */
    void (*gather)(void *context, const void *own, void *all, int size);
    void (*broadcast)(void *context, void *bytes, int64_t size, int root);
    /* Of floats or doubles, as `width` is 4 or 8. Every rank gets the same bits. */
    void (*sum)(void *context, void *values, int64_t count, int width);

    /* These two return at once, and the bytes are in use until `finish` says true. Messages from
     * one rank with one tag arrive in order. Tags are from 0 to 32767. */
    passel_transfer (*send)(void *context, int to, int tag, const void *bytes, int64_t size);
    passel_transfer (*receive)(void *context, int from, int tag, void *bytes, int64_t size);
    /* Says true again for a transfer that is already finished. */
    bool (*finish)(void *context, passel_transfer *transfer, bool wait);
    /* Whether a message is there to be received. `from` may be PASSEL_ANY_RANK. */
    bool (*probe)(void *context, int from, int tag, bool wait, passel_envelope *found);

    /* Ends every rank, and does not return. */
    void (*abandon)(void *context, const char *cause);
} passel_transport;

/* passel_machine_open, by all ranks together. The ranks of a host divide the cores that they have
 * in common, and all get the same number of workers. The transport must outlive the machine, and
 * may be NULL for a lone process. */
passel_status passel_machine_join(const passel_transport *transport, const char *xml_path,
                                  int threads, passel_machine **machine, passel_error *error);

/* By all ranks together: gives each the status and the error of the lowest one that failed. */
passel_status passel_machine_agree(const passel_machine *machine, passel_status status,
                                   passel_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
