#include "lib/transfer/landing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/array.h"
#include "lib/base/file.h"
#include "lib/base/map.h"
#include "lib/base/text.h"
#include "lib/base/tree.h"
#include "lib/transfer/crew.h"

enum {
    LOOSE_DRAFTS = 4
};

struct arrival {
    struct place place; /* whose anchor is a folder that exists */
    char *draft;        /* NULL for a folder, and once it is renamed */
    mode_t mode;
};

struct landing {
    char *drafts_name;
    bool is_first_attempt;
    ARRAY(struct arrival) arrivals;
    struct map draft_folders; /* their paths, as keys */
    struct map changed_folders;
};

void place_release(struct place *place)
{
    free(TAKE(place->anchor));
    free(TAKE(place->rest));
}

static int fail_at(const struct place *place, struct error *error)
{
    const int number = errno;
    AUTO_FREE char *path = path_join(place->anchor, place->rest);
    struct stat status;

    if (number == ENOTDIR && *place->rest && lstat(path, &status) == 0 && S_ISLNK(status.st_mode)) {
        error_format(error, number,
                     "cannot write in %s: it is a link, which is followed only if "
                     "transfer_output_files or a remap names it",
                     path);
        return -1;
    }
    errno = number;
    return error_set_errno(error, "cannot write %s", *place->rest ? path : place->anchor);
}

/* Moves the last part of the anchor to the rest. */
static void shift(struct place *place)
{
    char *slash = strrchr(place->anchor, '/');
    AUTO_FREE char *rest = place->rest;

    ASSERT(slash != NULL);
    place->rest =
        *rest && slash[1] ? path_join(slash + 1, rest) : xstrdup(*rest ? rest : slash + 1);
    slash[slash == place->anchor] = '\0';
}

/* The same place, anchored at the nearest folder that exists. */
static struct place settle(const struct place *given, bool is_file)
{
    char *real = *given->rest == '\0' ? realpath(given->anchor, NULL) : NULL;
    struct place place = { real ? real : xstrdup(given->anchor), xstrdup(given->rest) };
    struct stat status;

    if (is_file && *place.rest == '\0') {
        shift(&place);
    }
    while (stat(place.anchor, &status) < 0 && errno == ENOENT) {
        shift(&place);
    }
    /* A folder has one folder of drafts, however its path is spelt. */
    if ((real = realpath(place.anchor, NULL)) != NULL) {
        free(place.anchor);
        place.anchor = real;
    }
    return place;
}

/* Opens the folder that the place's first `length` bytes of rest name, making what is missing. The
 * last is made with `mode`, less the umask. */
static int open_folder(struct landing *landing, const struct place *place, size_t length,
                       mode_t mode)
{
    AUTO_FREE char *rest = xstrndup(place->rest, length);
    AUTO_CLOSE int fd = open(place->anchor, O_PATH | O_DIRECTORY | O_CLOEXEC);

    for (char *next = *rest ? rest : NULL; next != NULL && fd >= 0;) {
        const char *part = strsep(&next, "/");
        AUTO_CLOSE int parent_fd = take_fd(&fd);

        if (mkdirat(parent_fd, part, next == NULL ? mode | S_IRWXU : ACCESSPERMS) == 0) {
            AUTO_FREE char *parent =
                xasprintf("%s/%.*s", place->anchor, (int)(part - rest), place->rest);

            map_put(&landing->changed_folders, parent, landing);
        } else if (errno != EEXIST && *part != '\0') {
            return -1;
        }
        fd = openat(parent_fd, *part ? part : ".", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    return take_fd(&fd);
}

static int make_folder(struct landing *landing, const struct place *place, mode_t mode)
{
    AUTO_CLOSE int fd = open_folder(landing, place, strlen(place->rest), mode & ACCESSPERMS);

    return fd < 0 ? -1 : 0;
}

/* Opens the folder that is to hold a file, and points `name` at the file's own. */
static int open_holder(struct landing *landing, const struct place *place, const char **name)
{
    const char *slash = strrchr(place->rest, '/');
    const int length = slash ? (int)(slash - place->rest) : 0;
    AUTO_FREE char *holder = xasprintf("%s/%.*s", place->anchor, length, place->rest);

    *name = slash ? slash + 1 : place->rest;
    map_put(&landing->changed_folders, holder, landing);
    return open_folder(landing, place, length, ACCESSPERMS);
}

static int create(int folder_fd, const char *name, mode_t mode)
{
    AUTO_CLOSE int fd = openat(folder_fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd >= 0) {
        (void)fchmod(fd, mode & ACCESSPERMS); /* some file systems have no modes */
    }
    return take_fd(&fd);
}

static int create_in_place(struct landing *landing, const struct place *place, mode_t mode)
{
    const char *name = NULL;
    AUTO_CLOSE int holder_fd = open_holder(landing, place, &name);

    if (holder_fd < 0 || (unlinkat(holder_fd, name, 0) < 0 && errno != ENOENT)) {
        return -1;
    }
    return create(holder_fd, name, mode);
}

static char *loose_draft(const char *folder, size_t number)
{
    return xasprintf("%s.%zu", folder, number);
}

static int make_draft_folder(struct landing *landing, const char *path)
{
    struct error ignored;

    if (map_get(&landing->draft_folders, path) != NULL) {
        return 0;
    }
    for (size_t number = 0; number < LOOSE_DRAFTS && !landing->is_first_attempt; number++) {
        AUTO_FREE char *left = loose_draft(path, number);

        (void)unlink(left);
    }
    if (mkdir(path, S_IRWXU) < 0) {
        if (errno != EEXIST) {
            return -1;
        }

        AUTO_CLOSE int old_fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

        if (old_fd < 0) {
            return -1;
        }
        (void)tree_empty(old_fd, &ignored);
    }
    map_put(&landing->draft_folders, path, landing);
    return 0;
}

/* A draft in a folder has this process's id in its name, so that a predecessor that has not quite
 * exited cannot rename it. That one may take the folder away, which is a failure that passes. */
static int create_draft(struct landing *landing, struct place *place, mode_t mode)
{
    AUTO_FREE char *path = path_join(place->anchor, place->rest);
    AUTO_FREE char *folder = path_join(place->anchor, landing->drafts_name);
    const size_t number = landing->arrivals.count;
    const bool is_loose = landing->is_first_attempt && number < LOOSE_DRAFTS;
    AUTO_FREE char *draft =
        is_loose ? loose_draft(folder, number) : xasprintf("%s/%d.%zu", folder, getpid(), number);
    struct stat status;

    /* Found now, this leaves the other files uncommitted too. */
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return -1;
    }
    if (!is_loose && make_draft_folder(landing, folder) < 0) {
        return -1;
    }

    const int fd = create(AT_FDCWD, draft, S_IRUSR | S_IWUSR);

    if (fd >= 0) {
        ARRAY_PUSH(&landing->arrivals, (struct arrival){ { TAKE(place->anchor), TAKE(place->rest) },
                                                         TAKE(draft),
                                                         mode | S_IFREG });
    } else if (errno == ENOENT || errno == EEXIST) {
        errno = EAGAIN;
    }
    return fd;
}

int landing_add_file(struct landing *landing, const struct place *place, mode_t mode,
                     struct error *error)
{
    AUTO_PLACE settled = { 0 };
    struct stat status;
    int fd = -1;

    /* Such as /dev/null, which is written to and not replaced. */
    if (*place->rest == '\0' && stat(place->anchor, &status) == 0 && !S_ISREG(status.st_mode)) {
        AUTO_CLOSE int opened = open(place->anchor, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

        fd = opened >= 0 && fcntl(opened, F_SETFL, 0) == 0 ? take_fd(&opened) : -1;
    } else {
        settled = settle(place, true);
        fd = landing->drafts_name ? create_draft(landing, &settled, mode)
                                  : create_in_place(landing, &settled, mode);
    }
    return fd >= 0 ? fd : fail_at(place, error);
}

int landing_add_folder(struct landing *landing, const struct place *place, mode_t mode,
                       struct error *error)
{
    AUTO_PLACE settled = settle(place, false);

    if (landing->drafts_name == NULL) {
        return make_folder(landing, &settled, mode) < 0 ? fail_at(place, error) : 0;
    }
    ARRAY_PUSH(
        &landing->arrivals,
        (struct arrival){ { TAKE(settled.anchor), TAKE(settled.rest) }, NULL, mode | S_IFDIR });
    return 0;
}

int landing_add_link(struct landing *landing, const struct place *place, const char *text,
                     struct error *error)
{
    const char *name = NULL;
    AUTO_CLOSE int holder_fd = open_holder(landing, place, &name);

    ASSERT(landing->drafts_name == NULL);
    if (holder_fd < 0 || (unlinkat(holder_fd, name, 0) < 0 && errno != ENOENT) ||
        symlinkat(text, holder_fd, name) < 0) {
        return fail_at(place, error);
    }
    return 0;
}

static int seal(size_t index, const void *context, struct error *error)
{
    const struct arrival *arrival = &((const struct landing *)context)->arrivals.items[index];

    if (!S_ISREG(arrival->mode)) {
        return 0;
    }

    AUTO_CLOSE int fd = open(arrival->draft, O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        return fail_at(&arrival->place, error);
    }
    (void)fchmod(fd, arrival->mode & ACCESSPERMS);
    return fsync(fd) < 0 ? fail_at(&arrival->place, error) : 0;
}

static int give_name(struct landing *landing, struct arrival *arrival)
{
    const char *name = NULL;
    AUTO_CLOSE int holder_fd = open_holder(landing, &arrival->place, &name);

    if (holder_fd < 0 || renameat(AT_FDCWD, arrival->draft, holder_fd, name) < 0) {
        return -1;
    }
    free(TAKE(arrival->draft));
    return 0;
}

static void remove_draft_folders(struct landing *landing)
{
    MAP_FOREACH(folder, &landing->draft_folders) {
        (void)rmdir(map_key(folder));
    }
    map_release(&landing->draft_folders);
}

static int sync_folder(size_t index, const void *context, struct error *error)
{
    return file_sync_folder(((const struct strings *)context)->items[index], error);
}

static int sync_changed_folders(const struct landing *landing, struct error *error)
{
    AUTO_STRINGS paths = { 0 };

    MAP_FOREACH(folder, &landing->changed_folders) {
        strings_add(&paths, map_key(folder));
    }
    return crew_work(paths.count, sync_folder, &paths, error);
}

int landing_commit(struct landing *landing, struct error *error)
{
    if (landing->drafts_name == NULL) {
        return 0;
    }
    if (crew_work(landing->arrivals.count, seal, landing, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(arrival, &landing->arrivals) {
        if (S_ISDIR(arrival->mode) && make_folder(landing, &arrival->place, arrival->mode) < 0) {
            return fail_at(&arrival->place, error);
        }
    }
    ARRAY_FOREACH(arrival, &landing->arrivals) {
        if (S_ISREG(arrival->mode) && give_name(landing, arrival) < 0) {
            return fail_at(&arrival->place, error);
        }
    }
    remove_draft_folders(landing);
    return sync_changed_folders(landing, error);
}

struct landing *landing_new(const char *drafts_name, bool is_first_attempt)
{
    struct landing *landing = NEW(struct landing);

    landing->drafts_name = drafts_name ? xstrdup(drafts_name) : NULL;
    landing->is_first_attempt = is_first_attempt;
    return landing;
}

void landing_free(struct landing *landing)
{
    if (landing == NULL) {
        return;
    }
    ARRAY_FOREACH(arrival, &landing->arrivals) {
        if (arrival->draft != NULL) {
            (void)unlink(arrival->draft);
        }
        free(arrival->draft);
        place_release(&arrival->place);
    }
    remove_draft_folders(landing);
    ARRAY_RELEASE(&landing->arrivals);
    map_release(&landing->changed_folders);
    free(landing->drafts_name);
    free(landing);
}
