/* condor_config_val - shows and checks the configuration. */
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/config/map_files.h"
#include "lib/config/templates.h"
#include "lib/wire/service.h"
#include "tools/condor_config_val/request.h"

static struct request *request_of(const struct option_use *use)
{
    return (struct request *)((char *)use->target - use->row->field);
}

static int take_operand(struct option_use *use, struct error *error)
{
    (void)error;
    strings_add(&((struct request *)use->target)->operands, use->value);
    return 0;
}

static int take_summary(struct option_use *use, struct error *error)
{
    if (!text_after("detected", use->modifiers)) {
        return error_set(error, "write -summary or -summary:detected");
    }
    request_of(use)->shows_detected = *use->modifiers != '\0';
    return option_set_flag(use, error);
}

static int take_output_file(struct option_use *use, struct error *error)
{
    if (!text_after("upgrade", use->modifiers)) {
        return error_set(error, "write -writeconfig FILE or -writeconfig:upgrade FILE");
    }
    return option_set_text(use, error);
}

static int take_place(struct option_use *use, struct error *error)
{
    request_of(use)->asks_daemon = true;
    return option_set_text(use, error);
}

/* The option's name is the daemon's. */
static int take_daemon(struct option_use *use, struct error *error)
{
    struct request *request = request_of(use);

    (void)error;
    request->asks_daemon = true;
    request->service = service_named(use->row->name);
    return 0;
}

static int take_edit(struct option_use *use, struct error *error)
{
    struct request *request = request_of(use);

    if (request->edit != NULL && !text_equal(request->edit, use->row->name)) {
        return error_set(error, "give only one of -%s and -%s", request->edit, use->row->name);
    }
    request->edit = use->row->name;
    request->asks_daemon = true;
    return 0;
}

static int take_nothing(struct option_use *use, struct error *error)
{
    (void)use, (void)error;
    return 0;
}

#define AT(member) offsetof(struct request, member)
#define FLAG(name_, shortest_, member, help_)                                                      \
    {                                                                                              \
        .name = (name_), .shortest = (shortest_), .apply = option_set_flag, .field = AT(member),   \
        .help = (help_)                                                                            \
    }
#define VALUE(name_, shortest_, value_, apply_, member, help_)                                     \
    {                                                                                              \
        .name = (name_), .shortest = (shortest_), .value = (value_), .apply = (apply_),            \
        .field = AT(member), .help = (help_)                                                       \
    }
#define DAEMON(name_, shortest_)                                                                   \
    {                                                                                              \
        .name = (name_), .shortest = (shortest_), .apply = take_daemon,                            \
        .help = "ask the running " name_                                                           \
    }
#define LACKING(name_)                                                                             \
    {                                                                                              \
        .name = (name_), .has_modifiers = true, .apply = option_refuse                             \
    }

static const struct option_row option_rows[] = {
    FLAG("check", 2, wants_check, "report mistakes, and knobs that Kuntur does not act on"),
    { .name = "summary",
      .shortest = 3,
      .has_modifiers = true,
      .apply = take_summary,
      .field = AT(wants_summary),
      .help = "show all that differs from the defaults, file by file" },
    FLAG("dump", 2, wants_dump, "show every name that matches the patterns given"),
    FLAG("config", 3, wants_files, "list the files that are read"),
    FLAG("macro", 3, wants_texts_expanded, "expand the operands as texts"),
    { .name = "writeconfig",
      .shortest = 2,
      .value = "FILE",
      .has_modifiers = true,
      .apply = take_output_file,
      .field = AT(output_file),
      .help = "write the summary to a file" },
    FLAG("verbose", 1, is_verbose, "show too where each value was set, and how"),
    FLAG("raw", 2, shows_raw, "show values as they were written"),
    FLAG("expanded", 2, shows_expanded, "with -dump, show values expanded"),
    FLAG("evaluate", 2, shows_evaluated, "show what values evaluate to"),
    FLAG("default", 3, shows_default, "show the defaults instead"),
    VALUE("subsystem", 3, "DAEMON", option_set_text, loading.subsystem, "read as that daemon does"),
    VALUE("local-name", 3, "NAME", option_set_text, loading.local_name,
          "read with that local name"),
    VALUE("root-config", 4, "FILE", option_set_text, loading.root_file, "start from that file"),
    DAEMON("master", 1),
    DAEMON("collector", 3),
    DAEMON("negotiator", 3),
    DAEMON("schedd", 2),
    DAEMON("startd", 2),
    VALUE("name", 1, "NAME", take_place, daemon_name, "ask the daemon of that name"),
    VALUE("pool", 1, "HOST[:PORT]", take_place, pool, "look for it in that pool"),
    VALUE("address", 1, "ADDRESS", take_place, address, "ask the daemon at that address"),
    { .name = "mixedcase",
      .shortest = 3,
      .apply = take_nothing }, /* names always keep their case */
    { "set", 0, .apply = take_edit, .help = "give a daemon \"NAME = value\", to keep" },
    { "rset", 0, .apply = take_edit, .help = "the same, until it restarts" },
    { "unset", 0, .apply = take_edit, .help = "take back a -set of NAME" },
    { "runset", 0, .apply = take_edit, .help = "take back an -rset" },
    LACKING("used"),
    LACKING("unused"),
    LACKING("trace"),
    LACKING("debug"),
    { 0 },
};

static void print_finding(enum config_severity severity, const char *message, void *context)
{
    AUTO_BUFFER line = { 0 };

    (*(size_t *)context)++;
    text_add_printable(&line, message);
    printf("%s: %s\n", severity == CONFIG_ERROR ? "ERROR" : "WARNING", buffer_text(&line));
}

static int show_check(struct config *config)
{
    size_t findings = 0;
    size_t errors = config_check(config, print_finding, &findings);
    struct error error;

    for (enum service service = 0; service < SERVICE_COUNT; service++) {
        AUTO(user_maps) *maps = map_files_read(config, service_names[service].subsystem, &error);

        if (maps == NULL) {
            print_finding(CONFIG_ERROR, error.message, &findings);
            errors++;
        }
    }
    if (findings == 0) {
        puts("Nothing is wrong with the configuration.");
    }
    return errors > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int show_files(const struct config *config)
{
    const struct strings *files = config_files(config);

    /* Only paths go to standard output, for scripts such as `grep X $(condor_config_val -config)`.
     */
    fputs(files->count > 0 ? "Configuration source:\n" : "No configuration file is read.\n",
          stderr);
    for (size_t i = 0; i < files->count; i++) {
        if (i == 1) {
            fflush(stdout);
            fputs("Local configuration sources:\n", stderr);
        }
        printf("\t%s\n", files->items[i]);
    }
    return EXIT_SUCCESS;
}

/* `use CATEGORY` lists templates, and `use CATEGORY:NAME` shows one. */
static int show_template(const struct strings *operands, struct error *error)
{
    AUTO_STRINGS words = { 0 };
    AUTO_STRINGS lines = { 0 };

    for (size_t i = 1; i < operands->count; i++) {
        text_split(operands->items[i], ": ", &words);
    }
    if (words.count == 0 || words.count > 2) {
        return error_set(error, "write `use CATEGORY` or `use CATEGORY:NAME`; "
                                "the categories are ROLE, FEATURE, POLICY and SECURITY");
    }

    const char *name = words.count == 2 ? words.items[1] : NULL;
    const struct config_template *found = config_template_find(words.items[0], name, error);

    if (found == NULL) {
        return -1;
    }
    if (name != NULL) {
        printf("use %s:%s is\n", found->category, found->name);
        text_split(found->text, "\n", &lines);
        ARRAY_FOREACH(line, &lines) {
            printf("\t%s\n", *line);
        }
        return EXIT_SUCCESS;
    }
    printf("use %s accepts\n", found->category);
    for (size_t i = 0; i < config_template_count; i++) {
        if (text_equal(config_templates[i].category, found->category)) {
            printf("  %s\n", config_templates[i].name);
        }
    }
    return EXIT_SUCCESS;
}

/* Refuses options that cannot go together, rather than pass over some of them. */
static int check_request(const struct request *request, struct error *error)
{
    const int without_operands =
        request->wants_check + request->wants_summary + (request->output_file != NULL);
    const int modes = without_operands + request->wants_dump + request->wants_texts_expanded;

    if (modes + request->wants_files > 1) {
        return error_set(
            error, "give only one of -check, -config, -dump, -macro, -summary and -writeconfig");
    }
    if (request->asks_daemon &&
        (modes > 0 || request->wants_files || request->shows_raw || request->shows_default)) {
        return error_set(error, "a running daemon can be asked only for values by name, with "
                                "-verbose or -evaluate; -subsystem reads the files as it does");
    }
    if (without_operands > 0 && request->operands.count > 0) {
        return error_set(error, "-check, -summary and -writeconfig take no names; "
                                "-root-config FILE reads another file");
    }
    if (modes == 0 && !request->wants_files && request->operands.count == 0) {
        return error_set(error, "name a knob to show; -help lists the options");
    }
    return 0;
}

static int answer(struct request *request, struct error *error)
{
    if (request->edit != NULL) {
        return edit_daemon(request, error);
    }
    if (request->operands.count > 0 && text_equal_nocase(request->operands.items[0], "use")) {
        return show_template(&request->operands, error);
    }
    /* A check finds what would stop the daemons, so it trusts the files no further than they do. */
    request->loading.is_quiet = request->loading.is_privileged = request->wants_check;

    AUTO(config) *config = config_load(&request->loading, error);

    if (config == NULL) {
        return -1;
    }
    if (request->asks_daemon) {
        return show_daemon_values(request, config, error);
    }
    if (request->wants_check) {
        return show_check(config);
    }
    if (request->wants_summary) {
        return show_summary(request, config, error);
    }
    if (request->output_file != NULL) {
        return write_summary(request, config, error);
    }
    if (request->wants_dump) {
        return show_dump(request, config, error);
    }
    if (request->wants_files) {
        (void)show_files(config);
    }
    return (request->wants_texts_expanded ? show_texts : show_values)(request, config, error);
}

int main(int argc, char **argv)
{
    struct request request = { .service = SERVICE_MASTER };
    const struct option_group groups[] = { { option_rows, &request }, { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]... [NAME]...\n   or: condor_config_val use CATEGORY[:TEMPLATE]",
        .summary =
            "Shows the values of knobs, in the files or in a running daemon, or checks them.",
        .groups = groups,
        .operand = take_operand,
    };
    struct error error;
    int status = -1;

    (void)argc;
    if (options_parse(&line, argv, &error) == 0 && check_request(&request, &error) == 0) {
        status = answer(&request, &error);
    }
    strings_release(&request.operands);
    return tool_finish(status < 0 ? tool_fail(&error) : status);
}
