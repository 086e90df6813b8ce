/* Bytes and time of the all-reduces, by density, as CSV:
 *     mpiexec -n 4 build/bench_all_reduce [LENGTH [REPEATS]]
 * Each rank draws its float32 nonzeros by itself: spread over the whole vector, or clustered in a
 * stretch at its start of twice their number. The time is the slowest rank's, at its best. */
#include "ranks/all_reduce.h"
#include "base/clock.h"
#include "base/random.h"
#include "mpi/transport.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    rank_set *ranks;
    int64_t length, repeats;
    float *terms, *sums;
} trial;

static void draw_terms(const trial *job, double density, bool clustered) {
    random_stream stream = random_open(0, (uint64_t)ranks_own(job->ranks));
    double stretch = clustered ? fmin(1, 2 * density) : 1;
    for (int64_t j = 0; j < job->length; j++)
        job->terms[j] = (float)((double)j < stretch * (double)job->length &&
                                random_unit(&stream) * stretch < density);
}

static void measure(const trial *job, double density, bool clustered, all_reduce_kind kind) {
    rank_set *ranks = job->ranks;
    number_array array = {job->sums, job->length, NUMBER_FLOAT};
    all_reduce_kind ran = kind;
    double seconds = INFINITY, sent = 0;
    for (int64_t repeat = 0; repeat < job->repeats; repeat++) {
        memcpy(job->sums, job->terms, array_bytes(array));
        ranks_total(ranks, 0);
        ranks_restart_count(ranks);
        double start = clock_seconds();
        ran = all_reduce(ranks, (rank_group){0}, kind, array);
        sent = (double)ranks->sent_bytes;
        seconds = fmin(seconds, ranks_most(ranks, clock_seconds() - start));
    }
    double bytes = ranks_total(ranks, sent), busiest = ranks_most(ranks, sent);
    if (ranks_own(ranks) == 0)
        printf("%s,%g,%s,%s,%.0f,%.0f,%.6f\n", clustered ? "clustered" : "spread", density,
               ALL_REDUCE_NAMES[kind], ALL_REDUCE_NAMES[ran], bytes, busiest, seconds);
}

static void measure_all(const trial *job) {
    static const double DENSITIES[] = {0.001, 0.01, 0.1, 0.3, 1};
    if (ranks_own(job->ranks) == 0)
        puts("nonzeros,density,all_reduce,ran,bytes,busiest_rank_bytes,seconds");
    for (int clustered = 0; clustered < 2; clustered++) {
        for (size_t k = 0; k < COUNT_OF(DENSITIES) - clustered; k++) {
            draw_terms(job, DENSITIES[k], clustered);
            for (int kind = 0; kind < ALL_REDUCE_COUNT; kind++)
                measure(job, DENSITIES[k], clustered, kind);
        }
    }
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    passel_transport transport = mpi_transport_open(MPI_COMM_WORLD);
    rank_set ranks = ranks_start(&transport);
    trial job = {&ranks, argc > 1 ? strtoll(argv[1], NULL, 10) : 1000000,
                 argc > 2 ? strtoll(argv[2], NULL, 10) : 5};
    if (job.length < 1 || job.length > INT32_MAX || job.repeats < 1 || transport.rank_count < 2)
        transport.abandon(transport.context, "it takes two ranks or more, and positive numbers");
    buffer memory = {.huge_pages = true};
    job.terms = ranks_reserve(&ranks, &memory, 2 * job.length * (int64_t)sizeof(float));
    job.sums = job.terms + job.length;
    measure_all(&job);
    buffer_release(&memory);
    ranks_release(&ranks);
    mpi_transport_close(&transport);
    MPI_Finalize();
    return 0;
}
