#include "lib/classad/user_map.h"

#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/function.h"
#include "lib/classad/limits.h"
#include "lib/classad/pattern.h"

#define BLANKS " \t"

struct rule {
    size_t position;
    char *method;
    struct pattern *pattern; /* NULL for a plain name */
    char *result;
};

struct user_map {
    struct map named; /* the first rule for each method and plain name */
    ARRAY(struct rule *) patterned;
    size_t rule_count;
};

struct user_maps {
    struct map by_name;
};

static struct user_maps *installed;

struct user_maps *user_maps_new(void)
{
    struct user_maps *maps = NEW(struct user_maps);

    maps->by_name.ignores_case = true;
    return maps;
}

static void rule_free(struct rule *rule)
{
    if (rule != NULL) {
        pattern_free(rule->pattern);
        free(rule->method);
        free(rule->result);
        free(rule);
    }
}

DEFINE_AUTO(rule, rule_free)

static void user_map_free(struct user_map *map)
{
    MAP_FOREACH(entry, &map->named) {
        rule_free(map_value(entry));
    }
    ARRAY_FOREACH(rule, &map->patterned) {
        rule_free(*rule);
    }
    map_release(&map->named);
    ARRAY_RELEASE(&map->patterned);
    free(map);
}

void user_maps_free(struct user_maps *maps)
{
    if (maps != NULL) {
        MAP_FOREACH(entry, &maps->by_name) {
            user_map_free(map_value(entry));
        }
        map_release(&maps->by_name);
        free(maps);
    }
}

struct user_map *user_maps_open(struct user_maps *maps, const char *name)
{
    if (map_get(&maps->by_name, name) == NULL) {
        map_put(&maps->by_name, name, NEW(struct user_map));
    }
    return map_get(&maps->by_name, name);
}

void user_maps_install(struct user_maps *maps)
{
    user_maps_free(installed);
    installed = maps;
}

static char *key_of(const char *method, const char *name)
{
    return xasprintf("%zu %s%s", strlen(method), method, name);
}

/* Reading a rule */

static bool is_at_end(const char **text)
{
    *text += strspn(*text, BLANKS);
    return **text == '\0' || **text == '#';
}

/* Reads from a quote or a slash to the next. As in HTCondor, a backslash protects only that
 * character and another backslash, and otherwise stays. */
static int read_enclosed(const char **text, struct buffer *field, struct error *error)
{
    const char mark = **text;
    const char *at = *text + 1;

    for (; *at != mark; at++) {
        if (*at == '\0') {
            return error_set(error, "a %c is not closed", mark);
        }
        at += *at == '\\' && (at[1] == mark || at[1] == '\\');
        buffer_add_char(field, *at);
    }
    *text = at + 1;
    return 0;
}

static int read_field(const char **text, const char *quotes, struct buffer *field,
                      struct error *error)
{
    if (is_at_end(text)) {
        return error_set(error, "a rule has three parts, as in: * alice physics,chemistry");
    }
    if (strchr(quotes, **text) != NULL) {
        return read_enclosed(text, field, error);
    }

    const size_t length = strcspn(*text, BLANKS);

    buffer_add(field, *text, length);
    *text += length;
    return 0;
}

static int read_result(const char *text, struct buffer *result, struct error *error)
{
    do {
        if (read_field(&text, "\"", result, error) < 0) {
            return -1;
        }
        if (is_at_end(&text)) {
            return 0;
        }
    } while (*text == ',' || (result->length > 0 && result->data[result->length - 1] == ','));
    return error_set(error,
                     "\"%.40s\" follows the result; put commas between groups, and quotes "
                     "around a name with blanks",
                     text);
}

static struct pattern *read_pattern(const char *source, const char **text, struct error *error)
{
    AUTO_FREE char *options = xstrndup(*text, strcspn(*text, BLANKS));
    AUTO_FREE char *whole = xasprintf("%s%s", strchr(options, 'U') ? "(?U)" : "", source);

    *text += strlen(options);
    if (options[strspn(options, "iU")] != '\0') {
        error_set(error,
                  "only i and U can follow a pattern; put a name that starts with / in quotes");
        return NULL;
    }
    return pattern_new(whole, options, error);
}

int user_map_add_line(struct user_map *map, const char *line, struct error *error)
{
    AUTO(rule) *rule = NEW(struct rule);
    AUTO_BUFFER method = { 0 };
    AUTO_BUFFER name = { 0 };
    AUTO_BUFFER result = { 0 };

    if (is_at_end(&line)) {
        return 0;
    }
    if (read_field(&line, "\"", &method, error) < 0) {
        return -1;
    }

    const bool has_pattern = !is_at_end(&line) && *line == '/';

    if (read_field(&line, "\"/", &name, error) < 0 ||
        (has_pattern && (rule->pattern = read_pattern(buffer_text(&name), &line, error)) == NULL) ||
        read_result(line, &result, error) < 0) {
        return -1;
    }
    if (map->rule_count == USER_MAP_RULE_LIMIT ||
        (has_pattern && map->patterned.count == USER_MAP_PATTERN_LIMIT)) {
        return error_set(error, "a map can have at most %d rules, and %d with patterns",
                         USER_MAP_RULE_LIMIT, USER_MAP_PATTERN_LIMIT);
    }

    AUTO_FREE char *key = key_of(buffer_text(&method), buffer_text(&name));

    rule->position = map->rule_count++;
    rule->method = xstrdup(buffer_text(&method));
    rule->result = xstrdup(buffer_text(&result));
    if (has_pattern) {
        ARRAY_PUSH(&map->patterned, TAKE(rule));
    } else if (map_get(&map->named, key) == NULL) {
        map_put(&map->named, key, TAKE(rule));
    }
    return 0;
}

/* userMap() */

static struct value look_up(const struct user_map *map, const char *method, const char *name)
{
    AUTO_FREE char *key = key_of(method, name);
    const struct rule *named = map_get(&map->named, key);

    ARRAY_FOREACH(item, &map->patterned) {
        const struct rule *rule = *item;

        if (named != NULL && named->position < rule->position) {
            break;
        }
        if (!evaluation_spend(1)) {
            return value_error();
        }

        const struct value fits = text_equal(rule->method, method)
                                      ? pattern_matches(rule->pattern, name)
                                      : value_boolean(false);

        if (fits.type != VALUE_BOOLEAN) {
            return fits;
        }
        if (fits.boolean) {
            return pattern_replace(rule->pattern, name, rule->result, (struct replacing){ 0 });
        }
    }
    return named ? evaluation_string(named->result, strlen(named->result)) : value_undefined();
}

/* `title` is a map's name, and perhaps a dot and a method. */
static struct value look_up_in(const char *title, const char *name)
{
    const char *dot = strchr(title, '.');
    AUTO_FREE char *map_name = xstrndup(title, strcspn(title, "."));
    const struct user_map *map = installed ? map_get(&installed->by_name, map_name) : NULL;

    if (!evaluation_spend((strlen(title) + strlen(name)) / EVALUATION_BYTES_PER_STEP)) {
        return value_error();
    }
    return map ? look_up(map, dot ? dot + 1 : "*", name) : value_undefined();
}

struct value function_user_map(const struct call *call)
{
    const struct value title = call->arguments[0];
    const struct value name = call->arguments[1];
    const struct value found = title.type == VALUE_STRING && name.type == VALUE_STRING
                                   ? look_up_in(title.string, name.string)
                                   : value_undefined();
    size_t count = 0;

    if (title.type == VALUE_ERROR || name.type == VALUE_ERROR || found.type == VALUE_ERROR) {
        return value_error();
    }
    if (call->count == 2) {
        return found;
    }

    const struct value *groups =
        found.type == VALUE_STRING ? function_string_list(found.string, ",", &count) : NULL;

    for (size_t i = 0; groups != NULL && i < count; i++) {
        if (text_equal_nocase(groups[i].string, function_string_or(call, 2, ""))) {
            return groups[i];
        }
    }
    if (groups != NULL && count > 0) {
        return groups[0];
    }
    return call->count == 4 ? call->arguments[3] : value_undefined();
}
