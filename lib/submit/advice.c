#include "lib/submit/advice.h"

#include <inttypes.h>
#include <string.h>

#include "lib/submit/settings.h"
#include "lib/submit/values.h"

enum {
    /* Each search for a likely name reads every name, so only so many are made. */
    MOST_SUGGESTIONS = 100
};

void advise_on_comment(struct draft *draft, const struct macro *macro)
{
    const char *comment = macro_seeming_comment(macro);

    if (comment != NULL && !text_equal_nocase(macro->name, "shell")) {
        draft_warn_at(draft, &macro->origin, macro->name,
                      "\"%.40s\" is part of the value of %s, since # starts a comment only at the "
                      "start of a line; put the comment on a line of its own",
                      comment, macro->name);
    }
}

void advise_on_file_name(struct draft *draft, const struct setting *setting)
{
    if (*setting->text == '"' || *setting->text == '\'' || curly_quote_length(setting->text) > 0) {
        draft_warn(draft, setting,
                   "the quotes are part of the file's name; remove them, even if it has blanks");
    } else if (text_after(setting->text, "~/") || text_after(setting->text, "$HOME/")) {
        draft_warn(draft, setting,
                   "no shell reads this name, so it does not start in your home folder; write "
                   "$ENV(HOME)%s",
                   strchr(setting->text, '/'));
    }
}

void advise_on_undefined(struct draft *draft, struct suggestion known,
                         const struct macro_origin *origin)
{
    const struct setting *setting = draft->expanding;
    const char *name = known.word;
    AUTO_FREE char *key = xasprintf("$(%s)", name);

    if (map_count(&draft->warnings) > MOST_SUGGESTIONS ||
        map_put(&draft->warnings, key, draft) != NULL) {
        return;
    }
    MAP_FOREACH(entry, macro_table_entries(draft->macros)) {
        suggestion_offer(&known, map_key(entry));
    }
    origin = origin != NULL ? origin : &draft->statement;
    /* A name with no likeness is taken for a variable that the command line may set. */
    if (known.best != NULL && !text_equal_nocase(known.best, name)) {
        draft_warn_at(draft, origin, name,
                      "$(%s) is not defined, so it stands for nothing; did you mean $(%s)?", name,
                      known.best);
    } else if (setting != NULL && text_equal(setting->command->name, "shell")) {
        draft_warn_at(draft, origin, name,
                      "$(%s) is not defined, so it stands for nothing; write $(DOLLAR)(%s) to "
                      "leave it to the shell",
                      name, name);
    }
}

void advise_on_item(struct draft *draft, const struct queue_statement *statement,
                    const struct item *item, const char *const *values, size_t found)
{
    const struct strings *names = &statement->variables;
    const struct macro_origin *origin = &item->origin;

    if (*item->text == '#') {
        draft_warn_at(draft, origin, "", "# is taken as an item, not as a comment; remove it");
    }
    if (found < names->count) {
        draft_warn_at(draft, origin, "", "item %" PRId64 " has no value for $(%s); %s",
                      item->index + 1, names->items[found],
                      statement->source == QUEUE_FROM
                          ? "separate a row's values with commas or blanks, not semicolons or bars"
                          : "only queue ... from sets several variables");
    }
    if (names->count < 2) {
        return;
    }

    /* The last value may well be quoted arguments. */
    const size_t last = names->count - 1;

    for (size_t i = 0; i < last; i++) {
        if (*values[i] == '"') {
            draft_warn_at(draft, origin, "",
                          "$(%s) is %.40s, since quotes are part of a value and group nothing; "
                          "remove them, and put a value with blanks last in its row",
                          names->items[i], values[i]);
        }
    }
    if (*values[last] != '\0' && values[last][strlen(values[last]) - 1] == ',') {
        draft_warn_at(draft, origin, "", "the comma that ends the row is part of $(%s); remove it",
                      names->items[last]);
    }
}

static void advise_on_unused(struct draft *draft, const struct settings *settings,
                             const struct macro *macro)
{
    struct suggestion suggestion = { .word = macro->name };
    enum spelling spelling;
    const struct submit_command *command = command_named(macro->name, &spelling);

    if (command != NULL) {
        draft_warn_at(draft, &macro->origin, macro->name,
                      "%s is not used, since another line sets %s; remove one of them", macro->name,
                      command->name);
        return;
    }
    if (draft->request->has_spare_arguments && text_after(macro->origin.file, ARGUMENT_ORIGIN)) {
        return;
    }
    if (map_count(&draft->warnings) <= MOST_SUGGESTIONS) {
        settings_suggest(settings, &suggestion);
    }
    if (suggestion.best != NULL) {
        draft_warn_at(draft, &macro->origin, macro->name,
                      "%s is not a submit command, and no $(%s) uses it; did you mean %s?",
                      macro->name, macro->name, suggestion.best);
    } else {
        draft_warn_at(draft, &macro->origin, macro->name,
                      "%s is not a submit command, and no $(%s) uses it; remove it, or write +%s "
                      "to set an attribute of the job",
                      macro->name, macro->name, macro->name);
    }
}

void advise_on_macros(struct draft *draft, const struct settings *settings)
{
    const struct submit_request *request = draft->request;
    const bool warns_of_unused =
        config_boolean(request->config, "WARN_ON_UNUSED_SUBMIT_FILE_MACROS") !=
        request->toggles_unused_warning;

    MAP_FOREACH(entry, macro_table_entries(draft->macros)) {
        const struct macro *macro = map_value(entry);

        if (macro->is_used) {
            advise_on_comment(draft, macro);
        } else if (warns_of_unused) {
            advise_on_unused(draft, settings, macro);
        }
    }
}

/* Remembers the file, and says whether it was known already. */
static bool is_known(const struct classad *job, const char *path, struct known_outputs *known,
                     uint64_t *latest)
{
    if (text_after(path, "/dev/") != NULL || strstr(path, "$$(") != NULL) {
        return false;
    }

    const char *folder = *path == '/' ? "" : classad_string(job, "Iwd", "");
    const uint64_t hash = hash_bytes(path, strlen(path)) + 31 * hash_bytes(folder, strlen(folder));
    size_t slot = hash % OUTPUT_SLOTS;

    known->first = known->first ?: xcalloc(OUTPUT_SLOTS, sizeof(*known->first));
    while (known->first[slot] != 0 && known->first[slot] != hash) {
        slot = (slot + 1) % OUTPUT_SLOTS;
    }
    if (known->first[slot] == hash || *latest == hash) {
        return true;
    }
    if (known->count < REMEMBERED_OUTPUTS) {
        known->first[slot] = hash;
        known->count++;
    }
    *latest = hash;
    return false;
}

void advise_on_shared_output(struct draft *draft, const struct classad *job,
                             struct known_outputs *known)
{
    if (known->is_warned_of) {
        return;
    }

    const char *output = classad_string(job, "Out", "/dev/null");
    const char *error = classad_string(job, "Err", "/dev/null");
    const char *shared = NULL;

    if (is_known(job, output, known, &known->latest_output)) {
        shared = "output";
    } else if (!text_equal(error, output) && is_known(job, error, known, &known->latest_error)) {
        shared = "error";
    }
    if (shared != NULL) {
        known->is_warned_of = true;
        draft_warn(draft, draft_setting(draft, shared),
                   "several jobs have the same %s file, and will overwrite each other; put "
                   "$(Process) in its name",
                   shared);
    }
}
