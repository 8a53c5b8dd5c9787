/* Rules of map files, and what userMap() makes of them. */
#include <string.h>

#include "lib/classad/evaluate.h"
#include "lib/classad/user_map.h"
#include "tests/unit/testing.h"

static void test_lookups(void **state)
{
    static const char *const lines[] = {
        "# who may use what",
        "",
        "* ann physics,Chemistry",
        "* ann never",
        " *\tbob   a, b ,c  # with blanks",
        "* \"carl jr\" \"art history\"",
        "* /^guest(\\d+)$/i visitors_\\1,spare",
        "* guest7 never",
        "* /^(.+)-/U \\1",
        "* nobody ,",
        "SSL ann secure",
    };
    static const char *const cases[][2] = {
        { "userMap(\"Groups\", \"ann\")", "\"physics,Chemistry\"" },
        { "userMap(\"groups\", \"ann\", \"chemistry\")", "\"Chemistry\"" },
        { "userMap(\"Groups\", \"ann\", \"art\")", "\"physics\"" },
        { "userMap(\"Groups\", \"ann\", undefined, \"none\")", "\"physics\"" },
        { "userMap(\"Groups\", \"Ann\")", "undefined" },
        { "userMap(\"Groups\", \"bob\")", "\"a,b,c\"" },
        { "userMap(\"Groups\", \"carl jr\", \"\")", "\"art history\"" },
        { "userMap(\"Groups\", \"GUEST12\")", "\"visitors_12,spare\"" },
        { "userMap(\"Groups\", \"guest7\", \"never\")", "\"visitors_7\"" },
        { "userMap(\"Groups\", \"x-y-z\")", "\"x\"" },
        { "userMap(\"Groups\", \"nobody\", \"a\", \"none\")", "\"none\"" },
        { "userMap(\"Groups\", \"zed\", \"a\")", "undefined" },
        { "userMap(\"Groups\", 7, \"a\", \"none\")", "\"none\"" },
        { "userMap(\"Groups\", error)", "error" },
        { "userMap(\"Groups.SSL\", \"ann\")", "\"secure\"" },
        { "userMap(\"Groups.SSL\", \"guest1\")", "undefined" },
    };
    struct user_maps *maps = user_maps_new();
    struct error error;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        assert_int_equal(user_map_add_line(user_maps_open(maps, "Groups"), lines[i], &error), 0);
    }
    user_maps_install(maps);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(expr) *expr = expr_parse(cases[i][0], SYNTAX_NEW, &error);
        AUTO_BUFFER text = { 0 };

        value_print(expr_evaluate(expr, NULL, NULL), &text);
        assert_string_equal(buffer_text(&text), cases[i][1]);
    }
    user_maps_install(NULL);
}

static void test_mistakes(void **state)
{
    static const char *const cases[][2] = {
        { "ann physics", "three parts" },
        { "* ann # physics", "three parts" },
        { "* ann physics chemistry", "commas between groups" },
        { "* \"ann physics", "\" is not closed" },
        { "* /ann\\/ physics", "/ is not closed" },
        { "* /(ann/ physics", "missing closing parenthesis" },
        { "* /DC=org/CN=ann physics", "in quotes" },
    };
    AUTO(user_maps) *maps = user_maps_new();
    struct user_map *map = user_maps_open(maps, "m");
    struct error error;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(user_map_add_line(map, cases[i][0], &error), -1);
        assert_non_null(strstr(error.message, cases[i][1]));
    }
    for (int i = 0; i < USER_MAP_PATTERN_LIMIT; i++) {
        assert_int_equal(user_map_add_line(map, "* /a/ b", &error), 0);
    }
    assert_int_equal(user_map_add_line(map, "* /a/ b", &error), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lookups),
        cmocka_unit_test(test_mistakes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
