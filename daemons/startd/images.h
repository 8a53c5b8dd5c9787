/* images.h - the host's container runtime, and the images that it has pulled for all its users.
 *
 * kuntur_images does the work, as the startd's own account, so no job can alter what another will
 * run. An image is pulled once however many ask for it, and is never removed while a run has it. */
#pragma once

#include "daemons/startd/slots.h"

struct images;
struct image_use;

/* Takes up what an earlier startd has pulled. */
struct images *images_new(struct slots *slots);

/* Tries the runtimes, and then advertises what they can do. */
void images_configure(struct images *images);

/* The answer has the question's Serial and what was advertised; and for a Name, either the image's
 * Folder or a Failure. */
typedef void image_answer_fn(const struct classad *answer, void *context);

/* Answers once, perhaps before it returns. The image stays until the result is freed. */
struct image_use *images_ask(struct images *images, const struct classad *question,
                             image_answer_fn *answer, void *context);
void image_use_free(struct image_use *use);

/* Ends the errands that are under way. */
void images_abandon(struct images *images);
