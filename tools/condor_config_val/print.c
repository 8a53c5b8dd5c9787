/* print.c - the forms in which values are shown. */
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "tools/condor_config_val/request.h"

void add_definition(const char *name, const char *value, struct buffer *out)
{
    AUTO_STRINGS lines = { 0 };
    size_t longest = 0;

    if (strchr(value, '\n') == NULL) {
        buffer_printf(out, "%s = %s\n", name, value);
        return;
    }
    /* The tag is made longer than any "@end..." in the value. */
    for (const char *at = value; (at = strstr(at, "@end")) != NULL; at++) {
        const size_t length = 1 + strspn(at + strlen("@end"), "0");

        longest = length > longest ? length : longest;
    }
    text_split(value, "\n", &lines);
    buffer_printf(out, "%s @=end%.*d\n", name, (int)longest, 0);
    ARRAY_FOREACH(line, &lines) {
        buffer_printf(out, "   %s\n", *line);
    }
    buffer_printf(out, "@end%.*d\n", (int)longest, 0);
}

void print_definition(const char *name, const char *value)
{
    AUTO_BUFFER text = { 0 };

    add_definition(name, value, &text);
    fputs(buffer_text(&text), stdout);
}

int report_undefined(const char *name)
{
    AUTO_BUFFER printable = { 0 };

    text_add_printable(&printable, name);
    (void)fflush(stdout);
    fprintf(stderr, "Not defined: %s\n", buffer_text(&printable));
    return EXIT_FAILURE;
}

void add_evaluated(const char *text, const struct classad *ad, struct buffer *out)
{
    struct error plain_text;
    AUTO(expr) *expr = expr_parse(text, SYNTAX_OLD, &plain_text);

    if (expr == NULL) {
        buffer_add_text(out, text);
        return;
    }

    const struct value value = expr_evaluate(expr, ad, NULL);

    /* With no ad, such a result only means that the text is a word or needs one. */
    if (ad == NULL && (value.type == VALUE_UNDEFINED || value.type == VALUE_ERROR)) {
        buffer_add_text(out, text);
    } else {
        value_print(value, out);
    }
}
