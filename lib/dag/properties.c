/* properties.c - the statements that say more about nodes. A later one overrides an earlier. */
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/dag/statement.h"
#include "lib/macro/table.h"

enum {
    LOWEST_VALUE = -9999, /* signals and DAGMan's own failures are negative */
    HIGHEST_VALUE = 255,
};

/* One node, or those that ALL_NODES stands for. */
struct targets {
    struct dag_node *nodes;
    struct dag_span indexes;
    uint32_t only;
};

#define FOREACH_TARGET(node, targets)                                                              \
    ARRAY_FOREACH(index_, &(targets)->indexes)                                                     \
        for (struct dag_node * (node) = &(targets)->nodes[*index_]; (node) != NULL; (node) = NULL)

enum final_rule {
    FINAL_ALLOWED,
    FINAL_REFUSED,
};

static int need_targets(struct statement *statement, enum final_rule rule, struct targets *targets,
                        struct error *error)
{
    const struct reader *reader = statement->reader;

    *targets = (struct targets){ .nodes = reader->dag->nodes.items };
    if (take_keyword(statement, "ALL_NODES")) {
        targets->indexes =
            (struct dag_span){ reader->scope->nodes.items, reader->scope->nodes.count };
        return 0;
    }

    const char *name = need_word(statement, "the node", error);
    const struct dag_node *node = name ? need_node(statement, name, error) : NULL;

    if (node == NULL) {
        return -1;
    }
    if (node->kind == DAG_FINAL && rule == FINAL_REFUSED) {
        return error_set(error, "%s is the FINAL node, which this command cannot name", name);
    }
    targets->only = dag_index_of(reader->dag, node);
    targets->indexes = (struct dag_span){ &targets->only, 1 };
    return 0;
}

static int need_value(struct statement *statement, int16_t *value, struct error *error)
{
    int64_t number = 0;

    if (need_integer(statement, "the exit value", LOWEST_VALUE, HIGHEST_VALUE, &number, error) <
        0) {
        return -1;
    }
    *value = (int16_t)number;
    return 0;
}

/* A backslash protects the quote and itself, and is otherwise an ordinary character. */
static int take_quoted(struct statement *statement, struct buffer *out, struct error *error)
{
    const char quote = *statement->rest;
    char *at = statement->rest + 1;

    for (; *at != quote; at++) {
        if (*at == '\0') {
            return error_set(error, "the value of %.80s has a quote that is never closed",
                             out->data);
        }
        at += at[0] == '\\' && (at[1] == quote || at[1] == '\\');
        buffer_add_char(out, *at);
    }
    statement->rest = at + 1;
    return 0;
}

/* Adds NAME=VALUE. */
static int need_assignment(struct statement *statement, struct buffer *out, struct error *error)
{
    const bool is_attribute = !is_at_end(statement) && *statement->rest == '+';
    const char *name = statement->rest + is_attribute;
    const size_t length = macro_name_length(name);

    statement->rest += is_attribute + length;
    if (length == 0 && *name == '#') {
        return need_end(statement, error);
    }
    if (length == 0 || is_at_end(statement) || *statement->rest != '=') {
        return error_set(error,
                         "NAME=\"VALUE\" was expected at \"%.80s\"; a quote within a value is "
                         "written \\\"",
                         name);
    }
    if (!is_attribute && text_after_nocase(name, "queue") != NULL) {
        return error_set(error, "a variable's name cannot start with \"queue\"; choose another");
    }
    buffer_add_text(out, is_attribute ? "My." : "");
    buffer_add(out, name, length);
    buffer_add_char(out, '=');
    statement->rest++;
    if (is_at_end(statement) || (*statement->rest & 0x80) != 0) {
        return error_set(error, "the value of %.*s has to stand between plain double quotes (\")",
                         (int)length, name);
    }
    if (*statement->rest == '"' || *statement->rest == '\'') {
        return take_quoted(statement, out, error);
    }
    buffer_add_text(out, take_word(statement));
    return 0;
}

static void add_variable(struct dag *dag, const struct targets *targets,
                         const struct buffer *assignment, enum dag_choice is_appended)
{
    struct dag_variable *variable = NULL;

    FOREACH_TARGET(node, targets) {
        if (variable == NULL || variable->earlier != node->last_variable) {
            variable = dag_allocate(dag, offsetof(struct dag_variable, assignment) +
                                             assignment->length + 1);
            variable->earlier = node->last_variable;
            variable->is_appended = is_appended;
            memcpy(variable->assignment, buffer_text(assignment), assignment->length);
        }
        node->last_variable = variable;
    }
}

int set_variables(struct statement *statement, struct error *error)
{
    struct targets targets;

    if (need_targets(statement, FINAL_ALLOWED, &targets, error) < 0) {
        return -1;
    }

    const enum dag_choice is_appended = take_keyword(statement, "APPEND")    ? DAG_YES
                                        : take_keyword(statement, "PREPEND") ? DAG_NO
                                                                             : DAG_UNSAID;

    AUTO_BUFFER assignment = { 0 };

    do {
        buffer_truncate(&assignment, 0);
        if (need_assignment(statement, &assignment, error) < 0) {
            return -1;
        }
        add_variable(statement->reader->dag, &targets, &assignment, is_appended);
    } while (!is_at_end(statement));
    return 0;
}

static int take_script_options(struct statement *statement, struct dag_script *script,
                               struct error *error)
{
    int64_t seconds = 0;

    script->defer_value = DAG_NO_VALUE;
    if (take_keyword(statement, "DEFER") &&
        (need_value(statement, &script->defer_value, error) < 0 ||
         need_integer(statement, "the time", 0, INT32_MAX, &seconds, error) < 0)) {
        return -1;
    }
    script->defer_s = (int32_t)seconds;
    if (!take_keyword(statement, "DEBUG")) {
        return 0;
    }

    const char *file = need_word(statement, "the file", error);
    const bool keeps_all = take_keyword(statement, "ALL");

    if (file == NULL) {
        return -1;
    }
    script->debug_file = dag_keep(statement->reader->dag, file);
    script->keeps_output = keeps_all || take_keyword(statement, "STDOUT");
    script->keeps_errors =
        keeps_all || (!script->keeps_output && take_keyword(statement, "STDERR"));
    if (!script->keeps_output && !script->keeps_errors) {
        return error_set(error, "STDOUT, STDERR or ALL is missing; write %s", statement->form);
    }
    return 0;
}

int set_script(struct statement *statement, struct error *error)
{
    struct dag *dag = statement->reader->dag;
    struct dag_script *script = dag_allocate(dag, sizeof(*script));
    enum dag_script_kind kind = 0;
    struct targets targets;
    const char *command = NULL;

    if (take_script_options(statement, script, error) < 0) {
        return -1;
    }
    while (!take_keyword(statement, dag_script_names[kind])) {
        if (++kind == DAG_SCRIPT_KINDS) {
            return error_set(error, "PRE, POST or HOLD is missing; write %s", statement->form);
        }
    }
    if (need_targets(statement, FINAL_ALLOWED, &targets, error) < 0 ||
        (command = need_rest(statement, "the program", error)) == NULL) {
        return -1;
    }
    script->command = dag_keep(dag, command);
    FOREACH_TARGET(node, &targets) {
        node->scripts[kind] = script;
    }
    return 0;
}

int set_pre_skip(struct statement *statement, struct error *error)
{
    struct targets targets;
    int64_t value = 0;

    if (need_targets(statement, FINAL_ALLOWED, &targets, error) < 0 ||
        need_integer(statement, "the exit value", 1, HIGHEST_VALUE, &value, error) < 0) {
        return -1;
    }
    FOREACH_TARGET(node, &targets) {
        node->pre_skip = (int16_t)value;
    }
    return 0;
}

int set_retry(struct statement *statement, struct error *error)
{
    struct targets targets;
    int64_t count = 0;
    int16_t unless = DAG_NO_VALUE;

    if (need_targets(statement, FINAL_REFUSED, &targets, error) < 0 ||
        need_integer(statement, "the count", 0, INT32_MAX, &count, error) < 0 ||
        (take_keyword(statement, "UNLESS-EXIT") && need_value(statement, &unless, error) < 0)) {
        return -1;
    }
    FOREACH_TARGET(node, &targets) {
        node->retries = (int32_t)count;
        node->unless_exit = unless;
    }
    return 0;
}

int set_abort(struct statement *statement, struct error *error)
{
    struct targets targets;
    int16_t value = 0;

    if (need_targets(statement, FINAL_REFUSED, &targets, error) < 0 ||
        need_value(statement, &value, error) < 0) {
        return -1;
    }

    int64_t status = value < 0 ? 1 : value;

    if (take_keyword(statement, "RETURN") &&
        need_integer(statement, "the status", 0, HIGHEST_VALUE, &status, error) < 0) {
        return -1;
    }
    if (status > 2) {
        statement_warn(statement,
                       "after an exit with status %d the schedd starts DAGMan again, from its "
                       "rescue file; write RETURN 1 to have the DAG end",
                       (int)status);
    }
    FOREACH_TARGET(node, &targets) {
        node->abort_value = value;
        node->abort_status = (int16_t)status;
    }
    return 0;
}

int set_priority(struct statement *statement, struct error *error)
{
    struct targets targets;
    int64_t priority = 0;

    if (need_targets(statement, FINAL_REFUSED, &targets, error) < 0 ||
        need_integer(statement, "the priority", INT32_MIN, INT32_MAX, &priority, error) < 0) {
        return -1;
    }
    FOREACH_TARGET(node, &targets) {
        node->priority = (int32_t)priority;
    }
    return 0;
}

/* One whose name starts with + is shared by all splices. */
static struct dag_category *need_category(struct statement *statement, struct error *error)
{
    struct dag *dag = statement->reader->dag;
    const char *word = need_word(statement, "the category", error);

    if (word == NULL) {
        return NULL;
    }

    AUTO_FREE char *name =
        xasprintf("%s%s", *word == '+' ? "" : statement->reader->scope->category_prefix, word);
    struct dag_category *category = map_get(&dag->categories, name);

    if (category == NULL) {
        category = dag_allocate(dag, sizeof(*category));
        category->name = dag_keep(dag, name);
        category->index = (uint32_t)map_count(&dag->categories);
        map_put(&dag->categories, name, category);
    }
    return category;
}

int set_category(struct statement *statement, struct error *error)
{
    const struct dag_category *category = NULL;
    struct targets targets;

    if (need_targets(statement, FINAL_REFUSED, &targets, error) < 0 ||
        (category = need_category(statement, error)) == NULL) {
        return -1;
    }
    FOREACH_TARGET(node, &targets) {
        node->category = category;
    }
    return 0;
}

int set_category_limit(struct statement *statement, struct error *error)
{
    struct dag_category *category = need_category(statement, error);
    int64_t count = 0;

    if (category == NULL || need_integer(statement, "the count", 1, INT32_MAX, &count, error) < 0) {
        return -1;
    }
    category->most_nodes = (int32_t)count;
    return 0;
}

int set_tolerance(struct statement *statement, struct error *error)
{
    struct targets targets;
    char *word = NULL;
    int64_t count = 0;

    if (need_targets(statement, FINAL_ALLOWED, &targets, error) < 0 ||
        (word = need_word(statement, "the count", error)) == NULL) {
        return -1;
    }

    const bool is_percent = word[strlen(word) - 1] == '%';
    const enum dag_choice fails_fast = take_keyword(statement, "FAIL-FAST") ? DAG_YES
                                       : take_keyword(statement, "WAIT")    ? DAG_NO
                                                                            : DAG_UNSAID;

    word[strlen(word) - is_percent] = '\0';
    if (!text_to_integer(word, 0, is_percent ? 100 : INT32_MAX, &count)) {
        return error_set(error, "\"%.80s\" is not a count or a percentage; write %s", word,
                         statement->form);
    }
    FOREACH_TARGET(node, &targets) {
        node->tolerance = (int32_t)count;
        node->tolerance_is_percent = is_percent;
        node->fails_fast = fails_fast;
    }
    return 0;
}

int set_done(struct statement *statement, struct error *error)
{
    struct targets targets;

    if (need_targets(statement, FINAL_REFUSED, &targets, error) < 0) {
        return -1;
    }
    FOREACH_TARGET(node, &targets) {
        node->is_done = true;
    }
    return 0;
}

int set_save_point(struct statement *statement, struct error *error)
{
    struct dag *dag = statement->reader->dag;
    const char *name = need_word(statement, "the node", error);
    struct dag_node *node = name ? need_node(statement, name, error) : NULL;

    if (node == NULL) {
        return -1;
    }

    AUTO_FREE char *usual =
        xasprintf("%s-%s.save", node->name, basename(dag->files.items[statement->place.file]));
    const char *file = is_at_end(statement) ? usual : need_word(statement, "the file", error);

    if (file == NULL) {
        return -1;
    }

    AUTO_FREE char *below = path_join(strchr(file, '/') ? "" : "save_files", file);
    AUTO_FREE char *path = path_join(statement->reader->scope->top_folder, below);

    node->save_file = dag_keep(dag, path);
    return 0;
}
