/* Ends over TCP with ranks that lag. Without care one of them stays in MPI_Finalize for ever. */
#include "mpi/transport.h"

#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    passel_transport transport = mpi_transport_open(MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    passel_envelope nothing;
    for (double since = MPI_Wtime(); transport.rank == 1 && MPI_Wtime() - since < 0.5;)
        transport.probe(transport.context, 0, 0, false, &nothing);
    mpi_transport_close(&transport);
    usleep((useconds_t)transport.rank * 20000);
    MPI_Finalize();
    return 0;
}
