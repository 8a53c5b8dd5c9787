/* condor_ping - says who a daemon takes the caller for, and what it lets them do. */
#include <stdio.h>

#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/policy.h"
#include "lib/report/destination_options.h"

struct settings {
    unsigned levels;
    bool is_quiet;
    bool is_table;
    bool is_verbose;
    const char *config_file;
    struct destination daemon;
};

static const struct option_row options[] = {
    { "quiet", 1, .apply = option_set_flag, .field = offsetof(struct settings, is_quiet),
      .help = "give only the exit status" },
    { "table", 2, .apply = option_set_flag, .field = offsetof(struct settings, is_table),
      .help = "print a table" },
    { "verbose", 4, .apply = option_set_flag, .field = offsetof(struct settings, is_verbose),
      .help = "print a paragraph for each level" },
    { "config", 1, .value = "FILE", .apply = option_set_text,
      .field = offsetof(struct settings, config_file), .help = "read this configuration" },
    { "long", 1, .apply = option_refuse },
    { "format", 1, .apply = option_refuse },
    { "af", 0, .has_modifiers = true, .apply = option_refuse },
    { "debug", 1, .apply = option_refuse },
    { 0 },
};

static int add_level(struct option_use *use, struct error *error)
{
    struct settings *settings = use->target;

    if (text_equal_nocase(use->value, "ALL")) {
        settings->levels = ACCESS_LEVELS;
        return 0;
    }
    return policy_parse_levels(use->value, &settings->levels, error);
}

static void print_verdict(const struct settings *settings, const struct classad *answer,
                          const char *level)
{
    const char *method = classad_string(answer, "Method", "");
    const char *cipher = text_equal(method, "FS") ? "none" : "TLS";
    const bool is_granted = classad_boolean(answer, level, false);
    AUTO_BUFFER identity = { 0 };
    AUTO_BUFFER lack = { 0 };

    text_add_printable(&identity, classad_string(answer, "Identity", ""));
    if (!is_granted) {
        buffer_add_text(&lack, ": ");
        text_add_printable(&lack, classad_string(answer, level, "it has no such level"));
    }
    if (settings->is_table) {
        printf("%20s %14s %10s %9s %8s %s%s\n", level, method, cipher, cipher,
               is_granted ? "ALLOW" : "DENY", buffer_text(&identity), buffer_text(&lack));
    } else if (settings->is_verbose) {
        printf("Instruction:                 %s\n"
               "Encryption:                  %s\n"
               "Authenticated using:         %s\n"
               "Remote Mapping:              %s\n"
               "Authorized:                  %s%s\n\n",
               level, cipher, method, buffer_text(&identity), is_granted ? "TRUE" : "FALSE",
               buffer_text(&lack));
    } else {
        printf("%s command using (%s) %s as %s%s\n", level, method,
               is_granted ? "succeeded" : "failed", buffer_text(&identity), buffer_text(&lack));
    }
}

/* Gives the levels that the daemon grants, or -1. */
static int ping(const struct settings *settings, struct error *error)
{
    AUTO(config) *config =
        config_load(&(struct config_request){ .root_file = settings->config_file }, error);
    AUTO(client) *client = config ? client_open(config, &settings->daemon, error) : NULL;
    AUTO(classad) *request = message_header("ping");
    AUTO_MESSAGE reply = { 0 };
    unsigned granted = 0;

    if (client == NULL || client_call(client, request, NULL, &reply, error) < 0) {
        return -1;
    }
    if (settings->is_table && !settings->is_quiet) {
        puts("         Instruction Authentication Encryption Integrity Decision Identity");
    }
    for (unsigned rest = settings->levels ?: ACCESS_LEVELS; rest != 0; rest &= rest - 1) {
        const char *level = access_name(rest);

        granted |= classad_boolean(reply.header, level, false) ? access_named(level) : 0;
        if (!settings->is_quiet) {
            print_verdict(settings, reply.header, level);
        }
    }
    return (int)granted;
}

int main(int argc, char **argv)
{
    struct settings settings = { .daemon.service = SERVICE_SCHEDD };
    const struct option_group groups[] = { { options, &settings },
                                           { destination_options, &settings.daemon },
                                           { 0 } };
    const struct command_line line = {
        .usage = "[OPTION]... [LEVEL | ALL]...",
        .summary = "Says who a daemon takes you for, and which access levels it grants you.",
        .groups = groups,
        .operand = add_level,
    };
    struct error error;

    (void)argc;

    const int granted = options_parse(&line, argv, &error) < 0 ? -1 : ping(&settings, &error);

    if (granted < 0) {
        return settings.is_quiet ? EXIT_FAILURE : tool_fail(&error);
    }

    const bool is_success = granted != 0 && (settings.levels & ~(unsigned)granted) == 0;

    return tool_finish(is_success ? EXIT_SUCCESS : EXIT_FAILURE);
}
