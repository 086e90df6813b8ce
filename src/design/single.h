/* The designs of one matrix, which are also the candidates of LMS. Numbers are those of the paper:
 * Chiu, Zhang, He, Wang and Swami, "Laplacian Matrix Sampling for Communication-efficient
 * Decentralized Learning". */
#ifndef PASSEL_DESIGN_SINGLE_H
#define PASSEL_DESIGN_SINGLE_H

#include "design/pool.h"

/* SDP (21): the weights that minimise |W - J|, whatever the budget. */
bool design_fastest(design_task *task, mixture *mix);

/* Algorithm 1: deletes the lightest link and solves (21) again. `mix` is the first matrix within
 * the budget, or the best of all without one. The pool gains the first matrix within each budget
 * from 0.99 down to 0.10. */
bool design_greedy(design_task *task, const mixture *fastest, candidate_pool *pool, mixture *mix);

/* Algorithm 2: adds 3000 samples of `fastest`, drawn by effective resistance, to the pool. `mix` is
 * the best of them. */
bool design_sparsify(design_task *task, const mixture *fastest, candidate_pool *pool, mixture *mix);

#endif
