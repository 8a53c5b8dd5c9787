/* functions.c - $ENV(), $INT() and the other functions of the macro language. */
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/classad/references.h"
#include "lib/macro/internal.h"

/* One printf conversion, and the text around it. */
struct format {
    const char *text;
    const char *percent;
    const char *letter;
    size_t modifiers_length; /* flags, width and precision, from after the percent sign */
};

static bool is_name(const char *text)
{
    return *text != '\0' && text[macro_name_length(text)] == '\0';
}

/* Adds what an argument stands for: the value of the macro that it names, or else itself. */
static int add_operand(const struct macro_call *call, const char *argument, struct buffer *out)
{
    AUTO_BUFFER expanded = { 0 };

    if (expansion_add(call->expansion, argument, &expanded) < 0) {
        return -1;
    }

    AUTO_FREE char *whole = buffer_take(&expanded);
    const char *text = text_trim(whole);
    /* What a reference gave is a value already, even if a macro happens to have that name. */
    const bool may_name = is_name(text) && !text_after(skip_blanks(argument), "$");
    const int found = may_name ? expansion_add_name(call->expansion, text, out) : 0;

    if (found == 0) {
        buffer_add_text(out, text);
    }
    return found < 0 ? -1 : 0;
}

/* The same, where NAME:default may be written too. */
static int add_operand_or_default(const struct macro_call *call, const char *argument,
                                  struct buffer *out)
{
    const char *name = skip_blanks(argument);
    const size_t length = macro_name_length(name);
    AUTO_FREE char *reference = length > 0 && name[length] == ':' ? xasprintf("$(%s)", name) : NULL;

    return add_operand(call, reference ? reference : argument, out);
}

/* The expression in `text`, or NULL. The caller owns it. */
static struct expr *parse(const struct macro_call *call, const char *text)
{
    AUTO_REFERENCES references = REFERENCES_EMPTY;
    struct expr *expr = expr_parse(text, SYNTAX_OLD, call->error);

    if (expr != NULL) {
        references_add_expr(&references, expr, NULL);
    }
    if (references.is_volatile || references.is_open) {
        expansion_varies(call->expansion);
    }
    return expr;
}

static int evaluate_number(const struct macro_call *call, const char *argument,
                           struct value *number)
{
    AUTO_BUFFER text = { 0 };
    double real = 0;

    if (add_operand_or_default(call, argument, &text) < 0) {
        return -1;
    }
    *number = (struct value){ .type = VALUE_INTEGER };
    if (text_to_integer(buffer_text(&text), INT64_MIN, INT64_MAX, &number->integer)) {
        return 0;
    }

    AUTO(expr) *expr = parse(call, buffer_text(&text));

    if (expr != NULL) {
        *number = expr_evaluate(expr, NULL, NULL);
    }
    if (expr == NULL || !value_to_real(*number, &real)) {
        return error_set(call->error, "\"%.80s\" does not evaluate to a number",
                         buffer_text(&text));
    }
    return 0;
}

static int evaluate_integer(const struct macro_call *call, const char *argument, int64_t *integer)
{
    struct value number;

    if (evaluate_number(call, argument, &number) < 0) {
        return -1;
    }
    return value_to_integer(number, integer) ? 0 : error_set(call->error, "it is out of range");
}

/* The first percent sign that is not one of a pair, or the end. */
static const char *next_conversion(const char *text)
{
    while (text_after(text = strchrnul(text, '%'), "%%")) {
        text += 2;
    }
    return text;
}

/* Accepts exactly one conversion, by one of `letters`, at most 999 wide. */
static int read_format(const char *text, const char *letters, struct format *format,
                       struct error *error)
{
    const char *percent = next_conversion(text);
    const char *at = percent + (*percent == '%');

    at += strspn(at, "-+ #0");
    at += MIN(strspn(at, "0123456789"), 3);
    if (*at == '.') {
        at += 1 + MIN(strspn(at + 1, "0123456789"), 3);
    }

    const char *letter = at + strspn(at, "l");

    if (*letter == '\0' || strchr(letters, *letter) == NULL || *next_conversion(letter) != '\0') {
        return error_set(error, "the format needs one conversion of this kind, such as %%%c",
                         *letters);
    }
    *format = (struct format){ text, percent, letter, at - percent - 1 };
    return 0;
}

/* Prints the one value after `size`, which is its length modifier. */
static void add_formatted(struct buffer *out, const struct format *format, const char *size, ...)
{
    AUTO_FREE char *checked =
        xasprintf("%.*s%s%s", (int)(format->percent + 1 + format->modifiers_length - format->text),
                  format->text, size, format->letter);
    va_list value;

    va_start(value, size);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    buffer_vprintf(out, checked, value);
#pragma GCC diagnostic pop
    va_end(value);
}

/* Splits "ITEM" or "ITEM,FORMAT". The format is all that follows the comma, blanks too. */
static int split_format(const struct macro_call *call, const char *usual, struct buffer *item,
                        struct buffer *format)
{
    const char *comma = find_outside_brackets(call->body, ',');

    buffer_add(item, call->body, comma - call->body);
    return expansion_add(call->expansion, *comma ? comma + 1 : usual, format);
}

static int call_int(const struct macro_call *call)
{
    AUTO_BUFFER item = { 0 };
    AUTO_BUFFER text = { 0 };
    struct format format;
    int64_t integer = 0;

    if (split_format(call, "%d", &item, &text) < 0 ||
        read_format(buffer_text(&text), "diouxX", &format, call->error) < 0 ||
        evaluate_integer(call, buffer_text(&item), &integer) < 0) {
        return -1;
    }
    add_formatted(call->out, &format, "ll", (long long)integer);
    return 0;
}

static int call_real(const struct macro_call *call)
{
    AUTO_BUFFER item = { 0 };
    AUTO_BUFFER text = { 0 };
    struct format format;
    struct value number;
    double real = 0;

    if (split_format(call, "%.16G", &item, &text) < 0 ||
        read_format(buffer_text(&text), "fFeEgG", &format, call->error) < 0 ||
        evaluate_number(call, buffer_text(&item), &number) < 0) {
        return -1;
    }
    (void)value_to_real(number, &real);

    const size_t start = call->out->length;

    add_formatted(call->out, &format, "", real);
    /* HTCondor does this, so the names of existing files have it. */
    if (*find_outside_brackets(call->body, ',') != '\0' &&
        strchr(buffer_text(call->out) + start, '.') == NULL) {
        buffer_add_text(call->out, ".0");
    }
    return 0;
}

/* A text that is not an expression for a string stands for itself. */
static int call_string(const struct macro_call *call)
{
    AUTO_BUFFER item = { 0 };
    AUTO_BUFFER text = { 0 };
    AUTO_BUFFER operand = { 0 };
    struct format format;

    if (split_format(call, "%s", &item, &text) < 0 ||
        read_format(buffer_text(&text), "s", &format, call->error) < 0 ||
        add_operand(call, buffer_text(&item), &operand) < 0) {
        return -1;
    }

    AUTO(expr) *expr = parse(call, buffer_text(&operand));
    const struct value value = expr ? expr_evaluate(expr, NULL, NULL) : (struct value){ 0 };

    add_formatted(call->out, &format, "",
                  value.type == VALUE_STRING ? value.string : buffer_text(&operand));
    return 0;
}

/* A text that is no expression stands for itself. */
static int call_eval(const struct macro_call *call)
{
    AUTO_BUFFER operand = { 0 };

    if (add_operand_or_default(call, call->body, &operand) < 0) {
        return -1;
    }

    AUTO(expr) *expr = parse(call, buffer_text(&operand));

    if (expr == NULL) {
        buffer_add_text(call->out, buffer_text(&operand));
        return 0;
    }

    const struct value value = expr_evaluate(expr, NULL, NULL);

    if (value.type == VALUE_STRING) {
        buffer_add_text(call->out, value.string);
    } else if (value.type == VALUE_REAL && isnormal(value.real)) {
        buffer_printf(call->out, "%.15E", value.real); /* as HTCondor's does, unlike $REAL */
    } else {
        value_print(value, call->out);
    }
    return 0;
}

static int call_env(const struct macro_call *call)
{
    const char *colon = find_outside_brackets(call->body, ':');
    AUTO_FREE char *written = xstrndup(call->body, colon - call->body);
    AUTO_BUFFER name = { 0 };

    if (expansion_add(call->expansion, text_trim(written), &name) < 0) {
        return -1;
    }

    const char *value = getenv(buffer_text(&name));

    if (value == NULL && *colon == ':') {
        return expansion_add(call->expansion, colon + 1, call->out);
    }
    buffer_add_text(call->out, value ? value : "UNDEFINED");
    return 0;
}

static int call_substr(const struct macro_call *call)
{
    AUTO_STRINGS arguments = { 0 };
    AUTO_BUFFER text = { 0 };
    int64_t start = 0;
    int64_t length = INT64_MAX;

    split_arguments(call->body, &arguments);
    if (arguments.count < 2 || arguments.count > 3) {
        return error_set(call->error, "write $SUBSTR(NAME, START) or $SUBSTR(NAME, START, LENGTH)");
    }

    const char *name = arguments.items[0];
    AUTO_FREE char *reference = is_name(name) ? xasprintf("$(%s)", name) : xstrdup(name);

    if (expansion_add(call->expansion, reference, &text) < 0 ||
        evaluate_integer(call, arguments.items[1], &start) < 0 ||
        (arguments.count == 3 && evaluate_integer(call, arguments.items[2], &length) < 0)) {
        return -1;
    }

    const int64_t size = (int64_t)text.length;

    start = start < 0 ? MAX(size + start, 0) : MIN(start, size);
    length = length < 0 ? MAX(size - start + length, 0) : MIN(length, size - start);
    buffer_add(call->out, buffer_text(&text) + start, length);
    return 0;
}

/* The items between commas in `text`, or in the macro that it names. */
static int read_choices(const struct macro_call *call, const char *text, struct strings *choices)
{
    AUTO_BUFFER list = { 0 };

    if (add_operand(call, text, &list) < 0) {
        return -1;
    }
    split_arguments(buffer_text(&list), choices);
    return choices->count > 0 ? 0 : error_set(call->error, "there is nothing to choose from");
}

static int call_choice(const struct macro_call *call)
{
    const char *comma = find_outside_brackets(call->body, ',');
    AUTO_FREE char *first = xstrndup(call->body, comma - call->body);
    AUTO_STRINGS choices = { 0 };
    int64_t index = 0;

    if (evaluate_integer(call, first, &index) < 0 ||
        read_choices(call, comma + (*comma == ','), &choices) < 0) {
        return -1;
    }
    if (index < 0 || (uint64_t)index >= choices.count) {
        return error_set(call->error, "the index is %lld, but the choices are numbered 0 to %zu",
                         (long long)index, choices.count - 1);
    }
    buffer_add_text(call->out, choices.items[index]);
    return 0;
}

/* A number from 0 to `highest`. */
static int draw(const struct macro_call *call, uint64_t highest, uint64_t *number)
{
    if (getrandom(number, sizeof(*number), 0) < 0) {
        return error_set_errno(call->error, "cannot get a random number");
    }
    if (highest < UINT64_MAX) {
        *number %= highest + 1;
    }
    expansion_varies(call->expansion);
    return 0;
}

static int call_random_choice(const struct macro_call *call)
{
    AUTO_STRINGS choices = { 0 };
    uint64_t index = 0;

    if (read_choices(call, call->body, &choices) < 0) {
        return -1;
    }
    /* In a list that is given by its name, blanks may stand for the commas. */
    if (choices.count == 1 && is_name(call->body) && *choices.items[0] != '\0') {
        AUTO_FREE char *list = choices.items[--choices.count];

        text_split(list, LIST_SEPARATORS, &choices);
    }
    if (choices.count == 0) {
        return error_set(call->error, "there is nothing to choose from");
    }
    if (draw(call, choices.count - 1, &index) < 0) {
        return -1;
    }
    buffer_add_text(call->out, choices.items[index]);
    return 0;
}

static int call_random_integer(const struct macro_call *call)
{
    AUTO_STRINGS arguments = { 0 };
    int64_t lowest = 0;
    int64_t highest = 0;
    int64_t step = 1;
    uint64_t steps = 0;

    split_arguments(call->body, &arguments);
    if (arguments.count < 2 || arguments.count > 3) {
        return error_set(call->error,
                         "write $RANDOM_INTEGER(MIN, MAX) or $RANDOM_INTEGER(MIN, MAX, STEP)");
    }
    if (evaluate_integer(call, arguments.items[0], &lowest) < 0 ||
        evaluate_integer(call, arguments.items[1], &highest) < 0 ||
        (arguments.count == 3 && evaluate_integer(call, arguments.items[2], &step) < 0)) {
        return -1;
    }
    if (lowest > highest || step < 1) {
        return error_set(call->error, "MIN may not be above MAX, and STEP has to be 1 or more");
    }
    if (draw(call, ((uint64_t)highest - (uint64_t)lowest) / (uint64_t)step, &steps) < 0) {
        return -1;
    }

    const uint64_t drawn = (uint64_t)lowest + steps * (uint64_t)step;

    buffer_printf(call->out, "%lld", (long long)drawn);
    return 0;
}

static int add_path_parts(const struct macro_call *call, const char *letters, const char *argument)
{
    AUTO_BUFFER path = { 0 };

    if (add_operand(call, argument, &path) < 0) {
        return -1;
    }
    return path_parts_add(letters, buffer_text(&path), call->out, call->error);
}

static int call_f(const struct macro_call *call)
{
    return add_path_parts(call, call->name + 1, call->body);
}

static int call_dirname(const struct macro_call *call)
{
    return add_path_parts(call, "p", call->body);
}

static int call_basename(const struct macro_call *call)
{
    const char *comma = find_outside_brackets(call->body, ',');
    AUTO_FREE char *file = xstrndup(call->body, comma - call->body);
    AUTO_BUFFER suffix = { 0 };
    struct buffer *out = call->out;
    const size_t start = out->length;

    if (expansion_add(call->expansion, skip_blanks(comma + (*comma == ',')), &suffix) < 0 ||
        add_path_parts(call, "nx", file) < 0) {
        return -1;
    }
    if (suffix.length <= out->length - start &&
        text_equal_nocase(buffer_text(out) + out->length - suffix.length, buffer_text(&suffix))) {
        buffer_truncate(out, out->length - suffix.length);
    }
    return 0;
}

macro_function_fn *macro_function_find(const char *name, size_t length)
{
    static const struct {
        const char *name;
        macro_function_fn *call;
    } functions[] = {
        { "BASENAME", call_basename },
        { "CHOICE", call_choice },
        { "DIRNAME", call_dirname },
        { "ENV", call_env },
        { "EVAL", call_eval },
        { "INT", call_int },
        { "RANDOM_CHOICE", call_random_choice },
        { "RANDOM_INTEGER", call_random_integer },
        { "REAL", call_real },
        { "STRING", call_string },
        { "SUBSTR", call_substr },
    };

    if (length > 0 && *name == 'F' && strspn(name + 1, PATH_PART_LETTERS) == length - 1) {
        return call_f;
    }
    for (size_t i = 0; length > 0 && i < COUNT_OF(functions); i++) {
        if (text_after(name, functions[i].name) == name + length) {
            return functions[i].call;
        }
    }
    return NULL;
}
