#include "lib/dag/reader.h"

#include <libgen.h>
#include <string.h>

#include "lib/base/format.h"
#include "lib/base/text.h"
#include "lib/dag/cycle.h"
#include "lib/dag/statement.h"

enum {
    DEPTH_LIMIT = 100,
    OPENED_LIMIT = 1000 * 1000,
    STATEMENT_LIMIT_MIB = 256,
    RESCUE_FORMAT = 2, /* the first number of HTCondor's version */
};

struct command {
    const char *keyword;
    statement_fn *carry_out;
    bool declares;
    const char *form;
};

#define NODE_OPTIONS " [DIR FOLDER] [NOOP] [DONE]"

static const struct command commands[] = {
    { "JOB", declare_job, true, "JOB NAME FILE" NODE_OPTIONS },
    { "PARENT", add_dependency, false, "PARENT NODE... CHILD NODE..." },
    { "VARS", set_variables, false, "VARS NODE [PREPEND|APPEND] NAME=\"VALUE\"..." },
    { "RETRY", set_retry, false, "RETRY NODE COUNT [UNLESS-EXIT VALUE]" },
    { "DONE", set_done, false, "DONE NODE" },
    { "SCRIPT", set_script, false,
      "SCRIPT [DEFER VALUE SECONDS] [DEBUG FILE STDOUT|STDERR|ALL] PRE|POST|HOLD NODE PROGRAM..." },
    { "CATEGORY", set_category, false, "CATEGORY NODE NAME" },
    { "PRIORITY", set_priority, false, "PRIORITY NODE NUMBER" },
    { "ABORT-DAG-ON", set_abort, false, "ABORT-DAG-ON NODE VALUE [RETURN STATUS]" },
    { "CONFIG", name_config_file, true, "CONFIG FILE" },
    { "CONNECT", connect_splices, false, "CONNECT SPLICE SPLICE" },
    { "DOT", name_dot_file, true, "DOT FILE [UPDATE] [DONT-OVERWRITE] [INCLUDE FILE]" },
    { "ENV", set_environment, true, "ENV GET NAME..., or ENV SET NAME=VALUE;..." },
    { "FINAL", declare_final, true, "FINAL NAME FILE [DIR FOLDER] [NOOP]" },
    { "INCLUDE", read_included, true, "INCLUDE FILE" },
    { "JOBSTATE_LOG", name_jobstate_file, true, "JOBSTATE_LOG FILE" },
    { "MAXJOBS", set_category_limit, false, "MAXJOBS CATEGORY COUNT" },
    { "NODE", declare_job, true, "NODE NAME FILE" NODE_OPTIONS },
    { "NODE_STATUS_FILE", name_status_file, true,
      "NODE_STATUS_FILE FILE [SECONDS] [ALWAYS-UPDATE]" },
    { "PIN_IN", add_input_pin, false, "PIN_IN NODE NUMBER" },
    { "PIN_OUT", add_output_pin, false, "PIN_OUT NODE NUMBER" },
    { "PRE_SKIP", set_pre_skip, false, "PRE_SKIP NODE VALUE" },
    { "PROVISIONER", refuse_provisioner, true, "" },
    { "REJECT", reject_dag, true, "" },
    { "SAVE_POINT_FILE", set_save_point, false, "SAVE_POINT_FILE NODE [FILE]" },
    { "SERVICE", declare_service, true, "SERVICE NAME FILE" NODE_OPTIONS },
    { "SET_JOB_ATTR", set_job_attribute, true, "SET_JOB_ATTR NAME = VALUE" },
    { "SPLICE", declare_splice, true, "SPLICE NAME FILE [DIR FOLDER]" },
    { "SUBDAG", declare_subdag, true, "SUBDAG EXTERNAL NAME FILE" NODE_OPTIONS },
    { "SUBMIT-DESCRIPTION", declare_description, true, "SUBMIT-DESCRIPTION NAME {" },
    { "TOLERANCE", set_tolerance, false, "TOLERANCE NODE COUNT[%] [FAIL-FAST|WAIT]" },
    { "WEAK", add_weak_dependency, false, "WEAK PARENT NODE... CHILD NODE..." },
};

/* Takes the keyword. */
static const struct command *command_of(struct statement *statement, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (take_keyword(statement, commands[i].keyword)) {
            statement->form = commands[i].form;
            return &commands[i];
        }
    }

    struct suggestion suggestion = { .word = take_word(statement) ?: "" };

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        suggestion_offer(&suggestion, commands[i].keyword);
    }
    if (strchr(suggestion.word, '=') != NULL ||
        (!is_at_end(statement) && *statement->rest == '=')) {
        error_set(error, "this looks like a line of a submit description; put it in a file that a "
                         "JOB line names, or between JOB NAME { and }");
    } else if (suggestion.best != NULL) {
        error_set(error, "%s is not a DAG command; did you mean %s?", suggestion.word,
                  suggestion.best);
    } else {
        error_set(error, "%.80s is not a DAG command; a comment starts with #", suggestion.word);
    }
    return NULL;
}

static int carry_out(const struct command *command, struct statement *statement,
                     struct error *error)
{
    if (command == NULL || command->carry_out(statement, error) < 0 ||
        need_end(statement, error) < 0) {
        return statement->is_blamed ? -1
                                    : dag_blame(statement->reader->dag, statement->place, error);
    }
    return 0;
}

/* Joins lines that end in a backslash, and passes over comments. Returns 1, 0 at the end, or -1. */
static int next_statement(struct lines *lines, struct buffer *text, int32_t *first_line,
                          struct error *error)
{
    char *line = NULL;
    int status = 0;

    buffer_truncate(text, 0);
    while ((status = lines_next(lines, &line, error)) > 0) {
        line = text_trim(line);
        if (*line == '#' || text_after(line, "//") != NULL) {
            continue;
        }
        if (text->length == 0) {
            *first_line = lines_number(lines);
        }
        buffer_add_text(text, line);
        if (text->length >> 20 >= STATEMENT_LIMIT_MIB) {
            return error_set(error, "%s, line %d: a command can have at most %d MiB; split it",
                             lines_name(lines), *first_line, STATEMENT_LIMIT_MIB);
        }
        if (*line != '\0' && text->data[text->length - 1] == '\\') {
            text->data[text->length - 1] = ' ';
        } else if (text->length > 0) {
            return 1;
        }
    }
    return status < 0 ? -1 : text->length > 0;
}

static int take_first_pass(struct statement *statement, struct error *error)
{
    const char *whole = statement->rest;
    const struct command *command = command_of(statement, error);

    if (command == NULL || command->declares) {
        return carry_out(command, statement, error);
    }

    struct buffer *later = &statement->reader->scope->later;

    buffer_add(later, &statement->place, sizeof(statement->place));
    buffer_add(later, whole, strlen(whole) + 1);
    return 0;
}

static uint32_t file_number(struct reader *reader, const char *path)
{
    uintptr_t ordinal = (uintptr_t)map_get(&reader->file_numbers, path);

    if (ordinal == 0) {
        strings_add(&reader->dag->files, path);
        ordinal = reader->dag->files.count;
        map_put(&reader->file_numbers, path, (void *)ordinal);
    }
    return (uint32_t)ordinal - 1;
}

/* `cause` is the statement that names the file. */
static int read_file(struct statement *cause, const char *path, statement_fn *take,
                     struct error *error)
{
    struct reader *reader = cause->reader;

    if (reader->depth == DEPTH_LIMIT) {
        return error_set(error,
                         "files are nested more than %d deep here; does %s include or splice "
                         "itself?",
                         DEPTH_LIMIT, path);
    }
    if (++reader->opened_count > OPENED_LIMIT) {
        return error_set(error, "a DAG can include and splice at most %d files", OPENED_LIMIT);
    }

    AUTO(lines) *lines = (reader->request->open ?: lines_open_file)(path, error);
    AUTO_BUFFER text = { 0 };
    int status = 0;

    if (lines == NULL) {
        return -1;
    }

    struct dag_place place = { .file = file_number(reader, path) };

    reader->depth++;
    while (status == 0 && (status = next_statement(lines, &text, &place.line, error)) > 0) {
        status = take(&(struct statement){ reader, place, text.data, .lines = lines }, error);
    }
    reader->depth--;
    cause->is_blamed = status < 0;
    return status;
}

int reader_include(struct statement *statement, const char *path, struct error *error)
{
    return read_file(statement, path, take_first_pass, error);
}

static int take_second_pass(struct reader *reader, struct error *error)
{
    const struct buffer *later = &reader->scope->later;

    for (size_t at = 0; at < later->length;) {
        struct statement statement = { reader, .rest = later->data + at + sizeof(statement.place) };

        memcpy(&statement.place, later->data + at, sizeof(statement.place));
        at += sizeof(statement.place) + strlen(statement.rest) + 1;
        if (carry_out(command_of(&statement, error), &statement, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* A name that a node gave as its file may be that of a description, here or further out. */
static void resolve_descriptions(const struct reader *reader, size_t first_node)
{
    const struct map *descriptions = &reader->scope->descriptions;

    for (size_t i = first_node; i < reader->dag->nodes.count && map_count(descriptions) > 0; i++) {
        struct dag_node *node = &reader->dag->nodes.items[i];

        if (node->source->text == NULL && node->kind != DAG_SUBDAG) {
            node->source = map_get(descriptions, node->source->name) ?: node->source;
        }
    }
}

int reader_read_scope(struct statement *statement, struct scope *scope, const char *path,
                      struct error *error)
{
    struct reader *reader = statement->reader;
    struct scope *outer = reader->scope;
    const size_t first_node = reader->dag->nodes.count;

    reader->scope = scope;

    int status = reader_include(statement, path, error);

    if (status == 0) {
        resolve_descriptions(reader, first_node);
        status = take_second_pass(reader, error);
        statement->is_blamed = status < 0;
    }
    reader->scope = outer;
    MAP_FOREACH(entry, &scope->splices) {
        splice_free(map_value(entry));
    }
    map_release(&scope->splices);
    map_release(&scope->descriptions);
    ARRAY_RELEASE(&scope->nodes);
    buffer_release(&scope->later);
    return status;
}

static void reader_release(struct reader *reader)
{
    buffer_release(&reader->name);
    map_release(&reader->file_numbers);
}

#define AUTO_READER __attribute__((cleanup(reader_release))) struct reader

struct dag *dag_read(const struct dag_request *request, const struct strings *paths,
                     struct error *error)
{
    AUTO(dag) *dag = dag_new();
    AUTO_READER reader = { .request = request, .dag = dag };

    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        AUTO_FREE char *prefix = paths->count > 1 ? xasprintf("%zu.", i) : xstrdup("");
        AUTO_FREE char *copy = xstrdup(path);
        const bool has_folder = request->uses_dag_folders && strchr(path, '/') != NULL;
        const char *folder = dag_keep(dag, has_folder ? dirname(copy) : "");
        struct scope scope = { prefix, "", folder, .top_folder = folder };

        if (reader_read_scope(&(struct statement){ .reader = &reader }, &scope, path, error) < 0) {
            return NULL;
        }
    }
    dag_seal(dag);
    return dag_refuse_cycles(dag, error) < 0 ? NULL : TAKE(dag);
}

/* The DAG may have been edited since, and HTCondor's rescue files also name nodes of its own. */
static int take_rescued(struct statement *statement, struct error *error)
{
    const struct command *command = command_of(statement, error);

    if (command != NULL && command->carry_out != set_done && command->carry_out != set_retry) {
        error_set(error, "a rescue file has only DONE and RETRY lines; is this a DAG file?");
        command = NULL;
    }
    if (command != NULL && !is_at_end(statement)) {
        AUTO_FREE char *name = xstrndup(statement->rest, strcspn(statement->rest, " \t"));

        if (dag_find_node(statement->reader->dag, name) == NULL) {
            if (strstr(name, "_condor_join_node") == NULL) {
                statement_warn(statement, "the DAG has no node %s now, so this is passed over",
                               name);
            }
            return 0;
        }
    }
    return carry_out(command, statement, error);
}

/* The version is among the comments at the top. Whatever else is wrong, the reading says. */
static int check_rescue_format(const struct dag_request *request, const char *path,
                               struct error *error)
{
    AUTO(lines) *lines = (request->open ?: lines_open_file)(path, error);

    for (char *line; lines != NULL && lines_next(lines, &line, error) > 0 && *line == '#';) {
        const char *version = text_after(line, "# Rescue DAG version: ");

        if (version != NULL) {
            return format_check(path, strtoll(version, NULL, 10), RESCUE_FORMAT, error);
        }
    }
    return 0;
}

int dag_read_rescue(const struct dag_request *request, struct dag *dag, const char *path,
                    struct error *error)
{
    AUTO_READER reader = { .request = request,
                           .dag = dag,
                           .scope = &(struct scope){ .prefix = "" } };

    return check_rescue_format(request, path, error) < 0
               ? -1
               : read_file(&(struct statement){ .reader = &reader }, path, take_rescued, error);
}
