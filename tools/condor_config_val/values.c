/* values.c - the values of names in the files, one by one or by pattern. */
#include <stdio.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/config/name_pattern.h"
#include "lib/macro/expand.h"
#include "tools/condor_config_val/request.h"

/* Adds the value in the form that was asked for. */
static int add_value(const struct request *request, struct config *config, const char *name,
                     bool is_raw, struct buffer *out, struct error *error)
{
    AUTO_BUFFER expanded = { 0 };

    if (request->shows_default || is_raw) {
        const char *raw =
            request->shows_default ? config_default(config, name) : config_raw(config, name);

        buffer_add_text(out, raw ? raw : "");
        return 0;
    }
    if (config_expand(config, name, request->shows_evaluated ? &expanded : out, error) < 0) {
        return -1;
    }
    if (expanded.length > 0) {
        add_evaluated(buffer_text(&expanded), NULL, out);
    }
    return 0;
}

/* Prints `text` with every line made a comment. */
static void print_remark(const char *label, const char *text)
{
    printf(" # %s: ", label);
    for (; *text != '\0'; text++) {
        if (*text == '\n') {
            fputs("\n #   ", stdout);
        } else {
            putchar(*text);
        }
    }
    putchar('\n');
}

/* Where the value comes from, the form of it that is not shown already, and its default. */
static int print_background(struct config *config, const char *name, bool is_raw,
                            struct error *error)
{
    const char *usual = config_default(config, name);
    const char *raw = config_raw(config, name);
    AUTO_BUFFER other = { 0 };

    if (!is_raw) {
        buffer_printf(&other, "%s = %s", name, raw);
    } else if (config_expand(config, name, &other, error) < 0) {
        return -1;
    }
    print_remark("at", config_source(config, name));
    print_remark(is_raw ? "expanded" : "raw", buffer_text(&other));
    if (usual != NULL && !text_equal(usual, raw)) {
        print_remark("default", usual);
    }
    return 0;
}

int show_values(const struct request *request, struct config *config, struct error *error)
{
    int status = EXIT_SUCCESS;

    for (size_t i = 0; i < request->operands.count; i++) {
        const char *name = request->operands.items[i];
        const char *raw = config_raw(config, name);
        AUTO_BUFFER value = { 0 };

        if (add_value(request, config, name, request->shows_raw, &value, error) < 0) {
            return -1;
        }
        /* NUM_CPUS and MEMORY are found by the startd, and show what a reference to them gives. */
        if (raw == NULL && !request->shows_raw &&
            macro_expand_name(config_macros(config), name, &value, NULL, error) < 0) {
            return -1;
        }
        if (value.length == 0 && (raw == NULL || !request->is_verbose)) {
            status = report_undefined(name);
        } else if (request->is_verbose && raw != NULL) {
            print_definition(name, buffer_text(&value));
            if (print_background(config, name, request->shows_raw, error) < 0) {
                return -1;
            }
            putchar('\n');
        } else {
            puts(buffer_text(&value));
        }
    }
    return status;
}

int show_texts(const struct request *request, struct config *config, struct error *error)
{
    for (size_t i = 0; i < request->operands.count; i++) {
        AUTO_BUFFER text = { 0 };

        if (macro_expand(config_macros(config), request->operands.items[i], NULL, &text, NULL,
                         error) < 0) {
            return -1;
        }
        puts(buffer_text(&text));
    }
    return EXIT_SUCCESS;
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

static int dump_matches(const struct request *request, struct config *config,
                        const struct strings *names, const char *pattern_text, struct error *error)
{
    AUTO(name_pattern) *pattern = name_pattern_new(pattern_text, true, error);
    const bool is_raw = !request->shows_expanded && !request->shows_evaluated;

    if (pattern == NULL) {
        return -1;
    }
    if (*pattern_text != '\0') {
        printf("\n# Parameters with names that match %s:\n", pattern_text);
    }
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        AUTO_BUFFER value = { 0 };

        if ((i > 0 && text_equal_nocase(name, names->items[i - 1])) ||
            !name_pattern_matches(pattern, name) || config_raw(config, name) == NULL) {
            continue;
        }
        if (add_value(request, config, name, is_raw, &value, error) < 0) {
            return -1;
        }
        print_definition(name, buffer_text(&value));
        if (request->is_verbose && print_background(config, name, is_raw, error) < 0) {
            return -1;
        }
    }
    return 0;
}

int show_dump(const struct request *request, struct config *config, struct error *error)
{
    const struct strings *patterns = &request->operands;
    const struct strings *files = config_files(config);
    AUTO_STRINGS names = { 0 };

    config_names(config, &names);
    qsort(names.items, names.count, sizeof(*names.items), compare_names);
    printf("# Configuration from machine: %s\n", config_raw(config, "FULL_HOSTNAME"));
    for (size_t i = 0; i == 0 || i < patterns->count; i++) {
        const char *pattern = i < patterns->count ? patterns->items[i] : "";

        if (dump_matches(request, config, &names, pattern, error) < 0) {
            return -1;
        }
    }
    puts("# Contributing configuration file(s):");
    for (size_t i = 0; i < files->count; i++) {
        printf("#\t%s\n", files->items[i]);
    }
    return EXIT_SUCCESS;
}
