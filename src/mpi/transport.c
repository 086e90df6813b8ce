/* MPI's errors are left fatal, as they are by default. Its blocking calls spin, which starves any
 * rank that shares the core, so every wait here is a loop of tests that gives way. */
#include "mpi/transport.h"

#include "base/patience.h"
#include "mpi/parting.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* MPI counts in ints. */
enum { PIECE = 1 << 27 };

typedef struct {
    MPI_Comm comm;
    uint64_t job;
    int hosts[];
} mpi_state;

static_assert(sizeof(MPI_Request) <= sizeof(uint64_t), "a transfer is a request and a flag");

static MPI_Comm comm_of(void *context) {
    return ((mpi_state *)context)->comm;
}

bool mpi_wait_politely(MPI_Request *request, double seconds) {
    for (patience waiting = patience_start();; give_way(&waiting)) {
        int done = 0;
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (done || patience_seconds(&waiting) >= seconds)
            return done;
    }
}

/* The analyser knows only MPI_Wait as the end of a request. */
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
static void gather(void *context, const void *own, void *all, int size) {
    MPI_Request request;
    MPI_Iallgather(own, size, MPI_BYTE, all, size, MPI_BYTE, comm_of(context), &request);
    mpi_wait_politely(&request, INFINITY);
}

static int piece_of(int64_t left) {
    return left < PIECE ? (int)left : PIECE;
}

static void broadcast(void *context, void *bytes, int64_t size, int root) {
    for (int64_t done = 0; done < size; done += PIECE) {
        MPI_Request request;
        MPI_Ibcast((char *)bytes + done, piece_of(size - done), MPI_BYTE, root, comm_of(context),
                   &request);
        mpi_wait_politely(&request, INFINITY);
    }
}

static void sum(void *context, void *values, int64_t count, int width) {
    for (int64_t done = 0; done < count; done += PIECE) {
        MPI_Request request;
        MPI_Iallreduce(MPI_IN_PLACE, (char *)values + done * width, piece_of(count - done),
                       width == sizeof(float) ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, comm_of(context),
                       &request);
        mpi_wait_politely(&request, INFINITY);
    }
}

/* `size` bytes as a count of a type, which is made for the occasion if they are many. */
typedef struct {
    int count;
    MPI_Datatype type;
} extent;

static extent extent_of(int64_t size) {
    if (size <= PIECE)
        return (extent){(int)size, MPI_BYTE};
    MPI_Datatype parts[2] = {MPI_BYTE, MPI_BYTE}, whole;
    MPI_Type_contiguous(PIECE, MPI_BYTE, &parts[0]);
    MPI_Type_create_struct(2, (int[]){(int)(size / PIECE), (int)(size % PIECE)},
                           (MPI_Aint[]){0, size - size % PIECE}, parts, &whole);
    MPI_Type_commit(&whole);
    MPI_Type_free(&parts[0]);
    return (extent){1, whole};
}

/* A type that is freed lasts until its transfers end. */
static passel_transfer under_way(MPI_Request request, extent bytes) {
    if (bytes.type != MPI_BYTE)
        MPI_Type_free(&bytes.type);
    passel_transfer transfer = {{0, true}};
    memcpy(&transfer, &request, sizeof(MPI_Request));
    return transfer;
}

static passel_transfer start_send(void *context, int to, int tag, const void *bytes, int64_t size) {
    MPI_Request request;
    extent all = extent_of(size);
    MPI_Isend(bytes, all.count, all.type, to, tag, comm_of(context), &request);
    return under_way(request, all);
}

static passel_transfer start_receive(void *context, int from, int tag, void *bytes, int64_t size) {
    MPI_Request request;
    extent all = extent_of(size);
    MPI_Irecv(bytes, all.count, all.type, from, tag, comm_of(context), &request);
    return under_way(request, all);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static bool finish(void *context, passel_transfer *transfer, bool wait) {
    (void)context;
    MPI_Request request;
    memcpy(&request, transfer, sizeof(MPI_Request));
    if (transfer->opaque[1] && mpi_wait_politely(&request, wait ? INFINITY : 0))
        *transfer = (passel_transfer){0};
    return !transfer->opaque[1];
}

static bool probe(void *context, int from, int tag, bool wait, passel_envelope *found) {
    MPI_Status status;
    for (patience waiting = patience_start();; give_way(&waiting)) {
        int there = 0;
        MPI_Iprobe(from == PASSEL_ANY_RANK ? MPI_ANY_SOURCE : from, tag, comm_of(context), &there,
                   &status);
        if (there)
            break;
        if (!wait)
            return false;
    }
    MPI_Count size = 0;
    MPI_Get_elements_x(&status, MPI_BYTE, &size);
    *found = (passel_envelope){status.MPI_SOURCE, size};
    return true;
}

static _Noreturn void abandon(void *context, const char *cause) {
    (void)context;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fprintf(stderr, "passel: rank %d: %s\n", rank, cause);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _Exit(EXIT_FAILURE);
}

static int lowest_rank_on_host(MPI_Comm comm, int rank) {
    MPI_Comm host;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host);
    MPI_Bcast(&rank, 1, MPI_INT, 0, host);
    MPI_Comm_free(&host);
    return rank;
}

passel_transport mpi_transport_open(MPI_Comm world) {
    int rank = 0, count = 0;
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &count);
    mpi_state *state = malloc(sizeof *state + count * sizeof *state->hosts);
    if (!state)
        abandon(NULL, "out of memory");
    MPI_Comm_dup(world, &state->comm);
    int host = lowest_rank_on_host(state->comm, rank);
    gather(state, &host, state->hosts, sizeof host);
    state->job = (uint64_t)(1e9 * clock_read(CLOCK_REALTIME));
    broadcast(state, &state->job, sizeof state->job, 0);
    return (passel_transport){rank, count,      state->hosts,  state,  gather, broadcast,
                              sum,  start_send, start_receive, finish, probe,  abandon};
}

void mpi_transport_close(passel_transport *transport) {
    mpi_state *state = transport->context;
    bool one_host = true;
    for (int rank = 0; rank < transport->rank_count; rank++)
        one_host &= state->hosts[rank] == 0;
    if (!one_host)
        mpi_prepare_parting(state->comm, state->job);
    MPI_Comm_free(&state->comm);
    free(state);
}
