#include "lib/daemon/revocations.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/format.h"
#include "lib/base/map.h"
#include "lib/base/text.h"
#include "lib/daemon/worker.h"

/* The longest list fits a frame. */
enum {
    ENTRY_LIMIT = 100 * 1000,
    VALUE_LIMIT_BYTES = 255,
    FILE_LIMIT_BYTES = ENTRY_LIMIT * (VALUE_LIMIT_BYTES + 32),
};

static const char *const claims[] = { "jti", "sub", "host" };
static const struct format file_format = { "revocations", 1 };

struct revocations {
    char *path;
    struct map entries;    /* of int64_t, the time, by "CLAIM VALUE" */
    struct worker *writer; /* made for the first change */
};

struct saving {
    const char *path;
    struct buffer text;
    int status;
    struct error error;
    revocations_done_fn *done;
    void *context;
};

static int load(struct revocations *list, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    if (file_read(list->path, FILE_LIMIT_BYTES, &text, error) < 0) {
        return error->number == ENOENT ? 0 : -1;
    }

    const char *entries = format_skip_heading(&file_format, buffer_text(&text), "it", error);

    return entries ? revocations_merge(list, entries, error) : -1;
}

struct revocations *revocations_open(const char *path, struct error *error)
{
    struct revocations *list = NEW(struct revocations);

    *list = (struct revocations){ .path = xstrdup(path), .entries.ignores_case = true };
    if (load(list, error) >= 0) {
        return list;
    }
    error_prefix(error, "cannot use the revocations in %s", path);
    MAP_FOREACH(entry, &list->entries) {
        free(map_value(entry));
    }
    map_release(&list->entries);
    free(list->path);
    free(list);
    return NULL;
}

/* Gives 1 if it was news. */
static int note(struct revocations *list, const char *key, int64_t until_s, struct error *error)
{
    int64_t *known_s = map_get(&list->entries, key);

    if (known_s != NULL && *known_s >= until_s) {
        return 0;
    }
    if (known_s == NULL && map_count(&list->entries) >= ENTRY_LIMIT) {
        return error_set(error, "there are %d revocations already; change the signing key instead",
                         ENTRY_LIMIT);
    }
    known_s = known_s ?: NEW(int64_t);
    *known_s = until_s;
    map_put(&list->entries, key, known_s);
    return 1;
}

int revocations_add(struct revocations *list, const char *claim, const char *value, int64_t until_s,
                    struct error *error)
{
    AUTO_FREE char *key = xasprintf("%s %s", claim, value);

    if (*value == '\0' || strlen(value) > VALUE_LIMIT_BYTES || strchr(value, '\n') != NULL) {
        return error_set(error, "a name to revoke is one line of 1 to %d bytes", VALUE_LIMIT_BYTES);
    }
    for (size_t i = 0; i < COUNT_OF(claims); i++) {
        if (text_equal(claim, claims[i])) {
            return note(list, key, until_s, error) < 0 ? -1 : 0;
        }
    }
    return error_set(error, "tokens cannot be revoked by \"%s\"", claim);
}

int revocations_merge(struct revocations *list, const char *text, struct error *error)
{
    AUTO_STRINGS lines = { 0 };
    int news = 0;

    text_split(text, "\n", &lines);
    ARRAY_FOREACH(line, &lines) {
        char *key = *line;
        int64_t until_s = 0;

        if (!text_to_integer(strsep(&key, " "), 0, INT64_MAX, &until_s) || key == NULL) {
            return error_set(error, "entry %td is not TIME CLAIM VALUE", line - lines.items + 1);
        }

        const int count = note(list, key, until_s, error);

        if (count < 0) {
            return -1;
        }
        news += count;
    }
    return news;
}

void revocations_print(const struct revocations *list, struct buffer *text)
{
    MAP_FOREACH(entry, &list->entries) {
        buffer_printf(text, "%" PRId64 " %s\n", *(const int64_t *)map_value(entry), map_key(entry));
    }
}

static void write_file(void *context)
{
    struct saving *saving = context;
    AUTO_FREE char *folder = xstrdup(saving->path);

    saving->status = file_make_lasting_folders(dirname(folder), 0700, &saving->error) < 0
                         ? -1
                         : file_replace(saving->path, buffer_text(&saving->text),
                                        saving->text.length, 0600, &saving->error);
}

static void on_written(void *context)
{
    AUTO_FREE struct saving *saving = context;

    buffer_release(&saving->text);
    saving->done(saving->status < 0 ? &saving->error : NULL, saving->context);
}

void revocations_save(struct revocations *list, revocations_done_fn *done, void *context)
{
    struct saving *saving = NEW(struct saving);

    *saving = (struct saving){ .path = list->path, .done = done, .context = context };
    format_add_heading(&file_format, &saving->text);
    revocations_print(list, &saving->text);
    list->writer = list->writer ?: worker_new();
    worker_run(list->writer, write_file, on_written, saving);
}

bool revocations_reach(const struct revocations *list, const char *claim, const char *value,
                       int64_t issued_s)
{
    AUTO_FREE char *key = xasprintf("%s %s", claim, value);
    const int64_t *until_s = map_get(&list->entries, key);

    return until_s != NULL && issued_s <= *until_s;
}

bool revocations_cover(const struct revocations *list, const struct token *token)
{
    for (size_t i = 0; i < COUNT_OF(claims); i++) {
        if (revocations_reach(list, claims[i], token_get(token, claims[i], ""),
                              token_issued_s(token))) {
            return true;
        }
    }
    return false;
}
