/* function_string_list.c - functions of lists that are written inside a string, as "a, b, c". */
#include <ctype.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/function.h"

/* Takes a string apart at any of a set of bytes. */
struct splitter {
    const char *rest;
    bool separates[256];
};

struct piece {
    const char *text;
    size_t length;
};

struct pieces {
    struct piece *items;
    size_t count;
};

static void start(struct splitter *splitter, const char *text, const char *separators)
{
    *splitter = (struct splitter){ .rest = text, .separates['\0'] = true };
    for (; *separators != '\0'; separators++) {
        splitter->separates[(unsigned char)*separators] = true;
    }
}

/* Moves to the next separator or the end, and gives what lay between. */
static struct piece take_run(struct splitter *splitter)
{
    const char *text = splitter->rest;

    while (!splitter->separates[(unsigned char)*splitter->rest]) {
        splitter->rest++;
    }
    return (struct piece){ text, splitter->rest - text };
}

/* The next piece that is not empty, without the white space around it. */
static bool next_piece(struct splitter *splitter, struct piece *piece)
{
    while (*splitter->rest != '\0' && (splitter->separates[(unsigned char)*splitter->rest] ||
                                       isspace((unsigned char)*splitter->rest))) {
        splitter->rest++;
    }
    *piece = take_run(splitter);
    while (piece->length > 0 && isspace((unsigned char)piece->text[piece->length - 1])) {
        piece->length--;
    }
    return piece->length > 0 && evaluation_spend(1);
}

static size_t count_pieces(const char *text, const char *separators)
{
    struct splitter splitter;
    struct piece piece;
    size_t count = 0;

    for (start(&splitter, text, separators); next_piece(&splitter, &piece);) {
        count++;
    }
    return count;
}

static struct pieces pieces_of(const char *text, const char *separators)
{
    const size_t most = count_pieces(text, separators);
    struct pieces pieces = { .items = evaluation_allocate(most * sizeof(struct piece)) };
    struct splitter splitter;

    start(&splitter, text, separators);
    while (pieces.count < most && next_piece(&splitter, &pieces.items[pieces.count])) {
        pieces.count++;
    }
    return pieces;
}

struct value *function_string_list(const char *text, const char *separators, size_t *count)
{
    const struct pieces pieces = pieces_of(text, separators);
    struct value *strings = evaluation_allocate(pieces.count * sizeof(*strings));

    for (*count = 0; *count < pieces.count; ++*count) {
        strings[*count] = evaluation_string(pieces.items[*count].text, pieces.items[*count].length);
        if (strings[*count].type != VALUE_STRING) {
            break;
        }
    }
    return strings;
}

static struct value list_size(const struct call *call)
{
    return value_integer(
        (int64_t)count_pieces(call->arguments[0].string, function_string_or(call, 1, ", ")));
}

static struct value summarize(const struct call *call)
{
    size_t count = 0;
    struct value *items =
        function_string_list(call->arguments[0].string, function_string_or(call, 1, ", "), &count);

    if (count == 0 && (call->variant == SUMMARY_SUM || call->variant == SUMMARY_AVERAGE)) {
        return value_real(0);
    }
    for (size_t i = 0; i < count; i++) {
        int64_t integer = 0;

        items[i] = text_to_integer(items[i].string, INT64_MIN, INT64_MAX, &integer)
                       ? value_integer(integer)
                       : function_number_of(items[i]);
    }

    const struct value numbers = evaluation_list(items, count);

    return numbers.type == VALUE_LIST ? function_summarize(call->variant, numbers.list) : numbers;
}

static int compare_with(int (*compare)(const char *, const char *, size_t), const struct piece *a,
                        const struct piece *b)
{
    evaluation_spend(1);
    if (a->length != b->length) {
        return a->length < b->length ? -1 : 1;
    }
    return compare(a->text, b->text, a->length);
}

static int compare_exactly(const void *a, const void *b)
{
    return compare_with(strncmp, a, b);
}

static int compare_ignoring_case(const void *a, const void *b)
{
    return compare_with(strncasecmp, a, b);
}

/* The variant of these functions is whether they ignore case. */
static comparison_fn_t comparison_of(const struct call *call)
{
    return call->variant ? compare_ignoring_case : compare_exactly;
}

/* Here an undefined argument is an empty one, unless the first two both are. */
static bool has_answer_already(const struct call *call, struct value *answer)
{
    for (size_t i = 0; i < call->count; i++) {
        if (call->arguments[i].type != VALUE_STRING && call->arguments[i].type != VALUE_UNDEFINED) {
            *answer = value_error();
            return true;
        }
    }
    *answer = value_undefined();
    return call->arguments[0].type == VALUE_UNDEFINED && call->arguments[1].type == VALUE_UNDEFINED;
}

static struct value is_member(const struct call *call)
{
    const char *text = function_string_or(call, 0, "");
    const struct piece wanted = { text, strlen(text) };
    struct splitter splitter;
    struct piece piece;
    struct value answer;

    if (has_answer_already(call, &answer)) {
        return answer;
    }
    start(&splitter, function_string_or(call, 1, ""), function_string_or(call, 2, LIST_SEPARATORS));
    while (next_piece(&splitter, &piece)) {
        if (comparison_of(call)(&piece, &wanted) == 0) {
            return value_boolean(true);
        }
    }
    return value_boolean(false);
}

/* Whether a piece of the first list is in the second (`is_shared`), or else missing from it. */
static bool has_piece(const struct call *call, bool is_shared)
{
    const char *separators = function_string_or(call, 2, LIST_SEPARATORS);
    const struct pieces set = pieces_of(function_string_or(call, 1, ""), separators);
    const comparison_fn_t compare = comparison_of(call);
    struct splitter splitter;
    struct piece piece;

    qsort(set.items, set.count, sizeof(piece), compare);
    start(&splitter, function_string_or(call, 0, ""), separators);
    while (next_piece(&splitter, &piece)) {
        if ((bsearch(&piece, set.items, set.count, sizeof(piece), compare) != NULL) == is_shared) {
            return true;
        }
    }
    return false;
}

static struct value is_subset(const struct call *call)
{
    struct value answer;

    return has_answer_already(call, &answer) ? answer : value_boolean(!has_piece(call, false));
}

static struct value intersect(const struct call *call)
{
    return value_boolean(has_piece(call, true));
}

/* Separators in a row count as one, but a visible one that repeats encloses an empty string. Counts
 * the pieces, and stores them if there is anywhere to. */
static size_t split_into(const struct call *call, struct value *strings)
{
    struct splitter splitter;
    char last_visible = '\0';
    size_t count = 0;

    start(&splitter, call->arguments[0].string, function_string_or(call, 1, ", \t"));
    while (*splitter.rest != '\0' && evaluation_spend(1)) {
        const struct piece piece = take_run(&splitter);
        const char separator = *splitter.rest;

        if (piece.length > 0 || separator == last_visible) {
            if (strings != NULL) {
                strings[count] = evaluation_string(piece.text, piece.length);
            }
            count++;
        }
        if (!isspace((unsigned char)separator)) {
            last_visible = separator;
        }
        splitter.rest += separator != '\0';
    }
    return count;
}

static struct value split(const struct call *call)
{
    struct value *strings = evaluation_allocate(split_into(call, NULL) * sizeof(*strings));

    return evaluation_list(strings, split_into(call, strings));
}

const struct function string_list_functions[] = {
    { "split", "S|S", .apply = split },
    { "stringListSize", "S|S", .apply = list_size },
    { "stringListSum", "S|S", .apply = summarize, SUMMARY_SUM },
    { "stringListAvg", "S|S", .apply = summarize, SUMMARY_AVERAGE },
    { "stringListMin", "S|S", .apply = summarize, SUMMARY_LEAST },
    { "stringListMax", "S|S", .apply = summarize, SUMMARY_GREATEST },
    { "stringListMember", "..|.", .apply = is_member, false },
    { "stringListIMember", "..|.", .apply = is_member, true },
    { "stringListSubsetMatch", "..|.", .apply = is_subset, false },
    { "stringListISubsetMatch", "..|.", .apply = is_subset, true },
    { "stringListsIntersect", "ss|s", .apply = intersect, false },
    { 0 },
};
