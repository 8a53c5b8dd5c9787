/* command.h - the commands of the submit language, each a row of one table. */
#pragma once

#include "lib/base/text.h"

struct draft;
struct setting;

/* Something of HTCondor's that Kuntur's daemons do not do. */
struct missing_feature {
    const char *name;        /* completes "Kuntur has no ..." */
    const char *consequence; /* what happens instead, or what to do about a refusal */
    bool is_refused;         /* running without it would be wrong, or the job could never run */
};

/* Puts a setting's value, which is not empty, into the job. */
typedef void command_parse_fn(struct draft *draft, struct setting *setting);

struct submit_command {
    const char *name;        /* a * stands for any text, which fills the * of `attribute` */
    const char *attribute;   /* what it sets, if anything; also a spelling of the command */
    command_parse_fn *parse; /* NULL if a step reads it together with other commands */
    /* NULL if the daemons act on it. Otherwise a real submit warns or refuses, unless the value is
     * one of the `harmless` words, which ask for nothing. docs/missing.md lists these rows. */
    const struct missing_feature *missing;
    const char *harmless;
    bool may_be_misspelt; /* so `parse` says what is missing, unless it has a likelier reading */
    const char *aliases;  /* other spellings, between blanks */
    const char *knob;     /* holds its value when the description gives none */
};

/* A row whose name is NULL ends it. */
extern const struct submit_command submit_commands[];

/* When a description uses several spellings of one command, the first here that has a value wins.
 */
enum spelling {
    SPELLING_NAME,
    SPELLING_ATTRIBUTE,
    SPELLING_ALIAS,
    SPELLING_COUNT,
};

/* The row that `name` spells, in any letter case, or NULL. */
const struct submit_command *command_named(const char *name, enum spelling *spelling);

/* The attribute that a row sets when it is spelt `name`, or NULL. The caller frees it. */
char *command_attribute(const struct submit_command *command, const char *name);

/* Offers the name of every command. */
void command_suggest(struct suggestion *suggestion);

/* True if `word` is one of `words`, which may be NULL, in any letter case. Blanks separate them. */
bool word_is_among(const char *word, const char *words);

#define TRUE_WORDS "true yes t y 1"
#define FALSE_WORDS "false no f n 0"
