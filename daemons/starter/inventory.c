#include "daemons/starter/inventory.h"

#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/transfer/plan.h"

enum {
    /* Inputs are made to look this old, so that any write changes their time, however coarse. */
    BACKDATING_S = 2,
    LEFTOVERS_NAMED = 10,
};

static int is_jobs(const struct dirent *entry)
{
    return !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..") &&
           !plan_is_private_name(entry->d_name);
}

/* Adds the names at the top of the sandbox, but for Kuntur's own. */
static int list_top(const char *sandbox, struct strings *names, struct error *error)
{
    AUTO_FREE struct dirent **entries = NULL;
    const int count = scandir(sandbox, &entries, is_jobs, alphasort);

    for (int i = 0; i < count; i++) {
        strings_add(names, entries[i]->d_name);
        free(entries[i]);
    }
    return count < 0 ? error_set_errno(error, "cannot list %s", sandbox) : 0;
}

int inventory_take(struct inventory *inventory, const char *sandbox, struct error *error)
{
    AUTO_STRINGS names = { 0 };

    if (list_top(sandbox, &names, error) < 0) {
        return -1;
    }
    clock_gettime(CLOCK_REALTIME, &inventory->time);
    ARRAY_FOREACH(name, &names) {
        const struct timespec times[] = { { 0, UTIME_OMIT },
                                          { inventory->time.tv_sec - BACKDATING_S, 0 } };
        AUTO_FREE char *path = path_join(sandbox, *name);
        AUTO_FREE struct stat *status = NEW(struct stat);

        if (utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) < 0 || lstat(path, status) < 0) {
            return error_set_errno(error, "cannot look at %s", path);
        }
        free(map_put(&inventory->entries, *name, TAKE(status)));
    }
    inventory->is_taken = true;
    return 0;
}

void inventory_release(struct inventory *inventory)
{
    MAP_FOREACH(entry, &inventory->entries) {
        free(map_value(entry));
    }
    map_release(&inventory->entries);
    inventory->is_taken = false;
}

static bool is_unchanged(const struct stat *before, const struct stat *now)
{
    return before != NULL && before->st_ino == now->st_ino && before->st_size == now->st_size &&
           before->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           before->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

int inventory_add_changes(const struct inventory *inventory, const char *sandbox,
                          struct packing_list *list, struct error *error)
{
    AUTO_STRINGS names = { 0 };

    if (list_top(sandbox, &names, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(name, &names) {
        AUTO_FREE char *path = path_join(sandbox, *name);
        struct stat status;

        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            !is_unchanged(map_get(&inventory->entries, *name), &status) &&
            packing_list_add(list, path, *name, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static bool is_after(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Stops once it has more than will be named. */
static void find_leftovers(const struct inventory *inventory, const char *sandbox, const char *name,
                           struct strings *found)
{
    const bool is_input = map_get(&inventory->entries, name) != NULL;
    AUTO_FREE char *path = path_join(sandbox, name);
    FTS *walk = fts_open((char *[]){ path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);

    if (walk == NULL) {
        return;
    }
    /* glibc cannot close a walk that was never read. */
    for (FTSENT *entry; (entry = fts_read(walk)) != NULL && found->count <= LEFTOVERS_NAMED;) {
        const char *inner = entry->fts_path + strlen(path) - strlen(name);

        /* These are the job's /tmp and /var/tmp. */
        if (text_equal(inner, "tmp") || text_equal(inner, "var/tmp")) {
            (void)fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_F && entry->fts_level > 0 &&
                   (!is_input || is_after(entry->fts_statp->st_ctim, inventory->time))) {
            strings_add(found, inner);
        }
    }
    (void)fts_close(walk);
}

void inventory_name_leftovers(const struct inventory *inventory, const char *sandbox,
                              struct buffer *out)
{
    AUTO_STRINGS names = { 0 };
    AUTO_STRINGS found = { 0 };
    struct error ignored;

    (void)list_top(sandbox, &names, &ignored);
    ARRAY_FOREACH(name, &names) {
        find_leftovers(inventory, sandbox, *name, &found);
    }
    for (size_t i = 0; i < found.count; i++) {
        buffer_printf(out, "%s%s",
                      i == 0 ? "Left behind in subfolders, which only transfer_output_files brings "
                               "back: "
                             : ", ",
                      i < LEFTOVERS_NAMED ? found.items[i] : "and more");
    }
}
