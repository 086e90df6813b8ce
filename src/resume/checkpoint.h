/* A checkpoint in memory: numbered parts, which a job replaces as it goes. A save writes them all,
 * so what one run has loaded and not yet reached passes on to the next.
 *
 * All ranks hold the same parts, and call everything here together. */
#ifndef PASSEL_RESUME_CHECKPOINT_H
#define PASSEL_RESUME_CHECKPOINT_H

#include "base/ledger.h"
#include "ranks/ranks.h"
#include "resume/identity.h"

/* The numbers are part of the format. */
typedef enum {
    /* Of the fit under way, by the model's vector: see engine/resume.h. */
    PART_RECORD,
    PART_WEIGHTS,
    PART_DUALS, /* each rank has those of its rows */
    PART_STATE, /* each rank has its own of this and the next */
    PART_WAVE,
    /* Of a cross-validation: see validation/search_parts.h. */
    PART_SEARCH,
    PART_MODEL,
    PART_MODEL_WEIGHTS,
    PART_TRAIL,
    PART_KINDS
} part_kind;

typedef struct {
    void *bytes; /* NULL if there is no such part */
    int64_t size;
    bool owned;
} saved_part;

typedef struct {
    const char *path;
    rank_set *ranks;
    job_identity identity;
    const passel_data *data;
    /* Hashes of what the exact state, and the duals, depend on: see checkpoint_suit. */
    uint64_t plan, row_order;

    buffer shelves[PART_KINDS];
    int64_t counts[PART_KINDS];
    int64_t owned_bytes;
    bool changed;    /* since the last save */
    bool limited;    /* a limit has ended a class */
    bool unfinished; /* and that was time, or the caller's stop */
    bool searching;  /* more fits are to come, so the end of one is no reason to save */
    bool sealed;     /* the file is to stay as it is */

    double passes; /* of earlier runs, and of this one's earlier fits */
    double opened_at, saved_at, last_cost;
    passel_checkpoint_report report;
} checkpoint;

/* Refuses a path that cannot be written, or holds anything but a checkpoint with these options.
 * A rank calls this by itself. */
passel_status checkpoint_check(const passel_options *options, const passel_cv_options *plan,
                               passel_error *error);
/* Loads options->checkpoint, if there is such a file. Call checkpoint_close either way. */
passel_status checkpoint_open(checkpoint *book, const passel_machine *machine,
                              const passel_data *data, const passel_options *options,
                              const passel_cv_options *plan, passel_error *error);
void checkpoint_close(checkpoint *book);
/* Drops the parts that do not hold under this plan, or with the rows in this order. */
void checkpoint_suit(checkpoint *book, uint64_t plan, uint64_t row_order);

/* Whether enough work has been done to be worth a save. `state_bytes` is a guess at what it would
 * add. */
bool checkpoint_is_due(const checkpoint *book, int64_t state_bytes);
/* Writes the parts, if they have changed. The save's cost counts from `began`. */
passel_status checkpoint_save(checkpoint *book, double fit_passes, double began,
                              passel_error *error);

/* The last save of a job that is done, and so has nothing to lose. Where it would cost too much of
 * a short run, the file stays as it was, or if there is none gets the job's identity alone. */
passel_status checkpoint_save_finished(checkpoint *book, passel_error *error);

saved_part checkpoint_find(const checkpoint *book, part_kind kind, int64_t index);
/* Copies a part out. False, and nothing changed, unless it is there and has this size. */
bool checkpoint_copy(const checkpoint *book, part_kind kind, int64_t index, void *to, int64_t size);
/* A part for the caller to fill, or NULL without memory. */
void *checkpoint_room(checkpoint *book, part_kind kind, int64_t index, int64_t size);
/* A part in the caller's memory, which must last while it can be saved. False without memory. */
bool checkpoint_lend(checkpoint *book, part_kind kind, int64_t index, void *bytes, int64_t size);
/* A part of what `list` lists. False without memory. */
bool checkpoint_write(checkpoint *book, part_kind kind, int64_t index, ledger_list *list,
                      void *object);
/* Reads such a part back. */
passel_status checkpoint_read(const checkpoint *book, part_kind kind, int64_t index,
                              ledger_list *list, void *object, passel_error *error);
/* For a part that passed the checksum, and cannot be what it says. */
passel_status checkpoint_refuse(const checkpoint *book, passel_error *error);
void checkpoint_drop(checkpoint *book, part_kind kind, int64_t index);
/* Every part of the kinds from `first` to `last`. */
void checkpoint_drop_kinds(checkpoint *book, part_kind first, part_kind last);

#endif
