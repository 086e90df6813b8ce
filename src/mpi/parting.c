#include "mpi/parting.h"

#include "base/clock.h"
#include "mpi/transport.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const double MOST_SECONDS = 30;
enum { PAUSE_MICROSECONDS = 300000, GREETING_TAG = 32767 };

static bool can_hang(void) {
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(library, &(int){0});
    return strstr(library, "ch4:ucx");
#else
    return false;
#endif
}

typedef struct {
    char text[64];
} service_name;

static service_name name_of(uint64_t job, int rank) {
    service_name name;
    snprintf(name.text, sizeof name.text, "passel-%" PRIx64 "-%d", job, rank);
    return name;
}

static bool announce(uint64_t job, int rank) {
    return MPI_Publish_name(name_of(job, rank).text, MPI_INFO_NULL, "done") == MPI_SUCCESS;
}

/* Looks grow rarer, so that many ranks do not swamp the launcher. */
static void await(uint64_t job, int rank, double since) {
    char port[MPI_MAX_PORT_NAME];
    while (MPI_Lookup_name(name_of(job, rank).text, MPI_INFO_NULL, port) != MPI_SUCCESS &&
           clock_seconds() - since < MOST_SECONDS)
        usleep((useconds_t)(500 + 1e5 * (clock_seconds() - since)));
}

/* The launcher's table of names is the one way to meet that polls no message. */
static void meet_by_name(uint64_t job, int rank, int rank_count) {
    /* A name that is not there yet is an error. MPI 3 and MPI 4 raise it on different ones. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    /* Under a launcher that keeps no names, a pause lets all but the slowest stop. */
    if (!announce(job, rank)) {
        usleep(PAUSE_MICROSECONDS);
        return;
    }
    double since = clock_seconds();
    for (int other = 1; rank == 0 && other < rank_count; other++)
        await(job, other, since);
    if (rank == 0)
        announce(job, rank_count);
    await(job, rank_count, since);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait
static void greet_everyone(MPI_Comm comm, int rank, int rank_count) {
    for (int step = 1; step < rank_count; step++) {
        MPI_Request sending, receiving;
        MPI_Isend(NULL, 0, MPI_BYTE, (rank + step) % rank_count, GREETING_TAG, comm, &sending);
        MPI_Irecv(NULL, 0, MPI_BYTE, (rank + rank_count - step) % rank_count, GREETING_TAG, comm,
                  &receiving);
        mpi_wait_politely(&sending, INFINITY);
        mpi_wait_politely(&receiving, INFINITY);
    }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

void mpi_prepare_parting(MPI_Comm comm, uint64_t job) {
    if (!can_hang())
        return;
    int rank = 0, rank_count = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &rank_count);
    greet_everyone(comm, rank, rank_count);
    meet_by_name(job, rank, rank_count);
}
