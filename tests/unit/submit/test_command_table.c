/* The table of submit commands is sound, and the manual says of each row what the row says. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/map.h"
#include "lib/submit/command.h"

enum {
    PAGE_LIMIT_BYTES = 1024 * 1024
};

/* Tests run at the top of the repository. */
static void read_page(const char *path, struct buffer *page)
{
    struct error error;

    if (file_read(path, PAGE_LIMIT_BYTES, page, &error) < 0) {
        fail_msg("%s", error.message);
    }
}

static void every_spelling_leads_to_its_row(void **state)
{
    (void)state;
    for (const struct submit_command *row = submit_commands; row->name != NULL; row++) {
        AUTO_STRINGS spellings = { 0 };
        enum spelling spelling;

        strings_add(&spellings, row->name);
        text_split(row->aliases ? row->aliases : "", " ", &spellings);
        if (row->attribute != NULL && strchr(row->attribute, '*') == NULL) {
            strings_add(&spellings, row->attribute);
        }
        ARRAY_FOREACH(name, &spellings) {
            if (command_named(*name, &spelling) != row) {
                fail_msg("an earlier row hides %s", *name);
            }
        }
        assert_true(row->missing != NULL || row->harmless == NULL);
    }
}

/* `line` is "| submit command | `a`, `b` | Refused. ... |". */
static void check_listed(char *line, struct map *listed)
{
    char *rest = line + strlen("| submit command |");
    const char *names = strsep(&rest, "|");
    AUTO_STRINGS commands = { 0 };

    assert_non_null(rest);
    assert_true(text_after(rest, " Refused") || text_after(rest, " Warned"));
    text_split(names, "`, ", &commands);
    ARRAY_FOREACH(name, &commands) {
        enum spelling spelling;
        const struct submit_command *row = command_named(*name, &spelling);

        if (row == NULL || row->missing == NULL ||
            row->missing->is_refused != (text_after(rest, " Refused") != NULL)) {
            fail_msg("docs/missing.md is wrong about %s", *name);
        }
        map_put(listed, *name, listed);
    }
}

static void the_manual_lists_exactly_the_missing_commands(void **state)
{
    AUTO_BUFFER page = { 0 };
    AUTO_STRINGS lines = { 0 };
    AUTO_MAP listed = { 0 };

    (void)state;
    read_page("docs/missing.md", &page);
    text_split(buffer_text(&page), "\n", &lines);
    ARRAY_FOREACH(line, &lines) {
        if (text_after(*line, "| submit command |") != NULL) {
            check_listed(*line, &listed);
        }
    }
    for (const struct submit_command *row = submit_commands; row->name != NULL; row++) {
        if (row->missing != NULL && map_get(&listed, row->name) == NULL) {
            fail_msg("docs/missing.md does not list %s", row->name);
        }
    }
}

static void the_manual_describes_every_other_command(void **state)
{
    AUTO_BUFFER page = { 0 };

    (void)state;
    read_page("docs/submit.md", &page);
    for (const struct submit_command *row = submit_commands; row->name != NULL; row++) {
        AUTO_FREE char *mention = xasprintf("`%s`", row->name);

        if (row->missing == NULL && strstr(buffer_text(&page), mention) == NULL) {
            fail_msg("docs/submit.md does not describe %s", row->name);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_leads_to_its_row),
        cmocka_unit_test(the_manual_lists_exactly_the_missing_commands),
        cmocka_unit_test(the_manual_describes_every_other_command),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
