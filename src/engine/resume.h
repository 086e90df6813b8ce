/* A class's way through the driver, in a checkpoint. Every function does nothing without one, and
 * needs the problem turned to the class.
 *
 * Its record, weights and duals mean the same under any plan, and give a warm start. Its *exact
 * state* adds all else that the driver and the rule carry from one epoch to the next. It is taken
 * after an epoch and before its certificate, so that under the same plan a run goes on as if it
 * had never stopped. */
#ifndef PASSEL_ENGINE_RESUME_H
#define PASSEL_ENGINE_RESUME_H

#include "engine/driver.h"

/* Once the method is chosen. `row_order` is 0 for the data's own. */
void resume_suit(const drive *job, uint64_t row_order);
/* Whether a vector has been trained as far as the options ask. */
bool resume_is_finished(const drive *job, int64_t vector);
/* Whether the class has left the first rule, or its wave, behind. */
bool resume_is_alone(const drive *job);
/* Takes a course from its start to where the class was left, and sets `warm` if it then has
 * weights. If `in_rule` is then set, the rule starts cold, and resume_rule does the rest. */
passel_status resume_course(const drive *job, course *run, bool *warm, passel_error *error);
passel_status resume_rule(const drive *job, course *run, void *state, passel_error *error);

/* Lists what a course carries. */
void resume_list_course(const drive *job, course *run, ledger *notes);

/* What to do after an epoch. */
typedef struct {
    bool notes, saves;
    double began;
} pause_plan;

/* `classes` are under way, and `limited` if one of them has reached a limit. */
pause_plan resume_plan_pause(const drive *job, int classes, bool limited);
/* Saves. With or without a checkpoint, it then fails if the caller's stop is to interrupt. */
passel_status resume_end_pause(const drive *job, pause_plan pause, passel_error *error);
/* The whole of a pause, for a class under a rule. */
passel_status resume_pause(const drive *job, course *run, void *state, passel_error *error);

/* Notes the problem's weights and duals. With `waiting`, the course too: the class has been proven,
 * and its next step is course_go_on. */
passel_status resume_note(const drive *job, course *run, bool waiting, passel_error *error);
/* After its last rule. Notes the class as finished, unless a limit has ended it. */
passel_status resume_note_end(const drive *job, course *run, passel_error *error);
/* After the last class: saves, unless a search is to go on to its next fit. */
passel_status resume_end_fit(const drive *job, passel_error *error);

#endif
