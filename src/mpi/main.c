/* passel-mpi: `passel train` on every rank, with one voice and one exit status. */
#include "cli/train_options.h"
#include "mpi/launcher.h"
#include "mpi/transport.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GO_ON = -1 };

/* Ranks that fail alike meet at once. One that is still alone after this has failed by itself, and
 * the others are waiting for it in some exchange. A rank mostly runs out of memory by itself. */
static const double SECONDS_TO_MEET = 5, SECONDS_TO_MEET_WITHOUT_MEMORY = 0.2;

static const char HELP[] =
    "Usage: mpiexec -n RANKS passel-mpi train DATA... -o MODEL [OPTION...]\n"
    "Train one model on rows that are divided among MPI ranks.\n\n"
    "'passel-mpi train --help' lists the options, which are those of 'passel train'.\n\n"
    "Example:\n"
    "  mpiexec -n 4 passel-mpi train train.svm -o spam.model\n";

static train_request parse(int argc, char **argv) {
    const char *word = argc > 1 ? argv[1] : "";
    if (!strcmp(word, "train")) {
        static char program[] = "passel-mpi train";
        argv[1] = program;
        return train_parse(argc - 1, argv + 1);
    }
    bool version = !strcmp(word, "--version") || !strcmp(word, "-V");
    bool help = !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
    if (version)
        puts(argp_program_version);
    else
        fputs(HELP, help ? stdout : stderr);
    exit(cli_finish(version || help ? 0 : EXIT_USAGE));
}

/* Rank 0 parses first, so that help and complaints come once. If it exits, so do the rest. */
static void take_others_along(int status, void *context) {
    passel_transport *transport = *(passel_transport **)context;
    if (!transport)
        return;
    fflush(NULL);
    transport->broadcast(transport->context, &status, sizeof status, 0);
    mpi_transport_close(transport);
    MPI_Finalize();
}

static int parse_together(passel_transport *transport, int argc, char **argv,
                          train_request *request) {
    static passel_transport *parsing;
    int verdict = GO_ON;
    if (transport->rank == 0) {
        parsing = transport;
        on_exit(take_others_along, (void *)&parsing);
        *request = parse(argc, argv);
        parsing = NULL;
    }
    transport->broadcast(transport->context, &verdict, sizeof verdict, 0);
    if (transport->rank > 0 && verdict == GO_ON)
        *request = parse(argc, argv);
    return verdict;
}

/* Under another MPI's launcher, each rank would train alone on all the rows. */
static void refuse_foreign_launcher(const passel_transport *transport) {
    static const char *const SIZES[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"};
    for (size_t k = 0; k < sizeof SIZES / sizeof *SIZES && transport->rank_count == 1; k++) {
        const char *size = getenv(SIZES[k]);
        if (!size || strtol(size, NULL, 10) <= 1)
            continue;
        char library[MPI_MAX_LIBRARY_VERSION_STRING];
        MPI_Get_library_version(library, &(int){0});
        fprintf(stderr,
                "passel: the ranks cannot see each other; start them with the mpiexec of %.*s\n",
                (int)strcspn(library, ",\n"), library);
        MPI_Finalize();
        exit(EXIT_USAGE);
    }
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows only MPI_Wait
/* The ranks meet on MPI_COMM_WORLD, which no exchange uses. The lowest that failed reports. */
static int end_together(const passel_transport *transport, int status, const passel_error *error) {
    int worst[2] = {error->status ? transport->rank_count - transport->rank : 0, status};
    MPI_Request meeting;
    MPI_Iallreduce(MPI_IN_PLACE, worst, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &meeting);
    double seconds =
        error->status == PASSEL_NO_MEMORY ? SECONDS_TO_MEET_WITHOUT_MEMORY : SECONDS_TO_MEET;
    if (!mpi_wait_politely(&meeting, error->status ? seconds : INFINITY))
        transport->abandon(transport->context, error->message);
    if (worst[0] == transport->rank_count - transport->rank)
        cli_report(error);
    /* A launcher may kill the other ranks as soon as one exits with a failure. */
    MPI_Ibarrier(MPI_COMM_WORLD, &meeting);
    mpi_wait_politely(&meeting, INFINITY);
    return worst[1];
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

int main(int argc, char **argv) {
    launcher_undo_defaults();
    int provided = 0;
    cli_start();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    passel_transport transport = mpi_transport_open(MPI_COMM_WORLD);
    if (provided < MPI_THREAD_FUNNELED)
        transport.abandon(transport.context, "this MPI does not allow threads");
    refuse_foreign_launcher(&transport);
    train_request request;
    int status = parse_together(&transport, argc, argv, &request);
    if (status == GO_ON) {
        passel_error error = {0};
        request.transport = &transport;
        status = cli_finish(train_run(&request, &error));
        status = end_together(&transport, status, &error);
    }
    mpi_transport_close(&transport);
    MPI_Finalize();
    return status;
}
