#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/config/internal.h"
#include "lib/config/templates.h"
#include "lib/macro/reader.h"

#define MANUAL "docs/configuration.md"

static struct config *make_config(const char *text)
{
    struct config *config = config_new(&(struct config_request){ .is_quiet = true });
    struct error error;

    if (macro_read_text(config->macros, text, "f", &error) < 0) {
        fail_msg("%s", error.message);
    }
    config->is_loaded = true;
    return config;
}

static void note_error(enum config_severity severity, const char *message, void *context)
{
    if (severity == CONFIG_ERROR && strstr(message, "restricts access") == NULL) {
        buffer_printf(context, "%s\n", message);
    }
}

static void assert_no_bad_values(struct config *config)
{
    AUTO_BUFFER errors = { 0 };

    (void)config_check(config, note_error, &errors);
    assert_string_equal(buffer_text(&errors), "");
}

/* The text between two headings of the manual. Tests run from the top of the repository. */
static char *read_section(const char *from, const char *to)
{
    AUTO_BUFFER page = { 0 };
    struct error error;

    if (file_read(MANUAL, SIZE_MAX, &page, &error) < 0) {
        fail_msg("%s", error.message);
    }

    const char *start = strstr(buffer_text(&page), from);
    const char *end = start ? strstr(start, to) : NULL;

    ASSERT(end != NULL);
    return xstrndup(start, end - start);
}

static void test_manual_and_table_agree(void **state)
{
    AUTO_FREE char *section =
        read_section("\n## Knobs\n", "\n## Knobs that Kuntur does not act on");
    AUTO_STRINGS lines = { 0 };
    AUTO_MAP starts = { 0 };

    (void)state;
    for (size_t i = 0; i < knob_count; i++) {
        const struct knob *knob = &knob_table[i];
        AUTO_FREE char *start = knob->value ? xasprintf("| `%s` | `%s` |", knob->name, knob->value)
                                            : xasprintf("| `%s` | |", knob->name);

        if (strstr(section, start) == NULL) {
            fail_msg(MANUAL " has no row that starts %s", start);
        }
        map_put(&starts, knob->name, &starts);
    }
    text_split(section, "\n", &lines);
    ARRAY_FOREACH(line, &lines) {
        const char *rest = text_after(*line, "| `");
        AUTO_FREE char *name = rest ? xstrndup(rest, strcspn(rest, "`")) : NULL;

        if (name != NULL && map_remove(&starts, name) == NULL) {
            fail_msg(MANUAL " has a row too many for %s", name);
        }
    }
}

static void test_every_row_is_reachable_and_its_default_fits(void **state)
{
    AUTO_BUFFER text = { 0 };

    (void)state;
    for (size_t i = 0; i < knob_count; i++) {
        const struct knob *knob = &knob_table[i];

        assert_non_null(knob->help);
        if (strchr(knob->name, '<') == NULL) {
            assert_ptr_equal(knob_find(knob->name), knob);
            buffer_printf(&text, "%s = %s\n", knob->name, knob->value ? knob->value : "");
        }
    }

    AUTO(config) *config = make_config(text.data);

    assert_no_bad_values(config);
}

static void test_patterns_fit(void **state)
{
    (void)state;
    assert_string_equal(knob_find("slot_type_12")->name, "SLOT_TYPE_<n>");
    assert_string_equal(knob_find("SLOT_TYPE_3_Partitionable")->name,
                        "SLOT_TYPE_<n>_PARTITIONABLE");
    assert_string_equal(knob_find("DENY_ADVERTISE_STARTD")->name, "DENY_<level>");
    assert_null(knob_find("SLOT_TYPE_"));
    assert_null(knob_find("SLOT_TYPE_X"));
    assert_null(knob_find("ALLOW_WRITE_STARTD"));
    assert_null(knob_find(""));
    assert_true(foreign_knob_find("ALLOW_WRITE_STARTD")->restricts_access);
}

static void test_typed_values_fall_back_on_their_defaults(void **state)
{
    AUTO(config) *config = make_config("MAX_JOBS_RUNNING = 100 * 2048\n"
                                       "MAX_HISTORY_LOG = 1024 * 1024 * 1024 * 8\n"
                                       "UPDATE_INTERVAL = 0\n"
                                       "NEGOTIATOR_INTERVAL = soon\n"
                                       "CLASSAD_LIFETIME = $(X)\nX = $(CLASSAD_LIFETIME)\n"
                                       "CLAIM_WORKLIFE =\n"
                                       "RESERVED_MEMORY = 2.5 * 3\n"
                                       "COLLECTOR_PORT = 4000\n"
                                       "NUM_SLOTS_TYPE_7 = 3\n"
                                       "SLOT_TYPE_7_PARTITIONABLE = Yes\n"
                                       "ASSIGN_CPU_AFFINITY = 2 > 1\n"
                                       "BIND_ALL_INTERFACES = perhaps\n"
                                       "MASTER_BACKOFF_FACTOR = 3 / 2.0\n");

    (void)state;
    assert_int_equal(config_integer(config, "MAX_JOBS_RUNNING"), 204800);
    assert_int_equal(config_integer(config, "MAX_HISTORY_LOG"), (int64_t)8 << 30);
    assert_int_equal(config_integer(config, "UPDATE_INTERVAL"), 300);
    assert_int_equal(config_integer(config, "NEGOTIATOR_INTERVAL"), 60);
    assert_int_equal(config_integer(config, "CLASSAD_LIFETIME"), 900);
    assert_int_equal(config_integer(config, "CLAIM_WORKLIFE"), 1200);
    assert_int_equal(config_integer(config, "RESERVED_MEMORY"), 7);
    assert_int_equal(config_integer(config, "SHARED_PORT_PORT"), 4000);
    assert_int_equal(config_integer(config, "NUM_SLOTS_TYPE_7"), 3);
    assert_int_equal(config_integer(config, "NUM_SLOTS_TYPE_8"), 0);
    assert_true(config_boolean(config, "SLOT_TYPE_7_PARTITIONABLE"));
    assert_false(config_boolean(config, "SLOT_TYPE_8_PARTITIONABLE"));
    assert_true(config_boolean(config, "ASSIGN_CPU_AFFINITY"));
    assert_true(config_boolean(config, "BIND_ALL_INTERFACES"));
    assert_true(config_real(config, "MASTER_BACKOFF_FACTOR") == 1.5);
}

static void test_values_know_their_source_and_hold_still(void **state)
{
    AUTO(config) *config = make_config("\nDICE = $RANDOM_INTEGER(1, 1000000000)\n"
                                       "use ROLE : Submit\n");

    (void)state;
    assert_string_equal(config_source(config, "dice"), "f, line 2");
    assert_string_equal(config_source(config, "DAEMON_LIST"), "f, line 3, use ROLE:Submit");
    assert_string_equal(config_source(config, "LOG"), "<Default>");
    assert_string_equal(config_source(config, "ARCH"), "<Detected>");
    assert_null(config_source(config, "NUM_CPUS"));
    assert_null(config_text(config, "NUM_CPUS"));

    const char *first = config_text(config, "DICE");

    assert_ptr_equal(config_text(config, "dice"), first);
}

static void test_every_template_reads_and_gives_good_values(void **state)
{
    (void)state;
    for (size_t i = 0; i < config_template_count; i++) {
        const struct config_template *template = &config_templates[i];
        const bool takes_macro = strstr(template->text, "$($(1))") != NULL;
        AUTO_FREE char *text = xasprintf("use %s : %s(%s, 2, 3, 4)\n", template->category,
                                         template->name, takes_macro ? "MINUTE" : "1");
        AUTO(config) *config = make_config(text);

        assert_true(map_count(macro_table_entries(config->macros)) + config->warnings.count > 0);
        assert_no_bad_values(config);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_manual_and_table_agree),
        cmocka_unit_test(test_every_row_is_reachable_and_its_default_fits),
        cmocka_unit_test(test_patterns_fit),
        cmocka_unit_test(test_typed_values_fall_back_on_their_defaults),
        cmocka_unit_test(test_values_know_their_source_and_hold_still),
        cmocka_unit_test(test_every_template_reads_and_gives_good_values),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
