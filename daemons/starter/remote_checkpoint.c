/* A manifest is a list of entries, each ended by a NUL: the checkpoint's number, and then for each
 * file or folder its mode and its name. */
#include "daemons/starter/remote_checkpoint.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

#define MANIFEST ".condor_checkpoint"

enum {
    MANIFEST_LIMIT_BYTES = 1024 * 1024 * 1024
};

static char *folder_url(const struct staging *staging, int64_t number)
{
    return xasprintf("%s/%04lld", staging->plan->checkpoint_url, (long long)number);
}

int remote_checkpoint_save(struct staging *staging, const struct packing_list *list,
                           struct error *error)
{
    const int64_t number = staging->checkpoint_number + 1;
    AUTO_FREE char *base = folder_url(staging, number);
    AUTO_FREE char *path = path_join(staging->sandbox->path, MANIFEST);
    AUTO_PACKING_LIST sent = { 0 };
    AUTO_URL_PAIRS uploads = { 0 };
    AUTO_BUFFER manifest = { 0 };

    buffer_printf(&manifest, "%lld%c", (long long)number, '\0');
    ARRAY_FOREACH(parcel, list) {
        buffer_printf(&manifest, "%u%c%s%c", parcel->mode, '\0', parcel->name, '\0');
        if (S_ISREG(parcel->mode)) {
            url_pairs_add(&uploads, base, parcel->name, parcel->path);
        }
    }
    if (staging_move_urls(staging, &uploads, error) < 0) {
        return -1;
    }
    /* The shadow may adopt the manifest without our hearing so, and its files must then stay. */
    staging->checkpoint_number = number;
    if (file_replace(path, manifest.data, manifest.length, S_IRUSR, error) < 0 ||
        packing_list_add(&sent, path, MANIFEST, error) < 0) {
        return staging_fail(staging, error);
    }
    return staging_send(staging, CARGO_CHECKPOINT, &sent, error);
}

static int read_manifest(struct staging *staging, const char *path, struct packing_list *list,
                         struct error *error)
{
    AUTO_BUFFER manifest = { 0 };

    if (file_read(path, MANIFEST_LIMIT_BYTES, &manifest, error) < 0) {
        return -1;
    }

    const char *next = buffer_text(&manifest);
    const char *end = next + manifest.length;
    bool is_sound = text_to_integer(next, 0, INT32_MAX, &staging->checkpoint_number);

    while (is_sound && (next += strlen(next) + 1) < end) {
        int64_t mode = 0;

        is_sound = text_to_integer(next, 0, UINT16_MAX, &mode) &&
                   (next += strlen(next) + 1) < end && transfer_name_is_safe(next);
        if (is_sound) {
            ARRAY_PUSH(list, (struct parcel){ path_join(staging->sandbox->path, next),
                                              xstrdup(next), (mode_t)mode, 0 });
        }
    }
    return is_sound ? 0 : error_set(error, "the manifest of the last checkpoint is damaged");
}

int remote_checkpoint_restore(struct staging *staging, struct error *error)
{
    AUTO_FREE char *path = path_join(staging->sandbox->path, MANIFEST);
    AUTO_PACKING_LIST list = { 0 };
    AUTO_URL_PAIRS downloads = { 0 };

    if (access(path, F_OK) < 0) {
        return 0;
    }
    if (read_manifest(staging, path, &list, error) < 0) {
        return staging_fail(staging, error);
    }

    AUTO_FREE char *base = folder_url(staging, staging->checkpoint_number);

    ARRAY_FOREACH(parcel, &list) {
        if (S_ISREG(parcel->mode)) {
            url_pairs_add(&downloads, base, parcel->name, parcel->path);
        } else if (file_make_folders(parcel->path, S_IRWXU, error) < 0) {
            return staging_fail(staging, error);
        }
    }
    if (staging_move_urls(staging, &downloads, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(parcel, &list) {
        (void)chmod(parcel->path, parcel->mode & ACCESSPERMS);
    }
    return 0;
}
