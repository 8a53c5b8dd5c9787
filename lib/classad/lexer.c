#include "lib/classad/lexer.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"

#define NO_BREAK_SPACE "\xc2\xa0" /* comes with text that is copied from a web page */

enum {
    LONGEST_EXCERPT = 40
};

static const struct reserved_word {
    char text[10];
    enum op op;
    struct value literal;
} reserved_words[] = {
    { "true", OP_NONE, { .type = VALUE_BOOLEAN, .boolean = true } },
    { "false", OP_NONE, { .type = VALUE_BOOLEAN, .boolean = false } },
    { "undefined", OP_NONE, { .type = VALUE_UNDEFINED } },
    { "error", OP_NONE, { .type = VALUE_ERROR } },
    { "is", OP_IS, { 0 } },
    { "isnt", OP_ISNT, { 0 } },
};

static const struct reserved_word *find_reserved(const char *text, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(reserved_words); i++) {
        const struct reserved_word *word = &reserved_words[i];

        if (length < sizeof(word->text) && word->text[length] == '\0' &&
            strncasecmp(word->text, text, length) == 0) {
            return word;
        }
    }
    return NULL;
}

static size_t word_length(const char *text, const char *end)
{
    const char *cursor = text;

    while (cursor < end && (isalnum((unsigned char)*cursor) || *cursor == '_')) {
        cursor++;
    }
    return cursor - text;
}

bool lexer_is_plain_name(const char *text, size_t length)
{
    return length > 0 && !isdigit((unsigned char)*text) &&
           word_length(text, text + length) == length && find_reserved(text, length) == NULL;
}

int lexer_fail(const struct lexer *lexer, const char *problem)
{
    const size_t left = lexer->end - lexer->start;

    if (left == 0) {
        return error_set(lexer->error, "%s at the end", problem);
    }

    AUTO_FREE char *excerpt = xstrndup(lexer->start, MIN(left, (size_t)LONGEST_EXCERPT));
    AUTO_BUFFER shown = { 0 };

    excerpt[strcspn(excerpt, "\r\n")] = '\0';
    text_add_printable(&shown, excerpt);
    return error_set(lexer->error, "%s at `%s%s`", problem, buffer_text(&shown),
                     strlen(excerpt) == LONGEST_EXCERPT ? "..." : "");
}

/* The byte that many ahead, or 0 past the end. */
static unsigned char peek(const struct lexer *lexer, size_t ahead)
{
    return ahead < (size_t)(lexer->end - lexer->cursor) ? lexer->cursor[ahead] : 0;
}

static bool looking_at(const struct lexer *lexer, const char *text)
{
    size_t matched = 0;

    while (text[matched] != '\0' && peek(lexer, matched) == (unsigned char)text[matched]) {
        matched++;
    }
    return text[matched] == '\0';
}

static size_t spaces_at(const struct lexer *lexer, size_t ahead)
{
    size_t count = 0;

    while (isspace(peek(lexer, ahead + count))) {
        count++;
    }
    return count;
}

static int skip_blanks(struct lexer *lexer)
{
    for (;;) {
        lexer->cursor += spaces_at(lexer, 0);
        lexer->start = lexer->cursor;

        const size_t left = lexer->end - lexer->cursor;

        if (looking_at(lexer, NO_BREAK_SPACE)) {
            lexer->cursor += strlen(NO_BREAK_SPACE);
        } else if (looking_at(lexer, "//")) {
            const char *newline = memchr(lexer->cursor, '\n', left);

            lexer->cursor = newline != NULL ? newline : lexer->end;
        } else if (looking_at(lexer, "/*")) {
            const char *close = memmem(lexer->cursor + 2, left - 2, "*/", 2);

            if (close == NULL) {
                return lexer_fail(lexer, "the comment is not closed");
            }
            lexer->cursor = close + 2;
        } else {
            return 0;
        }
    }
}

static bool skip_digits(struct lexer *lexer)
{
    const char *start = lexer->cursor;

    while (isdigit(peek(lexer, 0))) {
        lexer->cursor++;
    }
    return lexer->cursor > start;
}

static int read_integer(struct lexer *lexer, const char *digits)
{
    const int sign = digits == lexer->start ? 1 : -1;
    int64_t integer = 0;

    if (*digits == '0' && lexer->cursor - digits > 1) {
        return lexer_fail(lexer, "a number cannot start with 0 (a string needs double quotes)");
    }
    for (; digits < lexer->cursor; digits++) {
        if (__builtin_mul_overflow(integer, 10, &integer) ||
            __builtin_add_overflow(integer, sign * (*digits - '0'), &integer)) {
            return lexer_fail(lexer, "the integer does not fit in 64 bits");
        }
    }
    lexer->literal = value_integer(integer);
    return 0;
}

static int read_number(struct lexer *lexer)
{
    const char *digits = lexer->cursor += peek(lexer, 0) == '-';
    bool is_complete = skip_digits(lexer);
    const char *whole_end = lexer->cursor;

    if (peek(lexer, 0) == '.') {
        lexer->cursor++;
        is_complete = skip_digits(lexer);
    }
    if (is_complete && tolower(peek(lexer, 0)) == 'e') {
        lexer->cursor += peek(lexer, 1) == '+' || peek(lexer, 1) == '-' ? 2 : 1;
        is_complete = skip_digits(lexer);
    }
    if (!is_complete) {
        return lexer_fail(lexer, "the number lacks digits");
    }
    lexer->token = TOKEN_LITERAL;
    if (lexer->cursor == whole_end) {
        return read_integer(lexer, digits);
    }
    buffer_add(&lexer->word, lexer->start, lexer->cursor - lexer->start);
    lexer->literal = value_real(strtod(buffer_text(&lexer->word), NULL));
    return 0;
}

/* Reads what follows a backslash in the new syntax. */
static char read_escape(struct lexer *lexer)
{
    static const char letters[] = "abfnrtv";
    const unsigned char first = peek(lexer, 0);
    unsigned code = 0;

    if (first < '0' || first > '7') {
        const char *letter = memchr(letters, first, sizeof(letters) - 1);

        lexer->cursor += first != 0;
        return (char)(letter != NULL ? "\a\b\f\n\r\t\v"[letter - letters] : first);
    }
    for (int left = first <= '3' ? 3 : 2; left > 0 && (peek(lexer, 0) & ~7) == '0'; left--) {
        code = 8 * code + (*lexer->cursor++ - '0');
    }
    return (char)code;
}

/* In the old syntax a backslash escapes only a quote, and not the last one: "C:\tmp\" is a path. */
static char read_old_escape(struct lexer *lexer)
{
    if (peek(lexer, 0) != '"' || lexer->cursor + 1 + spaces_at(lexer, 1) == lexer->end) {
        return '\\';
    }
    return *lexer->cursor++;
}

static int read_quoted(struct lexer *lexer)
{
    const char quote = *lexer->cursor++;
    const bool is_old = lexer->syntax == SYNTAX_OLD && quote == '"';

    for (;;) {
        const char *run = lexer->cursor;

        while (peek(lexer, 0) != 0 && *lexer->cursor != quote && *lexer->cursor != '\\') {
            lexer->cursor++;
        }
        buffer_add(&lexer->word, run, lexer->cursor - run);
        if (peek(lexer, 0) == 0) {
            return lexer_fail(lexer, "the closing quote is missing");
        }
        if (*lexer->cursor++ == quote) {
            return 0;
        }

        const char escaped = (char)(is_old ? read_old_escape(lexer) : read_escape(lexer));

        if (escaped == '\0') {
            return lexer_fail(lexer, "the string is cut short or holds a NUL");
        }
        buffer_add_char(&lexer->word, escaped);
    }
}

/* In the new syntax, strings in a row are one. */
static int read_string(struct lexer *lexer)
{
    do {
        if (read_quoted(lexer) < 0) {
            return -1;
        }
        lexer->cursor += spaces_at(lexer, 0);
    } while (lexer->syntax == SYNTAX_NEW && peek(lexer, 0) == '"');
    lexer->token = TOKEN_LITERAL;
    lexer->literal = value_string(buffer_text(&lexer->word));
    return 0;
}

static int read_word(struct lexer *lexer)
{
    const size_t length = word_length(lexer->cursor, lexer->end);
    const struct reserved_word *reserved = find_reserved(lexer->cursor, length);

    if (reserved != NULL) {
        lexer->token = reserved->op != OP_NONE ? TOKEN_OPERATOR : TOKEN_LITERAL;
        lexer->op = reserved->op;
        lexer->literal = reserved->literal;
    } else {
        lexer->token = TOKEN_NAME;
        buffer_add(&lexer->word, lexer->cursor, length);
    }
    lexer->cursor += length;
    return 0;
}

static int read_symbol(struct lexer *lexer)
{
    static const char punctuation[] = "()[]{},;.?:=";
    const unsigned char first = peek(lexer, 0);
    size_t length = 0;

    for (enum op op = OP_NONE + 1; op < OP_COUNT; op++) {
        const char *symbol = operators[op].symbol;

        if ((unsigned char)*symbol == first && looking_at(lexer, symbol) &&
            strlen(symbol) > length) {
            lexer->op = op;
            length = strlen(symbol);
        }
    }
    if (first == '?' && peek(lexer, 1 + spaces_at(lexer, 1)) == ':') {
        lexer->op = OP_OTHERWISE;
        length = 2 + spaces_at(lexer, 1);
    }
    if (length > 0) {
        lexer->token = TOKEN_OPERATOR;
        lexer->cursor += length;
        return 0;
    }
    if (memchr(punctuation, first, sizeof(punctuation) - 1) != NULL) {
        lexer->token = first;
        lexer->cursor++;
        return 0;
    }
    if (looking_at(lexer, "“") || looking_at(lexer, "”")) {
        return lexer_fail(lexer, "a string needs straight double quotes, not curly ones,");
    }
    return lexer_fail(lexer, "unexpected character");
}

static bool starts_number(const struct lexer *lexer)
{
    const bool follows_operand = lexer->token == TOKEN_LITERAL || lexer->token == TOKEN_NAME ||
                                 lexer->token == ')' || lexer->token == ']' || lexer->token == '}';
    size_t ahead = !follows_operand && peek(lexer, 0) == '-';

    ahead += peek(lexer, ahead) == '.';
    return isdigit(peek(lexer, ahead));
}

int lexer_next(struct lexer *lexer)
{
    if (skip_blanks(lexer) < 0) {
        return -1;
    }
    lexer->op = OP_NONE;
    if (lexer->cursor == lexer->end) {
        lexer->token = TOKEN_END;
        return 0;
    }
    buffer_truncate(&lexer->word, 0);

    const unsigned char first = peek(lexer, 0);

    if (first == '"') {
        return read_string(lexer);
    }
    if (first == '\'') {
        lexer->token = TOKEN_NAME;
        return read_quoted(lexer);
    }
    if (isalpha(first) || first == '_') {
        return read_word(lexer);
    }
    return starts_number(lexer) ? read_number(lexer) : read_symbol(lexer);
}
