/* A warm start: another model's weights, by the indices and labels of a new one. */
#ifndef PASSEL_ENGINE_INITIAL_H
#define PASSEL_ENGINE_INITIAL_H

#include "io/model.h"
#include "solvers/problem.h"

/* Puts in the problem's weights what `initial` holds for the model's vector. False, and nothing
 * changed, if it has none for that class. */
bool initial_fill(const problem *task, const passel_model *initial, const passel_model *model,
                  int64_t vector);

#endif
