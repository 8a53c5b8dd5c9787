#include "tools/condor_watch_q/wishes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/classad/parser.h"
#include "lib/classad/printer.h"
#include "lib/job/standing.h"

enum {
    DAY_S = 24 * 60 * 60,
    WEEK_S = 7 * DAY_S,
};

#define BIT(name) (1U << STANDING_##name)

struct word {
    const char *text; /* NULL ends a table */
    int value;
};

static const struct word quantifiers[] = {
    { "all", ALL_JOBS }, { "any", ANY_JOB }, { "none", NO_JOB }, { 0 }
};

static const struct word job_states[] = {
    { "active", (1 << STANDING_COUNT) - BIT(HELD) },
    { "done", BIT(SUCCEEDED) | BIT(FAILED) },
    { "idle", BIT(IDLE) },
    { "held", BIT(HELD) },
    { "running", BIT(RUNNING) | BIT(TRANSFERRING) },
    { "failed", BIT(FAILED) },
    { "removed", BIT(REMOVED) },
    { 0 },
};

static const struct word *look_up(const struct word *words, const char *text, struct error *error)
{
    AUTO_BUFFER choices = { 0 };

    for (const struct word *word = words; word->text != NULL; word++) {
        if (text_equal_nocase(word->text, text)) {
            return word;
        }
        buffer_printf(&choices, "%s%s",
                      word == words  ? ""
                      : word[1].text ? ", "
                                     : " or ",
                      word->text);
    }
    error_set(error, "\"%s\" is not one of %s", text, choices.data);
    return NULL;
}

/* The values of such an option run up to the next option. */
static const char *next_value(struct option_use *use)
{
    return *use->rest != NULL && **use->rest != '-' ? *use->rest++ : NULL;
}

static int take_names(struct option_use *use, struct error *error)
{
    (void)error;
    for (const char *name = use->value; name != NULL; name = next_value(use)) {
        strings_add(use->target, name);
    }
    return 0;
}

static int take_clusters(struct option_use *use, struct error *error)
{
    struct wishes *wishes = use->target;

    for (const char *text = use->value; text != NULL; text = next_value(use)) {
        struct job_id id;

        if (!job_id_parse(text, &id) || id.proc != WHOLE_CLUSTER || id.cluster == 0) {
            return error_set(error, "\"%s\" is not a whole cluster, such as 12", text);
        }
        ARRAY_PUSH(&wishes->clusters, id.cluster);
    }
    return 0;
}

static int take_condition(struct option_use *use, struct error *error)
{
    struct wishes *wishes = use->target;
    AUTO_STRINGS parts = { 0 };
    int64_t status = 0;

    text_split(use->value, ", ", &parts);
    if (parts.count < 2 || parts.count > 3 ||
        (parts.count == 3 && !text_to_integer(parts.items[2], 0, 255, &status))) {
        return error_set(error,
                         "-exit needs a condition such as all,done, and may have a status from 0 "
                         "to 255, as in any,held,1; not \"%s\"",
                         use->value);
    }

    const struct word *quantifier = look_up(quantifiers, parts.items[0], error);
    const struct word *state = quantifier ? look_up(job_states, parts.items[1], error) : NULL;

    if (state == NULL) {
        return error_prefix(error, "-exit %s", use->value);
    }

    struct exit_condition condition = { quantifier->value, state->value, (int)status, "" };

    snprintf(condition.name, sizeof condition.name, "%s %s", quantifier->text, state->text);
    ARRAY_PUSH(&wishes->conditions, condition);
    return 0;
}

static int take_interval(struct option_use *use, struct error *error)
{
    double seconds = 0;

    if (!text_to_real(use->value, &seconds) || !(seconds >= 0.01 && seconds <= DAY_S)) {
        return error_set(error, "-interval needs seconds, from 0.01 to %d, not \"%s\"", DAY_S,
                         use->value);
    }
    *(int64_t *)use->target = (int64_t)(seconds * 1000);
    return 0;
}

static int take_grouping(struct option_use *use, struct error *error)
{
    static const struct word groupings[] = {
        { "batch", BY_BATCH }, { "log", BY_LOG }, { "cluster", BY_CLUSTER }, { 0 }
    };
    const struct word *word = look_up(groupings, use->value, error);

    if (word == NULL) {
        return error_prefix(error, "-groupby");
    }
    *(enum grouping *)use->target = word->value;
    return 0;
}

static int take_summary_type(struct option_use *use, struct error *error)
{
    static const struct word types[] = { { "totals", false }, { "percentages", true }, { 0 } };
    const struct word *word = look_up(types, use->value, error);

    if (word == NULL) {
        return error_prefix(error, "-summary-type");
    }
    *(bool *)use->target = word->value;
    return 0;
}

static int take_decay(struct option_use *use, struct error *error)
{
    static const struct word units[] = {
        { "s", 1 },      { "m", 60 },         { "h", 60 * 60 },     { "d", DAY_S },
        { "w", WEEK_S }, { "M", 31 * DAY_S }, { "y", 365 * DAY_S }, { "", WEEK_S },
    };
    const size_t digit_count = strspn(use->value, "0123456789");
    AUTO_FREE char *digits = xstrndup(use->value, digit_count);
    int64_t count = 0;

    for (const struct word *unit = units; unit < units + COUNT_OF(units); unit++) {
        if (text_equal(use->value + digit_count, unit->text) &&
            text_to_integer(digits, 0, INT32_MAX, &count)) {
            *(int64_t *)use->target = count * unit->value;
            return 0;
        }
    }
    return error_set(error,
                     "-exited-row-decay needs a whole number and one of the units s, m, h, d, w, "
                     "M and y, as in 10m; not \"%s\"",
                     use->value);
}

static int set_switch(struct option_use *use, struct error *error)
{
    (void)error;
    *(bool *)use->target = text_after(use->row->name, "no-") == NULL;
    return 0;
}

static int set_choice(struct option_use *use, struct error *error)
{
    (void)error;
    *(enum choice *)use->target = text_after(use->row->name, "no-") ? CHOSEN_OFF : CHOSEN_ON;
    return 0;
}

#define SETS(name) .field = offsetof(struct wishes, name)

/* clang-format off */
/* -NAME and -no-NAME. Help shows the one that is not the default. */
#define ON(name, how, what, text) \
    { name, .apply = (how), SETS(what), .help = (text) }, { "no-" name, .apply = (how), SETS(what) }
#define OFF(name, how, what, text) \
    { "no-" name, .apply = (how), SETS(what), .help = (text) }, { name, .apply = (how), SETS(what) }

static const struct option_row options[] = {
    { "users", 1, .value = "USER...", .apply = take_names, SETS(users),
      .help = "follow the jobs of these users, and not your own" },
    { "clusters", 2, .value = "CLUSTER...", .apply = take_clusters,
      .help = "follow these clusters or DAGs, even if they have finished" },
    { "batches", 1, .value = "NAME...", .apply = take_names, SETS(batches),
      .help = "follow the jobs with these batch names" },
    { "files", 1, .value = "LOG...", .apply = take_names, SETS(files),
      .help = "follow the jobs in these job logs" },
    { "larger-than", 1, .value = "CLUSTER", .apply = option_set_count, SETS(lowest_cluster),
      .help = "leave out the clusters before this" },
    { "schedd", 2, "name", .value = "NAME", .apply = option_set_text, SETS(schedd.name),
      .help = "ask the schedd of this name" },
    { "collector", 4, "pool", .value = "HOST[:PORT]", .apply = option_set_text, SETS(schedd.pool),
      .help = "look that name up at this central manager" },
    { "wait", 1, .apply = option_set_flag, SETS(waits),
      .help = "exit when all the jobs have ended, with their status" },
    { "exit", .value = "WHICH,STATE[,STATUS]", .apply = take_condition,
      .help = "exit when all, any or none are active, done, idle, held,\n"
              "running, failed or removed" },
    OFF("exit-on-key-press", set_choice, exits_on_key, "go on when a key is pressed"),
    { "interval", 1, .value = "SECONDS", .apply = take_interval, SETS(interval_ms),
      .help = "draw this often, and not twice a second" },
    { "groupby", 1, .value = "WHAT", .apply = take_grouping, SETS(grouping),
      .help = "have a row for each batch, log or cluster" },
    OFF("display-exited", set_switch, shows_exited, "drop a row some time after its jobs have ended"),
    { "exited-row-decay", 5, .value = "TIME", .apply = take_decay, SETS(decay_s),
      .help = "that time, such as 30s or 2h; by default a week" },
    ON("decay-start-at-read", set_switch, decays_from_reading, "count it from when the end is first seen"),
    OFF("table", set_switch, shows_table, "leave out the rows"),
    OFF("row-progress", set_switch, shows_row_bars, "leave out their bars"),
    OFF("progress", set_switch, shows_bar, "leave out the bar of all the jobs"),
    OFF("summary", set_switch, shows_summary, "leave out the line of totals"),
    { "summary-type", 8, .value = "TYPE", .apply = take_summary_type, SETS(shows_percentages),
      .help = "show totals or percentages there" },
    OFF("updated-at", set_switch, shows_time, "leave out the time"),
    ON("abbreviate", set_switch, abbreviates, "shorten the folders in logs' paths"),
    OFF("color", set_choice, colours, "use no colour on a terminal"),
    OFF("refresh", set_choice, refreshes, "print each change below the last"),
    { "debug", 3, .apply = option_refuse },
    { 0 },
};
/* clang-format on */

int wishes_read(struct wishes *wishes, char **argv, struct error *error)
{
    const struct command_line line = {
        .usage = "[OPTION]... [CLUSTER]...",
        .summary = "Shows the progress of jobs as it happens.",
        .groups = (const struct option_group[]){ { options, wishes }, { 0 } },
        .operand = take_clusters,
    };

    *wishes = (struct wishes){
        .schedd.service = SERVICE_SCHEDD,
        .interval_ms = 500,
        .shows_exited = true,
        .decay_s = WEEK_S,
        .shows_table = true,
        .shows_bar = true,
        .shows_row_bars = true,
        .shows_summary = true,
        .shows_time = true,
    };
    if (options_parse(&line, argv, error) < 0) {
        return -1;
    }
    if (wishes->clusters.count > 0 && wishes->lowest_cluster > 0) {
        return error_set(error, "-larger-than cannot be given with clusters");
    }
    return 0;
}

void wishes_release(struct wishes *wishes)
{
    strings_release(&wishes->users);
    strings_release(&wishes->batches);
    strings_release(&wishes->files);
    ARRAY_RELEASE(&wishes->clusters);
    ARRAY_RELEASE(&wishes->conditions);
}

static void add_alternative(struct buffer *out, const char *attribute, const struct strings *names)
{
    ARRAY_FOREACH(name, names) {
        if (name == names->items) {
            buffer_printf(out, " || member(%s, {", attribute);
        }

        AUTO(expr) *literal = expr_from_value(value_string(*name));

        expr_print(literal, SYNTAX_NEW, out);
        buffer_add_text(out, name + 1 < names->items + names->count ? "," : "})");
    }
}

struct classad *wishes_request(const struct wishes *wishes, struct error *error)
{
    const bool is_mine = wishes->users.count + wishes->batches.count + wishes->clusters.count == 0;
    AUTO_BUFFER text = { 0 };

    buffer_printf(&text, "ClusterId >= %" PRId64 " && (%s || member(ClusterId, {0",
                  wishes->lowest_cluster, is_mine ? "true" : "false");
    ARRAY_FOREACH(cluster, &wishes->clusters) {
        buffer_printf(&text, ",%" PRId32, *cluster);
    }
    buffer_add_text(&text, "})");
    add_alternative(&text, "Owner", &wishes->users);
    add_alternative(&text, "User", &wishes->users);
    add_alternative(&text, "JobBatchName", &wishes->batches);
    buffer_add_char(&text, ')');

    AUTO(expr) *constraint = expr_parse(text.data, SYNTAX_NEW, error);
    struct classad *request = constraint ? message_header("watch-clusters") : NULL;

    if (request != NULL) {
        classad_set(request, "Constraint", constraint);
        classad_set_boolean(request, "Mine", is_mine);
    }
    return request;
}

bool wishes_need_schedd(const struct wishes *wishes)
{
    return wishes->files.count == 0 || wishes->users.count + wishes->batches.count > 0;
}

bool wishes_admit(const struct wishes *wishes, int32_t cluster)
{
    ARRAY_FOREACH(named, &wishes->clusters) {
        if (*named == cluster) {
            return true;
        }
    }
    return wishes->clusters.count == 0 && cluster >= wishes->lowest_cluster;
}
