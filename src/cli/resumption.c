#include "cli/resumption.h"

json_t *resumption_json(const passel_checkpoint_report *report) {
    if (!report->resumed && report->saves == 0)
        return NULL;
    // clang-format off
    return json_pack("{sb sf sI sf}",
                     "resumed", report->resumed,
                     "earlier_passes", report->earlier_passes,
                     "saves", (json_int_t)report->saves,
                     "save_seconds", report->save_seconds);
    // clang-format on
}

void resumption_print(const passel_checkpoint_report *report) {
    if (report->resumed)
        fprintf(stderr, "resumed from the checkpoint, after %.1f passes\n", report->earlier_passes);
}
