#include "lib/submit/queue.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

#define BLANKS " \t"
#define FORMS "write queue 5, queue x in (a b), queue x,y from FILE or queue x matching *.dat"

const char *queue_statement_text(const char *line)
{
    const char *rest = text_after_nocase(line, "queue");

    return rest != NULL && (*rest == '\0' || isblank((unsigned char)*rest)) ? rest : NULL;
}

/* What follows `keyword` and any blanks, if `text` starts with it as a whole word. */
static char *after_keyword(char *text, const char *keyword)
{
    const size_t length = strlen(keyword);

    if (text_after_nocase(text, keyword) == NULL || strchr(BLANKS "([", text[length]) == NULL) {
        return NULL;
    }
    return text + length + strspn(text + length, BLANKS);
}

/* Ends `text` before its keyword, and returns what follows that; NULL if there is none. */
static char *cut_at_keyword(char *text, enum queue_source *source)
{
    static const char *const keywords[] = {
        [QUEUE_IN] = "in", [QUEUE_FROM] = "from", [QUEUE_MATCHING] = "matching"
    };

    for (char *word = text; *(word += strspn(word, BLANKS ",")) != '\0';
         word += strcspn(word, BLANKS ",")) {
        for (enum queue_source kind = QUEUE_IN; kind <= QUEUE_MATCHING; kind++) {
            char *rest = after_keyword(word, keywords[kind]);

            if (rest != NULL) {
                *word = '\0';
                *source = kind;
                return rest;
            }
        }
    }
    return NULL;
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '.';
}

/* Ends `head` before the names that close it, which become the variables. */
static int cut_variables(char *head, struct strings *variables, struct error *error)
{
    char *start = head + strlen(head);

    for (char *at = start; at > head;) {
        while (at > head && strchr(BLANKS ",", at[-1]) != NULL) {
            at--;
        }
        while (at > head && is_name_character(at[-1])) {
            at--;
        }
        if ((!isalpha((unsigned char)*at) && *at != '_') ||
            (at > head && strchr(BLANKS ",", at[-1]) == NULL)) {
            break;
        }
        start = at;
    }
    text_split(start, BLANKS ",", variables);
    *start = '\0';
    if (variables->count == 0) {
        strings_add(variables, "Item");
    }
    if (variables->count > MOST_QUEUE_VARIABLES) {
        return error_set(error, "there are more than %d variables; use fewer",
                         MOST_QUEUE_VARIABLES);
    }
    return 0;
}

static int read_count(const char *text, int64_t *count, struct error *error)
{
    if (*text == '\0') {
        *count = 1;
        return 0;
    }

    AUTO(expr) *expr = expr_parse(text, SYNTAX_OLD, error);

    if (expr == NULL && strchr(text, '#') != NULL) {
        return error_set(error, "# starts a comment only at the start of a line; put the comment "
                                "on a line of its own");
    }
    if (expr == NULL || !value_to_integer(expr_evaluate(expr, NULL, NULL), count)) {
        return error_set(error, "\"%.60s\" is not a number of jobs; " FORMS, text);
    }
    if (*count < 0 || *count > INT32_MAX) {
        return error_set(error, "%.60s jobs cannot be queued; write a number from 0 to %d", text,
                         INT32_MAX);
    }
    return 0;
}

static char *read_match_kind(char *text, enum queue_source *source)
{
    static const struct {
        const char *word;
        enum queue_source source;
    } kinds[] = {
        { "files", QUEUE_MATCHING_FILES },  { "file", QUEUE_MATCHING_FILES },
        { "dirs", QUEUE_MATCHING_FOLDERS }, { "dir", QUEUE_MATCHING_FOLDERS },
        { "any", QUEUE_MATCHING },
    };

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        char *rest = after_keyword(text, kinds[i].word);

        /* In file[0-9].dat, the word is part of a pattern. */
        if (rest != NULL && text[strlen(kinds[i].word)] != '[') {
            *source = kinds[i].source;
            return rest;
        }
    }
    return text;
}

/* Moves `*text` past a slice, if it starts with one and not with a pattern such as [0-9]*. */
static int read_slice(char **text, struct slice *slice, struct error *error)
{
    char *inside = *text + 1;

    if (**text != '[') {
        return 0;
    }

    char *end = inside + strspn(inside, "0123456789+-:" BLANKS);

    if (*end != ']' || (memchr(inside, ':', (size_t)(end - inside)) == NULL &&
                        (end[1] == '\0' || strchr(BLANKS "(", end[1]) == NULL))) {
        return 0;
    }
    *end = '\0';
    *text = end + 1;

    int64_t *const parts[] = { &slice->start, &slice->end, &slice->step };

    for (size_t i = 0; inside != NULL; i++) {
        const char *part = text_trim(strsep(&inside, ":"));

        if (i == COUNT_OF(parts) ||
            (*part != '\0' && !text_to_integer(part, -INT32_MAX, INT32_MAX, parts[i]))) {
            return error_set(error,
                             "the slice cannot be read; write [START:END] or [START:END:STEP]");
        }
    }
    return slice->step > 0 ? 0 : error_set(error, "a slice's step has to be 1 or more");
}

static int read_items(char *text, struct queue_statement *statement, struct error *error)
{
    if (*text == '\0') {
        return error_set(error, "no items follow; " FORMS);
    }
    if (*text == '(') {
        char *last = text + strlen(text) - 1;

        statement->is_enclosed = true;
        statement->is_open = *last != ')';
        if (!statement->is_open) {
            *last = '\0';
        } else if (strchr(text, ')') != NULL && strchr(text + 1, '(') == NULL) {
            return error_set(error, "\"%.40s\" follows the closing parenthesis; remove it",
                             text_trim(strchr(text, ')') + 1));
        }
        text = text_trim(text + 1);
    }
    statement->items = xstrdup(text);
    return 0;
}

int queue_statement_parse(const char *text, struct queue_statement *statement, struct error *error)
{
    AUTO_FREE char *head = xstrdup(text);
    char *rest = cut_at_keyword(head, &statement->source);

    statement->slice = (struct slice){ .start = 0, .end = INT64_MAX, .step = 1 };
    if (rest != NULL && cut_variables(head, &statement->variables, error) < 0) {
        return -1;
    }
    if (read_count(text_trim(head), &statement->count, error) < 0) {
        return -1;
    }
    if (rest == NULL) {
        return 0;
    }
    if (statement->source == QUEUE_MATCHING) {
        rest = read_match_kind(rest, &statement->source);
    }
    if (read_slice(&rest, &statement->slice, error) < 0) {
        return -1;
    }
    return read_items(text_trim(rest), statement, error);
}

bool queue_statement_looks_outside(const struct queue_statement *statement)
{
    return statement->source >= QUEUE_MATCHING ||
           (statement->source == QUEUE_FROM && !statement->is_enclosed);
}

void queue_statement_release(struct queue_statement *statement)
{
    strings_release(&statement->variables);
    free(TAKE(statement->items));
}
