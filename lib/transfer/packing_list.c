#include "lib/transfer/packing_list.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

static int add_found(struct packing_list *list, const char *path, const char *name,
                     const struct stat *status, struct error *error);

static int add_inner(struct packing_list *list, const char *path, const char *name,
                     struct error *error)
{
    struct stat status;

    if (lstat(path, &status) < 0) {
        return error_set_errno(error, "cannot read %s", path);
    }

    const bool is_link = S_ISLNK(status.st_mode);

    if (is_link && list->keeps_links) {
        return add_found(list, path, name, &status, error);
    }
    if (is_link && stat(path, &status) < 0) {
        return errno == ENOENT ? 0 : error_set_errno(error, "cannot follow the link %s", path);
    }
    if (is_link && S_ISDIR(status.st_mode)) {
        error_format(error, EISDIR,
                     "%s is a link to a folder, inside a folder; send a tar archive instead", path);
        return -1;
    }
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        return 0;
    }
    return add_found(list, path, name, &status, error);
}

static int is_inner(const struct dirent *entry)
{
    return !text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..");
}

static int add_contents(struct packing_list *list, const char *path, const char *name,
                        struct error *error)
{
    AUTO_FREE struct dirent **entries = NULL;
    const int count = scandir(path, &entries, is_inner, alphasort);
    int result = count < 0 ? error_set_errno(error, "cannot list %s", path) : 0;

    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *inner_path = path_join(path, entry->d_name);
        AUTO_FREE char *inner_name = path_join(name, entry->d_name);

        if (result == 0 || (list->is_lenient && list->count < PARCEL_LIMIT)) {
            result = add_inner(list, inner_path, inner_name, error);
        }
    }
    return result;
}

static int add_found(struct packing_list *list, const char *path, const char *name,
                     const struct stat *status, struct error *error)
{
    const bool is_folder = S_ISDIR(status->st_mode);

    if (list->count >= PARCEL_LIMIT) {
        error_format(error, E2BIG, "with %s there are more than %d files; send a tar archive", path,
                     PARCEL_LIMIT);
        return -1;
    }
    if (list->is_lenient && access(path, R_OK) < 0) {
        return 0;
    }
    if (*name != '\0') {
        ARRAY_PUSH(list, (struct parcel){ xstrdup(path), xstrdup(name), status->st_mode,
                                          is_folder ? 0 : status->st_size });
    }
    return is_folder ? add_contents(list, path, name, error) : 0;
}

static int add_named(struct packing_list *list, const char *path, const char *name,
                     struct error *error)
{
    struct stat status;

    if (stat(path, &status) < 0) {
        path_refresh(path);
        if (stat(path, &status) < 0) {
            return error_set_errno(error, "cannot read %s", path);
        }
    }
    if (!S_ISDIR(status.st_mode) && (*name == '\0' || !S_ISREG(status.st_mode))) {
        error_format(error, *name ? EINVAL : ENOTDIR, "%s is not a %sfolder", path,
                     *name ? "file or a " : "");
        return -1;
    }
    return add_found(list, path, name, &status, error);
}

int packing_list_add(struct packing_list *list, const char *path, const char *name,
                     struct error *error)
{
    return add_named(list, path, name, error) < 0 && !list->is_lenient ? -1 : 0;
}

void packing_list_filter(struct packing_list *list,
                         bool (*keeps)(const struct parcel *parcel, void *context), void *context)
{
    size_t kept = 0;

    ARRAY_FOREACH(parcel, list) {
        if (keeps(parcel, context)) {
            list->items[kept++] = *parcel;
        } else {
            free(parcel->path);
            free(parcel->name);
        }
    }
    list->count = kept;
}

int packing_list_check_size(const struct packing_list *list, int64_t limit_bytes,
                            struct error *error)
{
    int64_t left = limit_bytes;

    ARRAY_FOREACH(parcel, list) {
        if (parcel->size > left) {
            error_format(error, EMSGSIZE,
                         "with %s the files come to more than the limit of %lld MB", parcel->path,
                         (long long)(limit_bytes >> 20));
            return -1;
        }
        left -= parcel->size;
    }
    return 0;
}

void packing_list_release(struct packing_list *list)
{
    ARRAY_FOREACH(parcel, list) {
        free(parcel->path);
        free(parcel->name);
    }
    ARRAY_RELEASE(list);
}
