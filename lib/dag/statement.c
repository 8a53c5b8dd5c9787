#include "lib/dag/statement.h"

#include <inttypes.h>
#include <string.h>

#include "lib/base/text.h"

/* Words are too short for strspn and its kin to pay. */
static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static bool ends_word(char letter)
{
    return letter == '\0' || is_blank(letter);
}

bool is_at_end(struct statement *statement)
{
    while (is_blank(*statement->rest)) {
        statement->rest++;
    }
    return *statement->rest == '\0';
}

/* Ends a word that starts at `word`, and goes on after it. */
static char *cut(struct statement *statement, char *word, char *end)
{
    statement->rest = *end != '\0' ? end + 1 : end;
    *end = '\0';
    return word;
}

char *take_word(struct statement *statement)
{
    if (is_at_end(statement)) {
        return NULL;
    }

    char *end = statement->rest;

    while (!ends_word(*end)) {
        end++;
    }
    return cut(statement, statement->rest, end);
}

static int folded(char letter)
{
    return letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter == '-' ? '_' : letter;
}

bool take_keyword(struct statement *statement, const char *keyword)
{
    if (is_at_end(statement)) {
        return false;
    }

    char *at = statement->rest;

    for (; *keyword != '\0'; at++, keyword++) {
        if (folded(*at) != folded(*keyword)) {
            return false;
        }
    }
    if (!ends_word(*at)) {
        return false;
    }
    statement->rest = at;
    return true;
}

static bool is_missing(struct statement *statement, const char *what, struct error *error)
{
    if (is_at_end(statement)) {
        error_set(error, "%s is missing; write %s", what, statement->form);
        return true;
    }
    return false;
}

char *need_word(struct statement *statement, const char *what, struct error *error)
{
    if (is_missing(statement, what, error)) {
        return NULL;
    }

    char *start = statement->rest;

    if (*start != '"' && *start != '\'') {
        return take_word(statement);
    }

    char *end = strchr(start + 1, *start);

    if (end == NULL || end == start + 1) {
        error_set(error, "%s has %s", what,
                  end ? "nothing between its quotes" : "a quote that is never closed");
        return NULL;
    }
    return cut(statement, start + 1, end);
}

int need_integer(struct statement *statement, const char *what, int64_t lowest, int64_t highest,
                 int64_t *number, struct error *error)
{
    const char *word = need_word(statement, what, error);

    if (word != NULL && !text_to_integer(word, lowest, highest, number)) {
        return error_set(error,
                         "%s has to be a whole number from %" PRId64 " to %" PRId64
                         ", not \"%.80s\"; write %s",
                         what, lowest, highest, word, statement->form);
    }
    return word != NULL ? 0 : -1;
}

char *need_rest(struct statement *statement, const char *what, struct error *error)
{
    if (is_missing(statement, what, error)) {
        return NULL;
    }

    char *rest = text_trim(statement->rest);

    return cut(statement, rest, rest + strlen(rest));
}

int need_end(struct statement *statement, struct error *error)
{
    if (is_at_end(statement)) {
        return 0;
    }
    if (*statement->rest == '#') {
        return error_set(error, "a comment has to stand on a line of its own");
    }
    return error_set(error, "\"%.80s\" does not belong here; write %s", statement->rest,
                     statement->form);
}

void statement_warn(const struct statement *statement, const char *format, ...)
{
    struct error warning;
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);

    error_set(&warning, "%s", text);
    dag_blame(statement->reader->dag, statement->place, &warning);
    statement->reader->request->warn(warning.message);
}

const char *full_name(const struct statement *statement, const char *name)
{
    struct reader *reader = statement->reader;

    if (*reader->scope->prefix == '\0') {
        return name;
    }
    buffer_truncate(&reader->name, 0);
    buffer_add_text(&reader->name, reader->scope->prefix);
    buffer_add_text(&reader->name, name);
    return reader->name.data;
}

static const char *likely_name(const struct reader *reader, const char *word)
{
    struct suggestion suggestion = { .word = word };

    ARRAY_FOREACH(node, &reader->dag->nodes) {
        const char *name = text_after(node->name, reader->scope->prefix);

        if (name != NULL && text_equal_nocase(name, word)) {
            return name;
        }
        suggestion_offer(&suggestion, name ? name : "");
    }
    MAP_FOREACH(entry, &reader->scope->splices) {
        suggestion_offer(&suggestion, map_key(entry));
    }
    return suggestion.best;
}

/* Programs write their lines in the order of the nodes. Looking at and after the last two nodes
 * found spares most searches of a table that is too large for the processor's cache. */
static struct dag_node *find_node(struct reader *reader, const char *name)
{
    const struct dag *dag = reader->dag;
    uint32_t *recent = reader->recent_nodes;

    for (size_t i = 0; i < COUNT_OF(reader->recent_nodes); i++) {
        for (uint32_t at = recent[i]; at <= recent[i] + 1 && at < dag->nodes.count; at++) {
            if (text_equal(dag->nodes.items[at].name, name)) {
                recent[i] = at;
                return &dag->nodes.items[at];
            }
        }
    }

    struct dag_node *node = dag_find_node(dag, name);

    if (node != NULL) {
        recent[1] = recent[0];
        recent[0] = dag_index_of(dag, node);
    }
    return node;
}

struct dag_node *need_node(const struct statement *statement, const char *name, struct error *error)
{
    struct reader *reader = statement->reader;
    struct dag_node *node = find_node(reader, full_name(statement, name));
    const char *likely = node == NULL ? likely_name(reader, name) : NULL;

    if (node != NULL) {
        return node;
    }
    if (map_get(&reader->scope->splices, name) != NULL) {
        error_set(error,
                  "%s is a splice, and this command is for nodes; put it in the spliced file, or "
                  "use SUBDAG EXTERNAL",
                  name);
    } else if (*name == '#') {
        error_set(error, "a comment has to stand on a line of its own");
    } else if (likely != NULL) {
        error_set(error, "there is no node %.200s; did you mean %s?", name, likely);
    } else if (strchr(name, ',') != NULL) {
        error_set(error, "there is no node %.200s; separate names with blanks, not commas", name);
    } else {
        error_set(error, "there is no node %.200s; declare it with JOB", name);
    }
    return NULL;
}
