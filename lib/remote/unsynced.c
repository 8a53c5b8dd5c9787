#include "lib/remote/unsynced.h"

#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
    PATH_LIMIT = 256
};

static void add(struct unsynced *unsynced, const char *path)
{
    if (!unsynced->is_everything) {
        map_put(&unsynced->paths, path, unsynced);
    }
    if (map_count(&unsynced->paths) > PATH_LIMIT) {
        map_release(&unsynced->paths);
        unsynced->is_everything = true;
    }
}

static void add_folder_of(struct unsynced *unsynced, const char *path)
{
    AUTO_FREE char *folder = xstrndup(path, strrchr(path, '/') - path);

    add(unsynced, folder);
}

static void note_move(struct unsynced *unsynced, const char *from, const char *to)
{
    AUTO_STRINGS moved = { 0 };

    MAP_FOREACH(entry, &unsynced->paths) {
        if (path_beneath(from, map_key(entry)) != NULL) {
            ARRAY_PUSH(&moved, xasprintf("%s%s", to, map_key(entry) + strlen(from)));
            map_remove(&unsynced->paths, map_key(entry));
        }
    }
    ARRAY_FOREACH(path, &moved) {
        add(unsynced, *path);
    }
    add_folder_of(unsynced, from);
}

void unsynced_note(struct unsynced *unsynced, const struct call *call)
{
    if (call->path == NULL) {
        return;
    }
    if (call->kind == CALL_SYNC || call->kind == CALL_REMOVE) {
        map_remove(&unsynced->paths, call->path);
    }
    if (!call_changes_anything(call)) {
        return;
    }
    if (call->kind == CALL_RENAME) {
        note_move(unsynced, call->other, call->path);
    } else if (call->kind != CALL_REMOVE && call->kind != CALL_SYMLINK) {
        add(unsynced, call->path);
    }
    if (call_changes_names(call)) {
        add_folder_of(unsynced, call->path);
    }
}

bool unsynced_is_empty(const struct unsynced *unsynced)
{
    return !unsynced->is_everything && map_count(&unsynced->paths) == 0;
}

void unsynced_clear(struct unsynced *unsynced)
{
    map_release(&unsynced->paths);
    unsynced->is_everything = false;
}
