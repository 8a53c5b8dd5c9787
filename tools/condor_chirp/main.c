/* condor_chirp - lets a running job use its own ad, its log, and files on its submit host. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/base/version.h"
#include "tools/condor_chirp/actions.h"

static void print_help(void)
{
    puts("Usage: condor_chirp COMMAND [ARGUMENT]...\n"
         "Lets a running job use its own ad, its log, and files on its submit host.\n");
    for (const struct action *action = actions; action->name != NULL; action++) {
        printf("  %s %s%s\n", action->name, action->options, action->usage);
    }
}

static int read_octal(const char *word, int64_t *number, struct error *error)
{
    if (*word == '\0' || strlen(word) > 4 || word[strspn(word, "01234567")] != '\0') {
        return error_set(error, "\"%s\" is not permissions in octal, such as 644", word);
    }
    *number = strtol(word, NULL, 8);
    return 0;
}

static int check_letters(const char *word, const char *letters, struct error *error)
{
    if (*word == '\0' || word[strspn(word, letters)] != '\0') {
        return error_set(error, "\"%s\" has to be made of the letters %s", word, letters);
    }
    return 0;
}

/* `kind` is a letter of an action's `operands`. */
static int read_value(char kind, const char *word, int64_t *number, struct error *error)
{
    if (word == NULL) {
        return error_set(error, "an option lacks its value");
    }
    if (kind == 'o') {
        return read_octal(word, number, error);
    }
    if (kind == 'a') {
        *number = (strchr(word, 'r') ? R_OK : 0) | (strchr(word, 'w') ? W_OK : 0) |
                  (strchr(word, 'x') ? X_OK : 0);
        return check_letters(word, "rwxf", error);
    }
    if (kind != 'w' && !text_to_integer(word, kind == 'n' ? 0 : INT64_MIN, INT64_MAX, number)) {
        return error_set(error, "\"%s\" is not a whole number%s", word,
                         kind == 'n' ? " of 0 or more" : "");
    }
    return 0;
}

/* Only its own are options, since a value may well start with a dash. */
static bool takes_option(const struct action *action, const char *word)
{
    AUTO_STRINGS shown = { 0 };
    bool is_taken = false;

    text_split(action->options, "[] ", &shown);
    ARRAY_FOREACH(name, &shown) {
        is_taken |= *word == '-' && text_equal(*name, word);
    }
    return is_taken;
}

/* Returns how many words it took. */
static int read_option(struct call *call, char **words, struct error *error)
{
    if (text_equal(*words, "-mode")) {
        call->mode = words[1];
        return check_letters(words[1] ? words[1] : "", "rwatcxb", error) < 0 ? -1 : 2;
    }
    if (text_equal(*words, "-perm")) {
        return read_value('o', words[1], &call->permissions, error) < 0 ? -1 : 2;
    }
    if (text_equal(*words, "-offset")) {
        return read_value('n', words[1], &call->offset, error) < 0 ? -1 : 2;
    }
    if (text_equal(*words, "-stride")) {
        return read_value('n', words[1], &call->stride, error) < 0 ||
                       read_value('n', words[2], &call->skip, error) < 0
                   ? -1
                   : 3;
    }
    call->is_variant = true;
    return 1;
}

static int read_arguments(struct call *call, char **words, struct error *error)
{
    const struct action *action = call->action;
    const char *kind = action->operands;
    bool may_end = false;

    for (int count = 0; *words != NULL && takes_option(action, *words); words += count) {
        count = read_option(call, words, error);
        if (count < 0) {
            return -1;
        }
    }
    for (; *kind != '\0' && (*kind == '?' || *words != NULL); kind++) {
        if (*kind == '?') {
            may_end = true;
        } else if (read_value(*kind, *words, &call->numbers[call->operand_count], error) < 0) {
            return -1;
        } else {
            call->operands[call->operand_count++] = *words++;
        }
    }
    if (*words != NULL || (*kind != '\0' && !may_end)) {
        return error_set(error, "write condor_chirp %s %s%s", action->name, action->options,
                         action->usage);
    }
    return 0;
}

static const struct action *find_action(const char *name, struct error *error)
{
    struct suggestion suggestion = { .word = name };

    for (const struct action *action = actions; action->name != NULL; action++) {
        if (text_equal(name, action->name)) {
            return action;
        }
        suggestion_offer(&suggestion, action->name);
    }
    if (suggestion.best != NULL) {
        error_set(error, "there is no command %s; did you mean %s?", name, suggestion.best);
    } else {
        error_set(error, "there is no command %s; -help lists them", name);
    }
    return NULL;
}

/* The protocol gives only a number, so the usual causes are named here. */
static const char *hint_for(const struct action *action, int number)
{
    static const char *const refusals[CHIRP_KIND_COUNT] = {
        [CHIRP_DELAYED] = "; the name has to start with Chirp (CHIRP_DELAYED_UPDATE_PREFIX)",
        [CHIRP_UPDATES] = "; the job needs want_io_proxy = true, and cannot set what it was "
                          "submitted with",
        [CHIRP_FILES] = "; the job needs want_io_proxy = true, and reaches only its initial folder "
                        "unless +LimitDirectoryAccess lists others",
    };

    if (number == EINVAL && text_after(action->name, "set_") != NULL) {
        return "; give a plain name and an expression, and a string in quotes: '\"text\"'";
    }
    return number == EACCES ? refusals[chirp_kind_of(action->name)] : "";
}

static int chirp(char **words, struct error *error)
{
    struct call call = { .action = find_action(*words, error), .permissions = 0777 };

    if (call.action == NULL || read_arguments(&call, words + 1, error) < 0) {
        return -1;
    }

    AUTO(connection) *connection = connection_open(error);
    struct error cause;

    call.connection = connection;
    if (connection != NULL && call.action->run(&call, &cause) < 0) {
        return error_set(error, "%s %s failed: %s%s", *words,
                         call.operand_count > 0 ? call.operands[0] : "here", cause.message,
                         hint_for(call.action, cause.number));
    }
    return connection != NULL ? 0 : -1;
}

int main(int argc, char **argv)
{
    const char *option = argc > 1 && argv[1][0] == '-' ? argv[1] + strspn(argv[1], "-") : "";
    struct error error;

    if (*option != '\0' && text_after("help", option) != NULL) {
        print_help();
    } else if (*option != '\0' && text_after("version", option) != NULL) {
        puts(CONDOR_VERSION);
    } else if (argc < 2) {
        error_set(&error, "name a command; -help lists them");
        return tool_fail(&error);
    } else if (chirp(argv + 1, &error) < 0) {
        return tool_fail(&error);
    }
    return tool_finish(EXIT_SUCCESS);
}
