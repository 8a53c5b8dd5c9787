/* step_program.c - what a job runs: its executable and arguments. */
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/words.h"
#include "lib/job/arguments.h"
#include "lib/submit/advice.h"
#include "lib/submit/files.h"
#include "lib/submit/steps.h"
#include "lib/submit/values.h"

/* The JAVA knob, or else java, looked for on PATH if it is a bare name. NULL if it is not there. */
static char *find_jvm(struct draft *draft)
{
    const char *knob = draft_knob(draft, "JAVA");
    const char *name = knob != NULL ? knob : "java";
    const char *search_path = getenv("PATH");
    AUTO_STRINGS folders = { 0 };

    if (strchr(name, '/') != NULL) {
        return xstrdup(name);
    }
    text_split(search_path != NULL ? search_path : "/usr/bin", ":", &folders);
    ARRAY_FOREACH(folder, &folders) {
        AUTO_FREE char *path = path_join(*folder, name);

        if (*path == '/' && access(path, X_OK) == 0) {
            return TAKE(path);
        }
    }
    return NULL;
}

static void set_jvm(struct draft *draft)
{
    AUTO_FREE char *jvm = draft->request->is_dry_run ? xstrdup("java") : find_jvm(draft);

    if (jvm == NULL) {
        draft_refuse(draft, draft_setting(draft, "universe"),
                     "there is no java on your PATH; put it there, or set the knob JAVA to the "
                     "path that it has on execute hosts");
        return;
    }
    draft_set_string(draft, "Cmd", jvm);
    draft_set_boolean(draft, "TransferExecutable", false);
}

/* True if the executable is only a label, or may be left to a container's image. */
static bool needs_no_program(struct draft *draft, const struct setting *executable)
{
    if (draft->universe == UNIVERSE_GRID) {
        const char *resource = draft_text(draft, "grid_resource");
        AUTO_FREE char *type = resource ? xstrndup(resource, strcspn(resource, " \t")) : NULL;

        return type != NULL && word_is_among(type, "ec2 gce azure");
    }
    return draft->universe == UNIVERSE_VM ||
           (executable == NULL &&
            (draft->request->is_interactive || draft->universe == UNIVERSE_DOCKER ||
             draft->universe == UNIVERSE_CONTAINER));
}

static void refuse_for_no_executable(struct draft *draft)
{
    struct suggestion suggestion = { .word = "executable" };

    if (map_get(&draft->customs, "Cmd") != NULL) {
        return;
    }
    MAP_FOREACH(entry, macro_table_entries(draft->macros)) {
        if (!text_equal_nocase(map_key(entry), suggestion.word)) {
            suggestion_offer(&suggestion, map_key(entry));
        }
    }
    if (suggestion.best != NULL) {
        const struct macro *macro = macro_peek(draft->macros, suggestion.best);
        const struct setting blamed = { .name = macro->name,
                                        .text = macro->value,
                                        .origin = macro->origin };

        draft_refuse(draft, &blamed, "the job has no executable; did you mean executable?");
    }
    draft_refuse(draft, NULL, "the job has no executable; add a line executable = PATH above this");
}

static void set_unchecked_program(struct draft *draft, const char *path)
{
    draft_set_string(draft, "Cmd", path);
    draft_set_boolean(draft, "TransferExecutable", false);
}

/* HTCondor would try to send even a program that is not here. */
static bool is_left_to_image(struct draft *draft, const char *name, const char *path)
{
    if (*name == '/' &&
        config_boolean(draft->request->config, "SUBMIT_CONTAINER_NEVER_XFER_ABSOLUTE_CMD")) {
        return true;
    }
    return !draft->request->is_dry_run && !draft->request->is_sealed &&
           (*name == '/' || strchr(name, '/') == NULL) && strstr(name, "$$(") == NULL &&
           access(path, F_OK) < 0;
}

void step_interactive(struct draft *draft)
{
    if (!draft->request->is_interactive) {
        return;
    }
    if (draft_is_local(draft)) {
        draft_refuse(draft, draft_setting(draft, "universe"),
                     "an interactive job needs a slot; remove this");
    }
    draft_set_boolean(draft, "InteractiveJob", true);
    draft_set_boolean(draft, "AwaitsVisitor", true);
    draft_set_string(draft, "JobDescription",
                     draft_string(draft, "JobDescription", "interactive job"));
}

void step_executable(struct draft *draft)
{
    const struct setting *executable = draft_setting(draft, "executable");
    const bool is_here = setting_boolean(draft, draft_setting(draft, "transfer_executable"), true);

    if (draft_setting(draft, "shell") != NULL) {
        if (executable != NULL) {
            draft_warn(draft, executable, "this is not used, since shell is set; remove one");
        }
        set_unchecked_program(draft, "/bin/sh");
        return;
    }
    if (needs_no_program(draft, executable)) {
        set_unchecked_program(draft, executable != NULL ? executable->text : "");
        return;
    }
    if (executable == NULL) {
        refuse_for_no_executable(draft);
        return;
    }

    AUTO_FREE char *path = files_resolve(draft->folder, executable->text);
    const bool is_in_image =
        draft->universe == UNIVERSE_DOCKER || draft->universe == UNIVERSE_CONTAINER;

    advise_on_file_name(draft, executable);
    if (is_here && !is_in_image && !draft->request->is_sealed) {
        files_check_program(draft, executable, path);
    }
    if (draft->universe == UNIVERSE_JAVA) {
        set_jvm(draft);
    } else if (is_here && !(is_in_image && is_left_to_image(draft, executable->text, path))) {
        draft_set_string(draft, "Cmd", path);
    } else {
        set_unchecked_program(draft, executable->text);
    }
}

static bool has_curly_quoted_word(const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        if (curly_quote_length(at) > 0 &&
            (at == text || isblank((unsigned char)at[-1]) || at[-1] == '=')) {
            return true;
        }
    }
    return false;
}

static void read_words(struct draft *draft, const struct setting *setting, struct strings *words)
{
    struct error error;

    if (setting == NULL) {
        return;
    }
    if (!arguments_are_quoted(setting->text) && has_curly_quoted_word(setting->text)) {
        draft_refuse(draft, setting,
                     "curly quotes do not group words; type straight ones, as in "
                     "\"one 'two words'\"");
    } else if (arguments_from_submit(setting->text, words, &error) < 0) {
        draft_refuse(draft, setting, "%s", error.message);
    }
}

/* An ad keeps each syntax in an attribute of its own. */
static void set_words(struct draft *draft, const struct strings *words, const char *attribute,
                      bool is_quoted)
{
    AUTO_BUFFER text = { 0 };

    ARRAY_FOREACH(word, words) {
        if (is_quoted) {
            words_add(&text, *word);
        } else {
            buffer_add_text(&text, text.length > 0 ? " " : "");
            buffer_add_text(&text, *word);
        }
    }
    draft_set_string(draft, attribute, buffer_text(&text));
}

/* The executable, or its folder if it is a class; then the jar files and the job's own folder. */
static void add_class_path(struct draft *draft, struct strings *words)
{
    const char *executable = draft_text(draft, "executable");
    AUTO_FREE char *path = files_resolve(draft->folder, executable != NULL ? executable : ".");
    const char *extension = strrchr(path, '.');
    AUTO_STRINGS jars = { 0 };
    AUTO_BUFFER class_path = { 0 };

    if (extension != NULL && text_equal(extension, ".class")) {
        buffer_add(&class_path, path, strlen(path) - strlen(basename(path)));
    } else {
        buffer_add_text(&class_path, path);
    }
    text_split(draft_string(draft, "JarFiles", ""), LIST_SEPARATORS, &jars);
    ARRAY_FOREACH(jar, &jars) {
        buffer_printf(&class_path, ":%s", *jar);
    }
    buffer_add_text(&class_path, ":.");
    strings_add(words, "-classpath");
    ARRAY_PUSH(words, buffer_take(&class_path));
}

/* HTCondor leaves these to its starter. Here they go before the class, as the JVM's arguments. */
static void add_jvm_words(struct draft *draft, struct strings *words)
{
    const struct setting *own = draft_setting(draft, "java_vm_args");
    const struct setting site = { .name = "JAVA_EXTRA_ARGUMENTS",
                                  .text = draft_knob(draft, "JAVA_EXTRA_ARGUMENTS"),
                                  .origin.file = "the configuration" };

    if (!draft->request->is_dry_run) {
        read_words(draft, site.text != NULL ? &site : NULL, words);
        read_words(draft, own, words);
        add_class_path(draft, words);
    } else if (own != NULL) {
        AUTO_STRINGS options = { 0 };
        const bool is_quoted = arguments_are_quoted(own->text);

        read_words(draft, own, &options);
        set_words(draft, &options, is_quoted ? "JavaVMArguments" : "JavaVMArgs", is_quoted);
    }
}

void step_arguments(struct draft *draft)
{
    const struct setting *arguments = draft_setting(draft, "arguments");
    const char *shell = draft_text(draft, "shell");
    AUTO_STRINGS words = { 0 };

    if (shell != NULL) {
        if (arguments != NULL) {
            draft_warn(draft, arguments, "this is not used, since shell is set; remove one");
        }
        arguments = NULL;
        strings_add(&words, "-c");
        strings_add(&words, shell);
    } else if (draft->universe == UNIVERSE_JAVA) {
        if (arguments == NULL) {
            draft_refuse(draft, NULL, "a java job needs its main class; add arguments = CLASS");
        }
        add_jvm_words(draft, &words);
    }

    const bool is_quoted =
        arguments == NULL || words.count > 0 || arguments_are_quoted(arguments->text);

    read_words(draft, arguments, &words);
    if (arguments != NULL || shell != NULL || draft_lookup(draft, "Args") == NULL) {
        set_words(draft, &words, is_quoted ? "Arguments" : "Args", is_quoted);
    }
}
