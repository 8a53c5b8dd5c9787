#include "lib/job/remote_paths.h"

#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

enum {
    LISTED_LIMIT = 1000
};

/* The processes that confine and measure a job share its mounts, and believe what is in these. */
static const char *const system_folders[] = {
    "/bin",     "/dev",       "/etc",      "/lib",         "/lib64",
    "/proc",    "/run",       "/sbin",     "/sys",         "/usr/bin",
    "/usr/lib", "/usr/lib64", "/usr/sbin", "/usr/libexec", "/usr/share",
};

bool path_is_in_system(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(system_folders); i++) {
        if (path_beneath(system_folders[i], path) != NULL) {
            return true;
        }
    }
    return false;
}

bool path_covers_system(const char *path)
{
    return text_equal(path, "/") || text_equal(path, "/usr") || path_is_in_system(path);
}

bool job_is_standard(const struct classad *job)
{
    return classad_integer(job, "JobUniverse", 0) == JOB_UNIVERSE_STANDARD;
}

static void add(struct remote_paths *paths, const struct classad *job, const char *written,
                struct remote_path kind)
{
    kind.path = path_plain(classad_string(job, "Iwd", "/"), written);
    ARRAY_PUSH(paths, kind);
}

/* A program or an input among the system's files is the execute host's. */
static void add_own_files(struct remote_paths *paths, const struct classad *job)
{
    static const struct {
        const char *attribute;
        const char *is_sent;
        struct remote_path kind;
    } files[] = {
        { "Cmd", "TransferExecutable", { .missing = HOLD_CANNOT_EXECUTE } },
        { "In", "TransferIn", { .missing = HOLD_CANNOT_OPEN_INPUT } },
        { "Out", "TransferOut", { NULL, true, true, HOLD_CANNOT_OPEN_OUTPUT } },
        { "Err", "TransferErr", { NULL, true, true, HOLD_CANNOT_OPEN_OUTPUT } },
    };

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *written = classad_string(job, files[i].attribute, "");
        AUTO_FREE char *path = path_plain(classad_string(job, "Iwd", "/"), written);

        if (*written != '\0' && classad_boolean(job, files[i].is_sent, true) &&
            !text_equal(path, "/dev/null") &&
            (files[i].kind.is_stream || !path_is_in_system(path))) {
            add(paths, job, path, files[i].kind);
        }
    }
}

static int add_listed(struct remote_paths *paths, const struct classad *job, const char *attribute,
                      struct remote_path kind, struct error *error)
{
    AUTO_STRINGS listed = { 0 };

    text_split(classad_string(job, attribute, ""), ",", &listed);
    if (listed.count > LISTED_LIMIT) {
        return error_set(error, "a list names %zu paths, and the limit is %d; name their folder",
                         listed.count, LISTED_LIMIT);
    }
    ARRAY_FOREACH(written, &listed) {
        add(paths, job, text_trim(*written), kind);
    }
    return 0;
}

static int compare(const void *left, const void *right)
{
    const struct remote_path *a = left;
    const struct remote_path *b = right;

    return strcmp(a->path, b->path) ?: b->is_stream - a->is_stream;
}

static int check(const struct remote_paths *paths, struct error *error)
{
    size_t count = 0;
    size_t bytes = 0;

    ARRAY_FOREACH(each, paths) {
        if (path_covers_system(each->path)) {
            return error_set(error,
                             "%s cannot be served, since it would hide the execute host's own "
                             "system; use a folder of yours",
                             each->path);
        }
        if (remote_paths_find(paths, each->path, false) == each) {
            count++;
            bytes += strlen(each->path) + 1;
        }
        if (count > REMOTE_PATH_LIMIT || bytes > REMOTE_PATHS_LIMIT_BYTES) {
            return error_set(error,
                             "a job can be served at most %d separate paths, of %d bytes in all; "
                             "name a folder that holds several",
                             REMOTE_PATH_LIMIT, REMOTE_PATHS_LIMIT_BYTES);
        }
    }
    return 0;
}

int remote_paths_of(const struct classad *job, struct remote_paths *paths, struct error *error)
{
    static const struct {
        const char *attribute;
        struct remote_path kind;
    } lists[] = {
        { "RemotePaths", { .is_writable = true, .missing = HOLD_INPUT_FAILED } },
        { "RemoteInputPaths", { .missing = HOLD_INPUT_FAILED } },
        { "RemoteStreamPaths", { NULL, true, true, HOLD_CANNOT_OPEN_OUTPUT } },
    };

    add(paths, job, ".",
        (struct remote_path){ .is_writable = true, .missing = HOLD_BAD_INITIAL_FOLDER });
    add_own_files(paths, job);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (add_listed(paths, job, lists[i].attribute, lists[i].kind, error) < 0) {
            return -1;
        }
    }
    qsort(paths->items, paths->count, sizeof(*paths->items), compare);
    return check(paths, error);
}

void remote_paths_release(struct remote_paths *paths)
{
    ARRAY_FOREACH(each, paths) {
        free(each->path);
    }
    ARRAY_RELEASE(paths);
}

const struct remote_path *remote_paths_find(const struct remote_paths *paths, const char *path,
                                            bool must_be_writable)
{
    ARRAY_FOREACH(each, paths) {
        if ((each->is_writable || !must_be_writable) && path_beneath(each->path, path) != NULL) {
            return each;
        }
    }
    return NULL;
}
