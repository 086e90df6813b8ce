/* What Open MPI does unasked, and Passel is better without. A choice of the user's stands. */
#ifndef PASSEL_MPI_LAUNCHER_H
#define PASSEL_MPI_LAUNCHER_H

/* Before MPI_Init. */
void launcher_undo_defaults(void);

#endif
