#include "lib/config/map_files.h"

#include <libgen.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/macro/lines.h"

static int read_lines(struct user_map *map, struct lines *lines, bool may_include,
                      struct error *error);

static int include(struct user_map *map, const struct lines *outer, const char *name,
                   struct error *error)
{
    AUTO_FREE char *outer_path = xstrdup(lines_name(outer));
    AUTO_FREE char *path = path_join(dirname(outer_path), name);
    AUTO(lines) *lines = lines_open_file(path, error);

    return lines ? read_lines(map, lines, false, error) : -1;
}

static int read_lines(struct user_map *map, struct lines *lines, bool may_include,
                      struct error *error)
{
    char *line = NULL;
    int status = 0;

    while ((status = lines_next(lines, &line, error)) > 0) {
        const char *text = text_trim(line);
        const char *included = text_after(text, "@include");

        if (included == NULL) {
            status = user_map_add_line(map, text, error);
        } else if (may_include) {
            status = include(map, lines, included + strspn(included, " \t"), error);
        } else {
            status = error_set(error, "only a map's own file can have @include");
        }
        if (status < 0) {
            return error_prefix(error, "%s, line %d", lines_name(lines), lines_number(lines));
        }
    }
    return status;
}

static int read_map(struct config *config, const char *name, struct user_map *map,
                    struct error *error)
{
    AUTO_FREE char *file_knob = xasprintf("CLASSAD_USER_MAPFILE_%s", name);
    AUTO_FREE char *data_knob = xasprintf("CLASSAD_USER_MAPDATA_%s", name);
    const char *path = config_text(config, file_knob);
    const char *data = config_text(config, data_knob);

    if (path == NULL && data == NULL) {
        return error_set(error, "set %s or %s", file_knob, data_knob);
    }
    if (path != NULL && *path != '/') {
        return error_set(error, "%s has to be a full path", file_knob);
    }

    AUTO(lines) *lines =
        path ? lines_open_file(path, error) : lines_open_text(data, strlen(data), data_knob);

    return lines ? read_lines(map, lines, path != NULL, error) : -1;
}

struct user_maps *map_files_read(struct config *config, const char *subsystem, struct error *error)
{
    AUTO_FREE char *knob = xasprintf("%s_CLASSAD_USER_MAP_NAMES", subsystem);
    AUTO(user_maps) *maps = user_maps_new();
    AUTO_STRINGS names = { 0 };

    config_list(config, knob, &names);
    ARRAY_FOREACH(name, &names) {
        if (read_map(config, *name, user_maps_open(maps, *name), error) < 0) {
            error_prefix(error, "the map %s of %s", *name, knob);
            return NULL;
        }
    }
    return TAKE(maps);
}
