/* directives.c - the statements about DAGMan's own job and the files that it writes.
 *
 * Of several that name the same kind of output file, the first outside a splice counts. */
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/classad.h"
#include "lib/dag/options.h"
#include "lib/dag/statement.h"

enum {
    USUAL_STATUS_INTERVAL_S = 60
};

static const char *need_kept(struct statement *statement, struct error *error)
{
    const char *word = need_word(statement, "the file", error);

    return word ? dag_keep(statement->reader->dag, word) : NULL;
}

static bool counts(const struct statement *statement, const char *earlier)
{
    const bool is_spliced = statement->reader->scope->splice != NULL;

    if (earlier != NULL && !is_spliced) {
        statement_warn(statement, "this is passed over, since an earlier line names %s", earlier);
    }
    return earlier == NULL && !is_spliced;
}

int name_config_file(struct statement *statement, struct error *error)
{
    struct dag *dag = statement->reader->dag;
    const char *name = need_word(statement, "the file", error);
    AUTO_FREE char *path = name ? path_join(statement->reader->scope->folder, name) : NULL;

    if (path == NULL) {
        return -1;
    }
    if (dag->config_file != NULL && !text_equal(dag->config_file, path)) {
        return error_set(error, "a DAG can have only one CONFIG file, and %s is named already",
                         dag->config_file);
    }
    dag->config_file = dag_keep(dag, path);
    return 0;
}

int name_dot_file(struct statement *statement, struct error *error)
{
    struct dag_dot_file dot = { .path = need_kept(statement, error) };

    while (dot.path != NULL) {
        if (take_keyword(statement, "UPDATE")) {
            dot.is_updated = true;
        } else if (take_keyword(statement, "DONT-OVERWRITE")) {
            dot.is_numbered = true;
        } else if (take_keyword(statement, "INCLUDE")) {
            dot.header = need_kept(statement, error);
            dot.path = dot.header ? dot.path : NULL;
        } else if (!take_keyword(statement, "DONT-UPDATE") &&
                   !take_keyword(statement, "OVERWRITE")) {
            if (counts(statement, statement->reader->dag->dot.path)) {
                statement->reader->dag->dot = dot;
            }
            return 0;
        }
    }
    return -1;
}

int name_status_file(struct statement *statement, struct error *error)
{
    struct dag *dag = statement->reader->dag;
    const char *path = need_kept(statement, error);
    bool is_always_updated = take_keyword(statement, "ALWAYS-UPDATE");
    int64_t interval_s = USUAL_STATUS_INTERVAL_S;

    if (path == NULL || (!is_at_end(statement) && need_integer(statement, "the time", 0, INT32_MAX,
                                                               &interval_s, error) < 0)) {
        return -1;
    }
    is_always_updated |= take_keyword(statement, "ALWAYS-UPDATE");
    if (counts(statement, dag->status.path)) {
        dag->status = (struct dag_status_file){ path, (int32_t)interval_s, is_always_updated };
    }
    return 0;
}

int name_jobstate_file(struct statement *statement, struct error *error)
{
    struct dag *dag = statement->reader->dag;
    const char *path = need_kept(statement, error);

    if (path != NULL && counts(statement, dag->jobstate_file)) {
        dag->jobstate_file = path;
    }
    return path ? 0 : -1;
}

int set_environment(struct statement *statement, struct error *error)
{
    struct dag *dag = statement->reader->dag;
    const bool gets = take_keyword(statement, "GET");

    if (!gets && !take_keyword(statement, "SET")) {
        return error_set(error, "GET or SET is missing; write %s", statement->form);
    }

    const char *rest = need_rest(statement, "a variable", error);
    AUTO_STRINGS entries = { 0 };

    if (rest == NULL || (!gets && dag_split_settings(rest, &entries, error) < 0)) {
        return -1;
    }
    if (gets) {
        text_split(rest, LIST_SEPARATORS, &dag->wanted_names);
    } else {
        strings_add(&dag->given_settings, rest);
    }
    return 0;
}

int set_job_attribute(struct statement *statement, struct error *error)
{
    char *rest = need_rest(statement, "the attribute", error);
    char *value = rest ? strchr(rest, '=') : NULL;

    if (value == NULL) {
        return rest ? error_set(error, "= is missing; write %s", statement->form) : -1;
    }
    *value++ = '\0';

    const char *name = text_trim(rest);
    AUTO(expr) *expr = strchr(value, '$') ? NULL : expr_parse(value, SYNTAX_OLD, error);

    if (!classad_is_plain_name(name)) {
        return error_set(error, "\"%.80s\" cannot be the name of an attribute", name);
    }
    if (expr == NULL && strchr(value, '$') == NULL) {
        return error_prefix(error, "the value of %.80s", name);
    }
    ARRAY_PUSH(&statement->reader->dag->attributes, xasprintf("%s = %s", name, text_trim(value)));
    return 0;
}

int reject_dag(struct statement *statement, struct error *error)
{
    (void)statement;
    return error_set(error, "REJECT says that this file is not to be run");
}

int refuse_provisioner(struct statement *statement, struct error *error)
{
    (void)statement;
    return error_set(error, "Kuntur does not have PROVISIONER nodes; use a SERVICE node, or a "
                            "parent of the others");
}
