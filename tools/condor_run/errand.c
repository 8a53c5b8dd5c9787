#include "tools/condor_run/errand.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/options.h"
#include "lib/base/text.h"

static void take_rest(struct option_use *use)
{
    struct errand *errand = use->target;

    while (*use->rest != NULL) {
        strings_add(&errand->words, *use->rest++);
    }
}

static int take_command(struct option_use *use, struct error *error)
{
    (void)error;
    take_rest(use);
    return 0;
}

static int take_operand(struct option_use *use, struct error *error)
{
    struct errand *errand = use->target;

    (void)error;
    errand->is_shell_line = *use->rest == NULL;
    if (errand->is_shell_line) {
        const char *shell = getenv("SHELL");

        strings_add(&errand->words, shell != NULL && *shell != '\0' ? shell : "/bin/sh");
        strings_add(&errand->words, "-c");
    }
    strings_add(&errand->words, use->value);
    take_rest(use);
    return 0;
}

/* The option is named as the submit command is, but for "request_". */
static int take_setting(struct option_use *use, struct error *error)
{
    const char *name = use->row->name;

    if (*use->value == '\0' || strchr(use->value, '\n') != NULL) {
        return error_set(error, "-%s has to be followed by %s", name, use->row->value);
    }
    ARRAY_PUSH(
        &((struct errand *)use->target)->lines,
        xasprintf("%s%s = %s", text_equal(name, "universe") ? "" : "request_", name, use->value));
    return 0;
}

static int take_line(struct option_use *use, struct error *error)
{
    (void)error;
    strings_add(use->target, use->value ?: "getenv = true");
    return 0;
}

static int take_file(struct option_use *use, struct error *error)
{
    struct errand *errand = use->target;

    if (strpbrk(use->value, ",\n") != NULL) {
        return error_set(error,
                         "-send cannot take a name with a comma or a newline: \"%s\"; give "
                         "it once for each file, or name a folder",
                         use->value);
    }
    errand->uses_sandbox = true;
    strings_add(&errand->sent_files, use->value);
    return 0;
}

#define SETS(name) .field = offsetof(struct errand, name)

/* clang-format off */
static const struct option_row options[] = {
    { "", .apply = take_command },
    { "cpus", 1, .value = "COUNT", .apply = take_setting, .help = "ask for so many cores" },
    { "memory", 1, .value = "SIZE", .apply = take_setting,
      .help = "ask for so much memory, such as 4GB" },
    { "disk", 1, .value = "SIZE", .apply = take_setting, .help = "ask for so much scratch space" },
    { "gpus", 2, .value = "COUNT", .apply = take_setting, .help = "ask for so many GPUs" },
    { "sandbox", 2, .apply = option_set_flag, SETS(uses_sandbox),
      .help = "run in an empty folder on any machine, and bring back new files" },
    { "send", 2, .value = "FILE", .apply = take_file, .help = "the same, with this file or folder in it" },
    { "no-stdin", 1, .apply = option_set_flag, SETS(ignores_input),
      .help = "do not read standard input" },
    { "append", 1, .value = "LINE", .apply = take_line, SETS(lines),
      .help = "add this submit command" },
    { "universe", 1, .value = "NAME", .apply = take_setting,
      .help = "run in the vanilla, local or scheduler universe" },
    { "getenv", 2, .apply = take_line, SETS(lines),
      .help = "insist on passing the environment, which is the default" },
    { 0 },
};
/* clang-format on */

int errand_read(struct errand *errand, char **argv, struct error *error)
{
    const struct command_line line = {
        .usage = "[OPTION]... -- COMMAND [ARGUMENT]...\n   or: condor_run [OPTION]... 'SHELL LINE'",
        .summary = "Runs a command on the pool as if it were run here.",
        .groups = (const struct option_group[]){ { options, errand }, { 0 } },
        .operand = take_operand,
    };

    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }
    if (errand->words.count == 0) {
        return error_set(error, "name a command, as in: condor_run -cpus 4 -- make -j4");
    }
    errand->ignores_input |= errand->is_shell_line;
    return 0;
}

void errand_release(struct errand *errand)
{
    strings_release(&errand->words);
    strings_release(&errand->sent_files);
    strings_release(&errand->lines);
}

/* 0, or why not. */
static int obstacle_to(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0) {
        return ENOENT;
    }
    return S_ISDIR(status.st_mode) ? EISDIR : access(path, X_OK) < 0 ? EACCES : 0;
}

char *errand_find_program(const struct errand *errand, struct error *error)
{
    const char *name = errand->words.items[0];
    AUTO_FREE char *here = getcwd(NULL, 0);
    AUTO_FREE char *search = xstrdup(strchr(name, '/') ? "" : getenv("PATH") ?: "/bin:/usr/bin");
    int obstacle = ENOENT;

    if (here == NULL) {
        error_set(error, "cannot find the working folder: %s", strerror(errno));
        return NULL;
    }
    for (char *rest = search; rest != NULL && *name != '\0';) {
        const char *folder = strsep(&rest, ":");
        AUTO_FREE char *relative = *folder != '\0' ? path_join(folder, name) : xstrdup(name);
        const int found = obstacle_to(relative);

        if (found == 0) {
            return path_join(here, text_after(relative, "./") ?: relative);
        }
        obstacle = obstacle == ENOENT ? found : obstacle;
    }
    error_format(error, obstacle, "%s: %s", name,
                 obstacle == ENOENT ? "command not found" : strerror(obstacle));
    return NULL;
}
