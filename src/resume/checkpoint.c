/* Opening a checkpoint, and when to save it. */
#include "resume/checkpoint.h"

#include "base/clock.h"
#include "io/image.h"
#include "numa/machine.h"
#include "resume/checkpoint_file.h"

#include <math.h>

/* The work between two saves, in the cost of the last. That makes saves 2.5% of the time, and
 * leaves room for one to take twice as long as the one before. */
enum { WORK_PER_SAVE = 39 };
/* A run that has gone on for long can spare the disk, and still lose next to nothing. */
static const double SHARE_AT_RISK = 0.01, MOST_SECONDS_AT_RISK = 60;
/* For the first save, whose cost is not yet known. */
static const double GUESSED_SECONDS = 2e-3, GUESSED_BYTES_A_SECOND = 5e8;
/* Of the run, for all its saves, if a finished job is to be saved too. */
static const double MOST_SHARE = 0.05;
/* A save of this much costs no more than an empty one. */
enum { FEW_BYTES = 1 << 19 };

passel_status checkpoint_check(const passel_options *options, const passel_cv_options *plan,
                               passel_error *error) {
    checkpoint book = {options->checkpoint, .identity = identity_of_options(options, plan)};
    return book.path ? checkpoint_file_read(&book, NULL, error) : PASSEL_OK;
}

passel_status checkpoint_open(checkpoint *book, const passel_machine *machine,
                              const passel_data *data, const passel_options *options,
                              const passel_cv_options *plan, passel_error *error) {
    *book = (checkpoint){options->checkpoint, machine->ranks, identity_of_options(options, plan),
                         data, .searching = plan != NULL};
    team workers;
    if (team_start(&workers, machine, error))
        return error->status;
    identity_add_rows(&book->identity, &workers, data, options, plan);
    team_stop(&workers);
    passel_status status = checkpoint_file_read(book, data, error);
    book->opened_at = book->saved_at = clock_seconds();
    return status;
}

void checkpoint_close(checkpoint *book) {
    checkpoint_drop_kinds(book, 0, PART_KINDS - 1);
    for (int kind = 0; kind < PART_KINDS; kind++)
        buffer_release(&book->shelves[kind]);
}

void checkpoint_suit(checkpoint *book, uint64_t plan, uint64_t row_order) {
    if (book->row_order != row_order)
        checkpoint_drop_kinds(book, PART_DUALS, PART_WAVE);
    if (book->plan != plan)
        checkpoint_drop_kinds(book, PART_STATE, PART_WAVE);
    book->plan = plan;
    book->row_order = row_order;
}

static int64_t held_bytes(const checkpoint *book) {
    int64_t bytes = 0;
    for (part_kind kind = 0; kind < PART_KINDS; kind++)
        for (int64_t index = 0; index < book->counts[kind]; index++)
            bytes += checkpoint_find(book, kind, index).size;
    return bytes;
}

static double next_cost(const checkpoint *book, int64_t added_bytes) {
    return book->report.saves > 0 ? book->last_cost
                                  : GUESSED_SECONDS + (double)(added_bytes + held_bytes(book)) /
                                                          GUESSED_BYTES_A_SECOND;
}

bool checkpoint_is_due(const checkpoint *book, int64_t state_bytes) {
    double now = clock_seconds();
    double at_risk = fmin(SHARE_AT_RISK * (now - book->opened_at), MOST_SECONDS_AT_RISK);
    double wait = fmax(WORK_PER_SAVE * next_cost(book, state_bytes), at_risk);
    return !ranks_any(book->ranks, book->sealed || now < book->saved_at + wait);
}

passel_status checkpoint_save(checkpoint *book, double fit_passes, double began,
                              passel_error *error) {
    if (!book->changed || book->sealed)
        return PASSEL_OK;
    /* State from rows that have changed meanwhile must not replace the old. */
    if (ranks_share_failure(book->ranks, image_status(book->data->image, book->data->name, error),
                            error))
        return error->status;
    /* What a save sends is no traffic of the model's. */
    int64_t sent = book->ranks ? book->ranks->sent_bytes : 0;
    passel_status status = checkpoint_file_write(book, book->passes + fit_passes, error);
    if (book->ranks)
        book->ranks->sent_bytes = sent;
    book->changed = false;
    book->saved_at = clock_seconds();
    book->last_cost = book->saved_at - began;
    book->report.saves++;
    book->report.save_seconds += book->last_cost;
    return status;
}

passel_status checkpoint_save_finished(checkpoint *book, passel_error *error) {
    double now = clock_seconds(), all = book->report.save_seconds + next_cost(book, 0);
    if (ranks_any(book->ranks,
                  held_bytes(book) > FEW_BYTES && all > MOST_SHARE * (now - book->opened_at))) {
        if (book->report.resumed || book->report.saves > 0)
            return PASSEL_OK;
        checkpoint_drop_kinds(book, 0, PART_KINDS - 1);
        book->passes = 0;
    }
    return checkpoint_save(book, 0, now, error);
}
