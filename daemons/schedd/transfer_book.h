/* transfer_book.h - what a job's ad records of its transfers. It is pure, as part of life.h. */
#pragma once

#include "lib/classad/classad.h"

/* The values of Progress in the details of HAPPENED_TRANSFER. They also have IsOutput and TimeMs,
 * and at an end what lib/job/run.h lists for `transfer-ended`. */
enum transfer_progress {
    TRANSFER_QUEUED,
    TRANSFER_BEGUN,
    TRANSFER_ENDED,
};

/* True if that is to be logged, with what it has put in `event`. A repeat changes nothing. */
bool transfer_book(struct classad *job, const struct classad *details, struct classad *event);

/* At the start of a run and at its end. */
void transfer_book_open(struct classad *job, const struct classad *slot);
void transfer_book_close(struct classad *job);

/* Adds the bytes of the run and of the job to the event that tells the run's end. */
void transfer_book_totals(const struct classad *job, struct classad *event);
