/* streamer.h - sends a transferring job's standard output or error to the shadow as it grows.
 *
 * The job writes a plain file in its sandbox, and so never waits for the network. One piece is on
 * its way at a time and names its offset, so sending it again after a break does no harm. */
#pragma once

#include "daemons/starter/tether.h"

struct streamer;

/* `stream` is STDOUT_FILENO or STDERR_FILENO. */
struct streamer *streamer_new(struct tether *tether, int stream);

/* If the job asks for streaming: has the shadow make the file, to learn early that it cannot. */
void streamer_begin(struct streamer *streamer, const struct classad *job);
/* The job is about to be launched with this ad. */
void streamer_open(struct streamer *streamer, const struct classad *job);
/* The job has exited: sends the rest, and has it synced. */
void streamer_finish(struct streamer *streamer);
void streamer_close(struct streamer *streamer);

/* True once what streamer_begin or streamer_finish began is done, or has failed. */
bool streamer_is_settled(const struct streamer *streamer);

/* For a shadow that has just become ready. */
void streamer_resume(struct streamer *streamer);
void streamer_take_answer(struct streamer *streamer, const struct classad *header);
