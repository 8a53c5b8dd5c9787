/* request.h - what condor_config_val was asked, and the parts that answer. */
#pragma once

#include "lib/config/inspect.h"
#include "lib/wire/service.h"

struct request {
    struct config_request loading;
    struct strings operands;

    bool shows_raw;
    bool shows_expanded;
    bool shows_default;
    bool shows_evaluated;
    bool shows_detected;
    bool is_verbose;

    bool wants_check;
    bool wants_dump;
    bool wants_files;
    bool wants_summary;
    bool wants_texts_expanded;
    const char *output_file; /* for -writeconfig */

    const char *edit; /* "set", "rset", "unset", "runset" or NULL */
    bool asks_daemon;
    enum service service;
    const char *daemon_name;
    const char *pool;
    const char *address;
};

/* Each of these prints an answer. It returns an exit status, or -1 with an error. */

/* values.c */
int show_values(const struct request *request, struct config *config, struct error *error);
int show_texts(const struct request *request, struct config *config, struct error *error);
int show_dump(const struct request *request, struct config *config, struct error *error);

/* summary.c */
int show_summary(const struct request *request, struct config *config, struct error *error);
int write_summary(const struct request *request, struct config *config, struct error *error);

/* remote.c */
int show_daemon_values(const struct request *request, struct config *config, struct error *error);

/* edit.c */
int edit_daemon(const struct request *request, struct error *error);

/* print.c */

/* Adds NAME = value, or a block if the value has several lines, so that it can be read back. */
void add_definition(const char *name, const char *value, struct buffer *out);
void print_definition(const char *name, const char *value);
/* Says on standard error that `name` has no value. Returns the exit status for that. */
int report_undefined(const char *name);
/* Adds what `text` evaluates to in `ad`, which may be NULL; or `text`, if it is no expression. */
struct classad;
void add_evaluated(const char *text, const struct classad *ad, struct buffer *out);
