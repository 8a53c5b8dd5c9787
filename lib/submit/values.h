/* values.h - the kinds of value that submit commands take.
 *
 * The setting_ functions read a setting, which may be NULL, and refuse a value of another kind. The
 * parse_ functions, which the table of commands names, also put it into the setting's attribute. */
#pragma once

#include "lib/submit/draft.h"

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)

/* Borrowed until the next parse; NULL if there is none. */
const struct expr *setting_expression(struct draft *draft, const struct setting *setting);
bool setting_boolean(struct draft *draft, const struct setting *setting, bool otherwise);
int64_t setting_integer(struct draft *draft, const struct setting *setting, int64_t lowest,
                        int64_t otherwise);

/* Adds the text without the double quotes that may stand around all of it. */
void add_unquoted(struct buffer *out, const char *text);
/* Adds the trimmed items of a list that commas separate, leaving out empty ones. */
void split_at_commas(const char *text, struct strings *items);
/* Adds the items with commas between them. */
void add_joined(struct buffer *out, const struct strings *items);
/* Adds an expression in parentheses. */
void add_enclosed(struct buffer *out, const struct expr *expr);

/* Reads a size such as 512, 1.5G or 2 GiB in units of `unit_bytes`, rounding up. A bare number is
 * in those units already. False if the text is anything else, or too large. */
bool size_parse(const char *text, int64_t unit_bytes, int64_t *size);

/* True for letters, digits and _, with no digit first. */
bool is_attribute_name(const char *text);

/* The length of the typographic quotation mark at the start of `text`, or 0. */
size_t curly_quote_length(const char *text);

command_parse_fn parse_string;
command_parse_fn parse_label; /* a string that may stand in double quotes */
command_parse_fn parse_list;  /* of names, between commas or blanks */
command_parse_fn parse_file_list;
command_parse_fn parse_expression;
command_parse_fn parse_boolean;
command_parse_fn parse_integer;
command_parse_fn parse_count; /* an integer of 0 or more */
command_parse_fn parse_signal;
command_parse_fn parse_notification;
command_parse_fn parse_addresses;
command_parse_fn parse_cron_field;
command_parse_fn parse_cuda_version;
command_parse_fn parse_custom;  /* +Name = expression */
command_parse_fn parse_nothing; /* the command leaves no trace in the job */
