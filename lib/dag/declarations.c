/* declarations.c - the statements that bring nodes, descriptions and other files into a DAG. */
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/dag/statement.h"
#include "lib/submit/queue.h"

static int refuse_duplicate(const struct dag *dag, const char *name, struct dag_place first,
                            struct error *error)
{
    return error_set(error, "%s is declared already, in %s, line %d; give it another name", name,
                     dag->files.items[first.file], first.line);
}

/* The name of a new node or splice, without its prefix. */
static const char *need_new_name(struct statement *statement, struct error *error)
{
    const struct reader *reader = statement->reader;
    const char *name = need_word(statement, "the name", error);
    AUTO_BUFFER printable = { 0 };

    if (name == NULL) {
        return NULL;
    }

    const char *full = full_name(statement, name);
    const struct dag_node *node = dag_find_node(reader->dag, full);
    const struct splice *splice = map_get(&reader->scope->splices, name);

    text_add_printable(&printable, full);
    if (node != NULL || splice != NULL) {
        refuse_duplicate(reader->dag, name, node ? node->place : splice->place, error);
    } else if (text_equal_nocase(name, "PARENT") || text_equal_nocase(name, "CHILD") ||
               text_equal_nocase(name, "ALL_NODES") || text_equal_nocase(name, "ALL-NODES")) {
        error_set(error, "%s is a keyword, and cannot be a name; choose another", name);
    } else if (printable.length > DAG_NAME_LIMIT) {
        error_set(error, "a name can have at most %d bytes, with those of its splices",
                  DAG_NAME_LIMIT);
    } else if (!text_equal(printable.data, full) || strpbrk(name, " \t") != NULL ||
               strchr("\"'", *name) != NULL) {
        error_set(error, "the name %s has a blank, a control character or a leading quote",
                  printable.data);
    } else {
        return name;
    }
    return NULL;
}

/* The line that ends the description which `opening` begins, or NULL if it begins none. */
static char *closing_line(const char *opening)
{
    const char *tag = text_after(opening, "@=");

    return text_equal(opening, "{") ? xstrdup("}") : tag ? xasprintf("@%s", tag) : NULL;
}

/* Reads the lines that follow, up to `closing`. Options may follow that, as after a file's name. */
static struct dag_source *read_description(struct statement *statement, const char *closing,
                                           struct buffer *options, struct error *error)
{
    struct dag *dag = statement->reader->dag;
    struct dag_source *source = dag_allocate(dag, sizeof(*source));
    AUTO_FREE char *name = xasprintf("the description after %s:%d", lines_name(statement->lines),
                                     lines_number(statement->lines));
    AUTO_BUFFER text = { 0 };
    char *line = NULL;
    int status = 0;

    while ((status = lines_next(statement->lines, &line, error)) > 0) {
        struct statement end = { .rest = line };

        if (take_keyword(&end, closing)) {
            buffer_printf(options, "%s %s", statement->rest, end.rest);
            statement->rest = options->data;
            source->name = dag_keep(dag, name);
            source->text = dag_keep(dag, buffer_text(&text));
            return source;
        }
        if (text.length > LINE_LIMIT) {
            break;
        }
        buffer_printf(&text, "%s\n", line);
        source->has_queue_statement |= queue_statement_text(text_trim(line)) != NULL;
    }
    if (status >= 0) {
        error_set(error, "this description has no end%s; close it with a line %s",
                  status > 0 ? " within 16 MiB" : "", closing);
    }
    statement->is_blamed = status < 0;
    return NULL;
}

/* `options` holds the rest of the statement afterwards, if it goes on below a description. */
static const struct dag_source *need_source(struct statement *statement, enum dag_node_kind kind,
                                            struct buffer *options, struct error *error)
{
    struct dag *dag = statement->reader->dag;
    const char *name = need_word(statement, "the file", error);
    AUTO_FREE char *closing = name && kind != DAG_SUBDAG ? closing_line(name) : NULL;

    if (name == NULL || closing != NULL) {
        return name ? read_description(statement, closing, options, error) : NULL;
    }
    if (*name == '{') {
        error_set(error, "%s",
                  kind == DAG_SUBDAG ? "a sub-DAG has to be in a file of its own"
                                     : "a description starts on the line after its {");
        return NULL;
    }

    const struct dag_source *last =
        dag->nodes.count > 0 ? dag->nodes.items[dag->nodes.count - 1].source : NULL;

    if (last != NULL && last->text == NULL && text_equal(last->name, name)) {
        return last;
    }

    struct dag_source *source = dag_allocate(dag, sizeof(*source));

    source->name = dag_keep(dag, name);
    return source;
}

/* What follows DIR, beneath the scope's own folder. */
static const char *need_folder(struct statement *statement, struct error *error)
{
    const char *name = need_word(statement, "the folder", error);
    AUTO_FREE char *path = name ? path_join(statement->reader->scope->folder, name) : NULL;

    return path ? dag_keep(statement->reader->dag, path) : NULL;
}

static int take_options(struct statement *statement, struct dag_node *node, struct error *error)
{
    while (node->folder != NULL) {
        if (take_keyword(statement, "DIR")) {
            node->folder = need_folder(statement, error);
        } else if (take_keyword(statement, "NOOP")) {
            node->is_noop = true;
        } else if (node->kind != DAG_FINAL && take_keyword(statement, "DONE")) {
            node->is_done = true;
        } else {
            return need_end(statement, error);
        }
    }
    return -1;
}

static int declare_node(struct statement *statement, enum dag_node_kind kind, struct error *error)
{
    struct dag *dag = statement->reader->dag;
    struct scope *scope = statement->reader->scope;
    char *line_end = statement->rest + strlen(statement->rest);
    AUTO_BUFFER options = { 0 };
    const char *name = need_new_name(statement, error);
    const struct dag_source *source = name ? need_source(statement, kind, &options, error) : NULL;

    if (source == NULL) {
        return -1;
    }
    if (dag->nodes.count == DAG_NODE_LIMIT) {
        return error_set(error, "a DAG can have at most %d nodes; use sub-DAGs", DAG_NODE_LIMIT);
    }

    struct dag_node *node = dag_add_node(dag, full_name(statement, name));

    node->kind = kind;
    node->place = statement->place;
    node->source = source;
    node->folder = scope->folder;
    if (kind != DAG_SERVICE) {
        ARRAY_PUSH(kind == DAG_FINAL ? &dag->final : &scope->nodes, dag_index_of(dag, node));
    }

    const int status = take_options(statement, node, error);

    statement->rest = line_end;
    return status;
}

int declare_job(struct statement *statement, struct error *error)
{
    return declare_node(statement, DAG_JOB, error);
}

int declare_service(struct statement *statement, struct error *error)
{
    return declare_node(statement, DAG_SERVICE, error);
}

int declare_subdag(struct statement *statement, struct error *error)
{
    if (!take_keyword(statement, "EXTERNAL")) {
        return error_set(error, "EXTERNAL is missing; write %s", statement->form);
    }
    return declare_node(statement, DAG_SUBDAG, error);
}

int declare_final(struct statement *statement, struct error *error)
{
    const struct dag *dag = statement->reader->dag;

    if (statement->reader->scope->splice != NULL) {
        return error_set(error, "a splice cannot have a FINAL node; use SUBDAG EXTERNAL");
    }
    if (dag->final.count > 0) {
        return error_set(error, "a DAG can have only one FINAL node, and %s is one",
                         dag->nodes.items[dag->final.items[0]].name);
    }
    return declare_node(statement, DAG_FINAL, error);
}

int declare_description(struct statement *statement, struct error *error)
{
    struct map *descriptions = &statement->reader->scope->descriptions;
    char *line_end = statement->rest + strlen(statement->rest);
    const char *name = need_word(statement, "the name", error);
    const char *opening = name ? need_word(statement, "the {", error) : NULL;
    AUTO_FREE char *closing = opening ? closing_line(opening) : NULL;
    AUTO_BUFFER options = { 0 };

    if (closing == NULL) {
        return opening ? error_set(error, "the { is missing; write %s", statement->form) : -1;
    }
    if (map_get(descriptions, name) != NULL) {
        return error_set(error, "there is a description %s already; give it another name", name);
    }

    struct dag_source *source = read_description(statement, closing, &options, error);

    if (source == NULL || need_end(statement, error) < 0) {
        return -1;
    }
    statement->rest = line_end;
    map_put(descriptions, name, source);
    return 0;
}

int read_included(struct statement *statement, struct error *error)
{
    const char *name = need_word(statement, "the file", error);
    AUTO_FREE char *path = name ? path_join(statement->reader->scope->folder, name) : NULL;

    return path ? reader_include(statement, path, error) : -1;
}

void splice_free(struct splice *splice)
{
    ARRAY_RELEASE(&splice->first_nodes);
    ARRAY_RELEASE(&splice->last_nodes);
    ARRAY_RELEASE(&splice->inputs);
    ARRAY_RELEASE(&splice->outputs);
    free(splice);
}

static void find_ends(const struct dag *dag, size_t first_node, struct splice *splice)
{
    for (uint32_t i = (uint32_t)first_node; i < dag->nodes.count; i++) {
        const struct dag_node *node = &dag->nodes.items[i];

        if (node->kind != DAG_SERVICE && !node->has_parents) {
            ARRAY_PUSH(&splice->first_nodes, i);
        }
        if (node->kind != DAG_SERVICE && !node->has_children) {
            ARRAY_PUSH(&splice->last_nodes, i);
        }
    }
}

int declare_splice(struct statement *statement, struct error *error)
{
    const struct dag *dag = statement->reader->dag;
    struct scope *outer = statement->reader->scope;
    const size_t first_node = dag->nodes.count;
    const char *name = need_new_name(statement, error);
    const char *file = name ? need_word(statement, "the file", error) : NULL;
    const char *folder =
        take_keyword(statement, "DIR") ? need_folder(statement, error) : outer->folder;

    if (file == NULL || folder == NULL) {
        return -1;
    }

    AUTO_FREE char *prefix = xasprintf("%s%s+", outer->prefix, name);
    AUTO_FREE char *category_prefix = xasprintf("%s%s+", outer->category_prefix, name);
    AUTO_FREE char *path = path_join(folder, file);
    struct splice *splice = NEW(struct splice);
    struct scope scope = { prefix, category_prefix, folder, outer->top_folder, .splice = splice };

    splice->place = statement->place;
    map_put(&outer->splices, name, splice);
    if (reader_read_scope(statement, &scope, path, error) < 0) {
        return -1;
    }
    find_ends(dag, first_node, splice);
    if (dag->nodes.count == first_node) {
        statement_warn(statement, "%s has no nodes, so no dependency passes through %s", path,
                       name);
    }
    return 0;
}
