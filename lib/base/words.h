/* words.h - HTCondor's quoted syntax for lists of words, as in a job's Arguments and Environment.
 *
 * Blanks separate words, single quotes hold blanks, and '' inside them is a single quote. */
#pragma once

#include "lib/base/array.h"
#include "lib/base/buffer.h"

#define WORD_BLANKS " \t\r\n"

/* Adds the words. Returns NULL, or else the quote that is never closed, and then adds nothing. */
const char *words_split(const char *text, struct strings *words);

/* Adds a word, after a blank unless `out` is empty. As HTCondor does, it quotes only what needs
 * it: a' 'b. */
void words_add(struct buffer *out, const char *word);
