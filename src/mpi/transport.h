#ifndef PASSEL_MPI_TRANSPORT_H
#define PASSEL_MPI_TRANSPORT_H

#include "passel_ranks.h"

#include <mpi.h>

/* By all ranks of `world` together, after MPI_Init_thread with at least MPI_THREAD_FUNNELED. */
passel_transport mpi_transport_open(MPI_Comm world);
/* The last call before MPI_Finalize. */
void mpi_transport_close(passel_transport *transport);
/* Waits without keeping a core from others. False if `seconds` passed first. */
bool mpi_wait_politely(MPI_Request *request, double seconds);

#endif
