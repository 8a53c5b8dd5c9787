/* chirp.h - the Chirp protocol, by which a running job reaches its ad and its submit host's files.
 *
 * A request is a line of words, in which a backslash protects the next byte. An answer is a line
 * with a number, which is negative for an error; what follows either depends on the command.
 * HTCondor's clients speak this, so none of it may change. docs/running-jobs.md has the commands.
 */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"

/* At the top of the sandbox: "HOST PORT COOKIE". */
#define CHIRP_CONFIG_FILE ".chirp.config"

enum {
    CHIRP_VERSION = 2,
    CHIRP_LINE_LIMIT_BYTES = 64 * 1024,
    CHIRP_CHUNK_BYTES = 256 * 1024, /* of a file, in one message */
    CHIRP_SESSION_LIMIT = 128,      /* connections of one job at a time */
    CHIRP_DELAYED_LIMIT_BYTES = 4096,
    CHIRP_NOT_AUTHENTICATED = -1,
};

/* Each kind of command is allowed or forbidden as a whole. */
enum chirp_kind {
    CHIRP_DELAYED, /* get_job_attr_delayed, set_job_attr_delayed */
    CHIRP_UPDATES, /* get_job_attr, set_job_attr, ulog */
    CHIRP_FILES,   /* all the others */
    CHIRP_KIND_COUNT,
};

enum chirp_kind chirp_kind_of(const char *command);
bool chirp_is_wanted(const struct classad *job, enum chirp_kind kind);

/* True if `name` fits one of `patterns`, a value of CHIRP_DELAYED_UPDATE_PREFIX or NULL. */
bool chirp_may_be_delayed(const char *name, const char *patterns);

/* The length of the first line with its end, or 0 if it is not all there. */
size_t chirp_line_length(const char *bytes, size_t length);
/* Adds the line's words. A line with a NUL in it has none. */
void chirp_split(const char *line, size_t length, struct strings *words);
/* Adds a word, which must not be empty, after a blank unless `line` is empty. */
void chirp_add_word(struct buffer *line, const char *word);

void chirp_add_number(struct buffer *answer, int64_t number);
/* The answer that stands for an errno, or for success if that is 0; and back. */
void chirp_add_status(struct buffer *answer, int number);
int chirp_errno_of(int64_t code);
/* An answer that is a length, and then so many bytes. */
void chirp_add_bytes(struct buffer *answer, const struct buffer *bytes);
/* The same with an attribute's expression, which may be NULL. */
void chirp_add_expr(struct buffer *answer, const struct expr *expr);
