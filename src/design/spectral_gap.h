/* 1 - the second singular value of a network's consensus matrix. */
#ifndef PASSEL_DESIGN_SPECTRAL_GAP_H
#define PASSEL_DESIGN_SPECTRAL_GAP_H

#include "design/network.h"

/* Check `memory->failed` afterwards. */
double spectral_gap(const network *net, arena *memory);
double spectral_gap_of_ring(int nodes, int degree);
/* What a random regular graph tends to as its nodes grow. Smaller ones do better. */
double spectral_gap_of_large_expander(int degree);

#endif
