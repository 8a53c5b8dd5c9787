/* writers.h - an answer as text for people, or as JSON for scripts. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/why/answer.h"

struct why_style {
    int width;    /* at which sentences are wrapped; 0 leaves each on one line */
    bool is_bold; /* verdicts stand out, by a terminal's escapes */
};

void why_write_text(const struct why_answer *answer, struct why_style style, struct buffer *out);
void why_write_json(const struct why_answer *answer, struct buffer *out);
