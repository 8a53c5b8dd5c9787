#include "daemons/master/premises.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/auth/signing_key.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/version.h"
#include "lib/wire/service.h"

enum {
    KEY_BYTES = 64
};

struct folder {
    const char *knob;
    mode_t mode;
    bool is_for_daemons; /* in a system pool condor owns it; root keeps the others */
};

static const struct folder folders[] = {
    { "LOG", 0755, true },      { "SPOOL", 0711, true }, { "SEC_PASSWORD_DIRECTORY", 0700, true },
    { "EXECUTE", 0755, false }, { "RUN", 0755, false },  { "LOCK", 0755, false },
};

static int give_to_daemons(const struct site *site, const char *path, struct error *error)
{
    if (!site->is_personal && lchown(path, site->account.uid, site->account.gid) < 0) {
        return error_set_errno(error, "cannot give %s to %s", path, site->account.name);
    }
    return 0;
}

static int make_folder(const struct site *site, const struct folder *folder, struct error *error)
{
    const char *path = config_text(site->config, folder->knob);

    if (path == NULL || path[0] != '/') {
        return error_set(error, "%s is \"%s\"; it has to be a folder's full path", folder->knob,
                         path ? path : "");
    }
    if (access(path, F_OK) == 0) {
        return 0;
    }
    if (file_make_lasting_folders(path, folder->mode, error) < 0) {
        return error_prefix(error, "%s", folder->knob);
    }
    return folder->is_for_daemons ? give_to_daemons(site, path, error) : 0;
}

int premises_occupy(const struct site *site, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (make_folder(site, &folders[i], error) < 0) {
            return -1;
        }
    }

    AUTO_FREE char *path = path_join(site_text(site, "LOCK"), "master.lock");
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0) {
        (void)take_fd(&fd);
        return 0;
    }
    if (errno == EWOULDBLOCK) {
        error_format(error, EWOULDBLOCK, "this pool is running already (its master holds %s)",
                     path);
        return -1;
    }
    return error_set_errno(error, "cannot lock %s", path);
}

int premises_make_key(const struct site *site, struct error *error)
{
    const char *path = site_text(site, "SEC_TOKEN_POOL_SIGNING_KEY_FILE");
    AUTO_BUFFER key = { 0 };

    /* A pool that has moved on to another key may have retired this one. */
    if (!service_is_listed(site->config, SERVICE_COLLECTOR) || access(path, F_OK) == 0 ||
        !text_equal(key_place_of(site->config).first, POOL_KEY_NAME)) {
        return 0;
    }
    format_add_heading(SIGNING_KEY_FORMAT, &key);
    if (getrandom(buffer_reserve(&key, KEY_BYTES), KEY_BYTES, 0) != KEY_BYTES) {
        return error_set_errno(error, "cannot get random bytes for the signing key");
    }
    buffer_advance(&key, KEY_BYTES);

    const int status = file_replace(path, key.data, key.length, 0600, error);

    explicit_bzero(key.data, key.length);
    return status < 0 ? -1 : give_to_daemons(site, path, error);
}

static void list_address_files(const struct site *site, struct strings *paths)
{
    const char *collector_path = config_text(site->config, "COLLECTOR_ADDRESS_FILE");

    ARRAY_PUSH(paths, address_file_of_host(site->config));
    if (collector_path != NULL && service_is_listed(site->config, SERVICE_COLLECTOR)) {
        strings_add(paths, collector_path);
    }
}

int premises_publish_address(const struct site *site, const struct address *address,
                             struct error *error)
{
    AUTO_FREE char *formatted = address_format(address, NULL);
    AUTO_FREE char *text = xasprintf("%s\n%s\n", formatted, CONDOR_VERSION);
    AUTO_STRINGS paths = { 0 };

    list_address_files(site, &paths);
    ARRAY_FOREACH(path, &paths) {
        if (file_replace(*path, text, strlen(text), 0644, error) < 0) {
            return -1;
        }
    }
    return 0;
}

void premises_retract_address(const struct site *site)
{
    AUTO_STRINGS paths = { 0 };

    list_address_files(site, &paths);
    ARRAY_FOREACH(path, &paths) {
        (void)unlink(*path);
    }
}
