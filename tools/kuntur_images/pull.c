#include "tools/kuntur_images/pull.h"

#include <fcntl.h>
#include <ftw.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/words.h"
#include "lib/classad/codec.h"
#include "lib/daemon/runtime.h"
#include "lib/job/image.h"
#include "tools/kuntur_images/cache.h"
#include "tools/kuntur_images/run.h"

/* Apptainer keeps what it has fetched here, in the layout of the OCI's specification. */
#define LAYOUT "cache/blob"

enum {
    OPEN_FOLDERS = 32
};

static json_t *load_blob(const char *folder, const json_t *descriptor)
{
    const char *digest = json_string_value(json_object_get(descriptor, "digest"));
    const char *hash = digest ? text_after(digest, "sha256:") : NULL;
    AUTO_FREE char *path = xasprintf("%s/" LAYOUT "/blobs/sha256/%s", folder, hash ? hash : "");

    return hash != NULL && strchr(hash, '/') == NULL ? json_load_file(path, 0, NULL) : NULL;
}

/* The scripts that Apptainer makes of these need a shell, and let that expand what they hold. */
static int read_configuration(const char *folder, struct classad *ad, struct error *error)
{
    static const char *const names[] = { "Entrypoint", "Cmd", "Env" };
    AUTO_FREE char *path = path_join(folder, LAYOUT "/index.json");
    json_auto_t *index = json_load_file(path, 0, NULL);
    json_auto_t *manifest =
        load_blob(folder, json_array_get(json_object_get(index, "manifests"), 0));
    json_auto_t *blob = load_blob(folder, json_object_get(manifest, "config"));

    if (blob == NULL) {
        return error_set(error, "Apptainer has not kept its configuration, as 1.3 and later do");
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *list = json_object_get(json_object_get(blob, "config"), names[i]);
        AUTO_BUFFER words = { 0 };

        for (size_t at = 0; at < json_array_size(list); at++) {
            words_add(&words, json_string_value(json_array_get(list, at)) ?: "");
        }
        classad_set_string(ad, names[i], buffer_text(&words));
    }
    return 0;
}

static int fetch(const char *apptainer, const char *folder, const char *name, struct classad *ad,
                 struct error *error)
{
    const char *const build[] = { "build", "--fix-perms", "--sandbox", IMAGE_ROOT, name, NULL };
    const char *const pull[] = { "pull", "--disable-cache", "pulled.sif", name, NULL };
    AUTO_FREE char *sif = path_join(folder, "pulled.sif");

    if (text_after(name, DOCKER_SCHEME) != NULL) {
        return run_apptainer(apptainer, folder, build, error) < 0
                   ? -1
                   : read_configuration(folder, ad, error);
    }
    return run_apptainer(apptainer, folder, pull, error) < 0
               ? -1
               : unpack_sif(apptainer, sif, folder, error);
}

/* The files are this account's. None may run as it, and no job may change what another will use.
 * The walk sees a folder before it lists it, and --fix-perms has made that possible. */
static int make_public(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    const bool is_folder = S_ISDIR(status->st_mode);

    (void)place;
    if (kind == FTW_DNR || kind == FTW_NS) {
        return -1;
    }
    if (S_ISLNK(status->st_mode)) {
        return 0;
    }
    if (!is_folder && !S_ISREG(status->st_mode)) {
        return unlink(path);
    }
    return chmod(path, is_folder || (status->st_mode & 0111) != 0 ? 0755 : 0644);
}

int pull_image(const char *apptainer, const char *cache, const char *name, struct classad *answer,
               struct error *error)
{
    AUTO_DRAFT_FOLDER work = { .fd = -1 };
    AUTO_DRAFT_FOLDER result = { .fd = -1 };
    AUTO(classad) *ad = classad_new();
    AUTO_BUFFER text = { 0 };

    if (!image_is_pulled(name)) {
        return error_set(error, "a host does not pull such a name");
    }
    if (draft_folder_make(&work, cache, error) < 0 ||
        draft_folder_make(&result, cache, error) < 0 ||
        fetch(apptainer, work.path, name, ad, error) < 0) {
        return -1;
    }

    AUTO_FREE char *root = path_join(work.path, IMAGE_ROOT);
    AUTO_FREE char *ad_path = path_join(result.path, IMAGE_AD_FILE);
    AUTO_FREE char *folder = path_join(cache, strrchr(result.path, '/') + strlen("/."));

    classad_set_string(ad, "Name", name);
    classad_encode(ad, CLASSAD_WHOLE, &text);
    if (file_replace(ad_path, text.data, text.length, 0644, error) < 0) {
        return -1;
    }
    if (nftw(root, make_public, OPEN_FOLDERS, FTW_PHYS) != 0 ||
        renameat(AT_FDCWD, root, result.fd, IMAGE_ROOT) < 0 || syncfs(result.fd) < 0 ||
        fchmod(result.fd, 0755) < 0 || rename(result.path, folder) < 0) {
        return error_set_errno(error, "cannot put it in %s", cache);
    }
    classad_set_string(answer, "Folder", folder);
    return 0;
}
