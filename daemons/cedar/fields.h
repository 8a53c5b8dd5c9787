/* fields.h - what a CEDAR message holds: integers, texts, raw bytes and ads, with nothing to say
 * which comes next. A text has its length before it only in a message that is sealed. */
#pragma once

#include "lib/classad/classad.h"

/* After a field that is missing or malformed, every read gives an empty value. */
struct reader {
    const char *at;
    const char *end;
    bool is_sealed;
    bool has_failed;
};

struct reader reader_of(const struct buffer *message, bool is_sealed);

int64_t read_integer(struct reader *reader);
/* Texts and bytes are borrowed from the message. */
NEVER_NULL const char *read_text(struct reader *reader);
/* NULL if there are too few. */
const void *read_bytes(struct reader *reader, size_t count);
/* The caller owns it. */
NEVER_NULL struct classad *read_ad(struct reader *reader);

/* Fails if any read has. Fields that are left over are a later release's, and are passed over. */
int reader_check(const struct reader *reader, struct error *error);

struct writer {
    struct buffer bytes;
    bool is_sealed;
};

void write_integer(struct writer *writer, int64_t integer);
void write_text(struct writer *writer, const char *text);
void write_ad(struct writer *writer, const struct classad *ad);

/* An expression as HTCondor's programs read it. */
void print_for_htcondor(const struct expr *expr, struct buffer *out);
