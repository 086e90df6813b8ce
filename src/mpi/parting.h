/* In MPICH before 4.2 over UCX's TCP, MPI_Finalize has each rank say goodbye to those that it has
 * written to, wait for their replies, and then stop listening. A goodbye that comes later is never
 * answered. So all ranks write to each other, and none begins while another still polls. */
#ifndef PASSEL_MPI_PARTING_H
#define PASSEL_MPI_PARTING_H

#include <mpi.h>
#include <stdint.h>

/* By all ranks, after their last message. `job` is the same on all, and on no other job. */
void mpi_prepare_parting(MPI_Comm comm, uint64_t job);

#endif
