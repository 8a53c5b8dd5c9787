#include "lib/base/words.h"

#include <stdbool.h>
#include <string.h>

#define SPECIALS WORD_BLANKS "'"

const char *words_split(const char *text, struct strings *words)
{
    const size_t count_before = words->count;
    const char *open_quote = NULL;

    while (*(text += strspn(text, WORD_BLANKS)) != '\0') {
        AUTO_BUFFER word = { 0 };

        for (; *text != '\0' && (open_quote || strchr(WORD_BLANKS, *text) == NULL); text++) {
            if (*text != '\'') {
                buffer_add_char(&word, *text);
            } else if (open_quote != NULL && text[1] == '\'') {
                buffer_add_char(&word, *text++);
            } else {
                open_quote = open_quote == NULL ? text : NULL;
            }
        }
        strings_add(words, buffer_text(&word));
    }
    while (open_quote != NULL && words->count > count_before) {
        free(words->items[--words->count]);
    }
    return open_quote;
}

void words_add(struct buffer *out, const char *word)
{
    bool is_quoting = false;

    buffer_add_text(out, out->length > 0 ? " " : "");
    buffer_add_text(out, *word == '\0' ? "''" : "");
    for (; *word != '\0'; word++) {
        if (is_quoting != (strchr(SPECIALS, *word) != NULL)) {
            is_quoting = !is_quoting;
            buffer_add_char(out, '\'');
        }
        buffer_add_text(out, *word == '\'' ? "'" : "");
        buffer_add_char(out, *word);
    }
    buffer_add_text(out, is_quoting ? "'" : "");
}
