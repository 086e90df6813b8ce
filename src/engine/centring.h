/* Chooses the origins of a fit, and makes its centred rows and labels: see solvers/origin.h. */
#ifndef PASSEL_ENGINE_CENTRING_H
#define PASSEL_ENGINE_CENTRING_H

#include "io/data.h"
#include "io/model.h"
#include "solvers/problem.h"

/* Sets the problem's origins, and points `data` at copies if there are any. By all ranks together.
 * Check the problem's `memory.failed` afterwards. */
void centre_data(problem *task, passel_data *data);

/* Turns the intercepts of a model under training into plain ones, and back. */
void centring_undo(const problem *task, passel_model *model);
void centring_redo(const problem *task, passel_model *model);

#endif
