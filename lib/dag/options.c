#include "lib/dag/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/job/environment.h"

static int set_number(struct option_use *use, int64_t lowest, struct error *error)
{
    struct dag_number *number = use->target;

    number->is_given = text_to_integer(use->value, lowest, INT32_MAX, &number->value);
    if (!number->is_given) {
        return error_set(error, "-%s needs a whole number%s, not \"%s\"", use->row->name,
                         lowest == 0 ? " of 0 or more" : "", use->value);
    }
    return 0;
}

static int set_count(struct option_use *use, struct error *error)
{
    return set_number(use, 0, error);
}

static int set_signed(struct option_use *use, struct error *error)
{
    return set_number(use, INT32_MIN, error);
}

static int set_switch(struct option_use *use, struct error *error)
{
    use->value = text_equal_nocase(use->value, "true")    ? "1"
                 : text_equal_nocase(use->value, "false") ? "0"
                                                          : use->value;
    return set_number(use, 0, error);
}

static int say_yes(struct option_use *use, struct error *error)
{
    (void)error;
    *(enum dag_choice *)use->target = DAG_YES;
    return 0;
}

static int say_no(struct option_use *use, struct error *error)
{
    (void)error;
    *(enum dag_choice *)use->target = DAG_NO;
    return 0;
}

static int add_text(struct option_use *use, struct error *error)
{
    (void)error;
    strings_add(use->target, use->value);
    return 0;
}

int dag_option_pass_over(struct option_use *use, struct error *error)
{
    (void)use;
    (void)error;
    return 0;
}

int dag_option_add_file(struct option_use *use, struct error *error)
{
    (void)error;
    strings_add(&((struct dag_options *)use->target)->files, use->value);
    return 0;
}

#define SETS(apply_, field_) .apply = (apply_), .field = offsetof(struct dag_options, field_)

/* In the order in which they are written. */
const struct option_row dag_option_rows[] = {
    { "Debug", 2, .value = "LEVEL", SETS(set_count, verbosity),
      .help = "below 2, write only errors and totals in .dagman.out" },
    { "Lockfile", 3, .value = "FILE", SETS(option_set_text, lock_file),
      .help = "use this file in place of DAG.lock" },
    { "Dag", 0, .value = "FILE", SETS(add_text, files) },
    { "MaxIdle", 4, .value = "N", SETS(set_count, throttles[THROTTLE_IDLE]),
      .help = "submit nothing while N jobs are idle or held" },
    { "MaxJobs", 4, .value = "N", SETS(set_count, throttles[THROTTLE_JOBS]),
      .help = "have at most N nodes in the queue" },
    { "MaxPre", 5, .value = "N", SETS(set_count, throttles[THROTTLE_PRE]),
      .help = "run at most N PRE scripts at once" },
    { "MaxPost", 5, .value = "N", SETS(set_count, throttles[THROTTLE_POST]),
      .help = "run at most N POST scripts at once" },
    { "MaxHold", 4, .value = "N", SETS(set_count, throttles[THROTTLE_HOLD]),
      .help = "run at most N HOLD scripts at once" },
    { "AlwaysRunPost", 3, SETS(say_yes, always_runs_post),
      .help = "run a POST script after a failed PRE script too" },
    { "DontAlwaysRunPost", 5, SETS(say_no, always_runs_post), .help = "do not" },
    { "DoRecovery", 5, SETS(option_set_flag, recovers), .help = "go on from DAG.nodes.log" },
    { "Priority", 1, .value = "N", SETS(set_signed, priority),
      .help = "add N to every node's priority" },
    { "load_save", 3, .value = "FILE", SETS(option_set_text, save_file),
      .help = "start from a save point" },
    { "RescueFile", 3, .value = "FILE", SETS(option_set_text, rescue_file),
      .help = "start from this rescue file" },
    { "dagman", 4, .value = "PROGRAM", SETS(option_set_text, dagman),
      .help = "run this in place of condor_dagman" },
    { "AutoRescue", 2, .value = "0|1", SETS(set_switch, auto_rescue),
      .help = "whether to start from the latest rescue file" },
    { "DoRescueFrom", 5, .value = "N", SETS(set_count, rescue_number),
      .help = "start from rescue file number N" },
    { "notification", 3, .value = "WHEN", SETS(option_set_text, notification),
      .help = "when to send mail about DAGMan's own job" },
    { "suppress_notification", 3, SETS(say_yes, suppresses_notification),
      .help = "send no mail about the nodes' jobs" },
    { "dont_suppress_notification", 6, SETS(say_no, suppresses_notification),
      .help = "send what their descriptions ask for" },
    { "outfile_dir", 1, .value = "FOLDER", SETS(option_set_text, outfile_folder),
      .help = "write .dagman.out there" },
    { "UseDagDir", 2, SETS(option_set_flag, uses_dag_folders),
      .help = "take each DAG file's paths from its own folder" },
    { "import_env", 2, SETS(option_set_flag, imports_environment),
      .help = "give DAGMan the whole environment" },
    { "include_env", 3, .value = "NAMES", SETS(add_text, wanted_names),
      .help = "give DAGMan these variables too" },
    { "insert_env", 8, .value = "SETTINGS", SETS(add_text, given_settings),
      .help = "give DAGMan NAME=VALUE;NAME=VALUE..." },
    { "force", 1, SETS(option_set_flag, is_forced),
      .help = "start afresh, over the files of an earlier run" },
    { "update_submit", 2, SETS(option_set_flag, updates_submit_file),
      .help = "write .condor.sub again, and keep the other files" },
    /* Those from here on reach DAGMan by its job's ad, or not at all. */
    { "config", 1, .value = "FILE", SETS(option_set_text, config_file),
      .help = "read DAGMAN_* settings from this file" },
    { "batch-name", 1, "batch_name", "NAME", SETS(option_set_text, batch_name),
      .help = "show the DAG under this name in condor_q" },
    { "batch-id", 7, .value = "ID", SETS(option_set_text, batch_id),
      .help = "give its jobs this JobBatchId" },
    { "append", 2, "a", "LINE", SETS(add_text, appended), .help = "add a line to .condor.sub" },
    { "insert_sub_file", 3, .value = "FILE", SETS(option_set_text, inserted_file),
      .help = "add that file's lines to .condor.sub" },
    /* Any two releases work together, and submitting takes no other process either way. */
    { "AllowVersionMismatch", 3, .apply = dag_option_pass_over },
    { "CsdVersion", 2, .value = "VERSION", .apply = dag_option_pass_over },
    { "SubmitMethod", 3, .value = "N", .apply = dag_option_pass_over },
    { "verbose", 4, "v", .apply = dag_option_pass_over },
    { 0 },
};

static void add_option(const struct option_row *row, const char *value, struct strings *words)
{
    ARRAY_PUSH(words, xasprintf("-%s", row->name));
    if (value != NULL) {
        strings_add(words, value);
    }
}

static void write_option(const struct option_row *row, const void *field, struct strings *words)
{
    if (row->apply == add_text) {
        ARRAY_FOREACH(text, (const struct strings *)field) {
            add_option(row, *text, words);
        }
    } else if (row->apply == option_set_text) {
        if (*(const char *const *)field != NULL) {
            add_option(row, *(const char *const *)field, words);
        }
    } else if (row->value != NULL) {
        const struct dag_number *number = field;
        AUTO_FREE char *text = xasprintf("%" PRId64, number->value);

        if (number->is_given) {
            add_option(row, text, words);
        }
    } else if (row->apply == option_set_flag ? *(const bool *)field
                                             : *(const enum dag_choice *)field ==
                                                   (row->apply == say_yes ? DAG_YES : DAG_NO)) {
        add_option(row, NULL, words);
    }
}

void dag_options_write(const struct dag_options *options, struct strings *words)
{
    for (const struct option_row *row = dag_option_rows; !text_equal(row->name, "config"); row++) {
        write_option(row, (const char *)options + row->field, words);
    }
}

struct dag_options dag_options_inherited(const struct dag_options *options, const char *file)
{
    struct dag_options inherited = {
        .auto_rescue = options->auto_rescue,
        .suppresses_notification = options->suppresses_notification,
        .dagman = options->dagman,
        .notification = options->notification,
        .outfile_folder = options->outfile_folder,
        .imports_environment = options->imports_environment,
        .uses_dag_folders = options->uses_dag_folders,
        .is_forced = options->is_forced,
        .updates_submit_file = true,
    };

    strings_add(&inherited.files, file);
    ARRAY_FOREACH(name, &options->wanted_names) {
        strings_add(&inherited.wanted_names, *name);
    }
    ARRAY_FOREACH(setting, &options->given_settings) {
        strings_add(&inherited.given_settings, *setting);
    }
    return inherited;
}

void dag_options_keep_throttles(struct dag_options *options, const struct strings *words)
{
    for (const struct option_row *row = dag_option_rows; row->name != NULL; row++) {
        if (text_after(row->name, "Max") == NULL) {
            continue;
        }

        struct dag_number *number = (void *)((char *)options + row->field);

        for (size_t i = 1; i < words->count && !number->is_given; i++) {
            number->is_given =
                text_equal_nocase(text_after(words->items[i - 1], "-") ?: "", row->name) &&
                text_to_integer(words->items[i], 0, INT32_MAX, &number->value);
        }
    }
}

void dag_options_release(struct dag_options *options)
{
    strings_release(&options->files);
    strings_release(&options->wanted_names);
    strings_release(&options->given_settings);
    strings_release(&options->appended);
}

int dag_split_settings(const char *text, struct strings *entries, struct error *error)
{
    const bool names_separator = ispunct((unsigned char)*text) && *text != '_';
    const char separator[] = { (char)(names_separator ? *text : ';'), '\0' };
    AUTO_STRINGS pieces = { 0 };

    if (*text == '"') {
        return environment_from_submit(text, entries, error);
    }
    text_split(text, separator, &pieces);
    ARRAY_FOREACH(piece, &pieces) {
        const char *entry = text_trim(*piece);

        if (*entry != '\0' && (*entry == '=' || strchr(entry, '=') == NULL)) {
            return error_set(error, "\"%.80s\" does not set a variable; write NAME=VALUE", entry);
        }
        if (*entry != '\0') {
            strings_add(entries, entry);
        }
    }
    return 0;
}
