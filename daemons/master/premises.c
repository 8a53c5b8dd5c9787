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
#include "lib/classad/ad_writer.h"
#include "lib/daemon/log.h"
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

/* The master that made it may have died before its sync. What a site has made may lie in a folder
 * that cannot be opened, and needs none. */
static bool exists_for_good(const char *path)
{
    if (access(path, F_OK) < 0) {
        return false;
    }
    (void)file_sync_name(path, &(struct error){ 0 });
    return true;
}

static int make_folder(const struct site *site, const struct folder *folder, struct error *error)
{
    const char *path = config_text(site->config, folder->knob);

    if (path == NULL || path[0] != '/') {
        return error_set(error, "%s is \"%s\"; it has to be a folder's full path", folder->knob,
                         path ? path : "");
    }
    if (exists_for_good(path)) {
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
    if (!service_is_listed(site->config, SERVICE_COLLECTOR) || exists_for_good(path) ||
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

/* Our own commands read only the first line. */
static char *address_text(const struct site *site, const char *address)
{
    return xasprintf("%s\n%s\n$CondorPlatform: %s-Linux $\n", address, CONDOR_VERSION,
                     config_text(site->config, "ARCH") ?: "");
}

/* The ad by which HTCondor's programs know their host's schedd. */
static char *schedd_ad_text(const struct site *site, const char *address)
{
    AUTO_FREE char *name = service_instance_name(site->config, SERVICE_SCHEDD);
    AUTO(classad) *ad = classad_new();
    AUTO_BUFFER text = { 0 };

    classad_set_string(ad, "MyType", service_names[SERVICE_SCHEDD].ad_type);
    classad_set_string(ad, "Name", name);
    classad_set_string(ad, "Machine", site_text(site, "FULL_HOSTNAME"));
    classad_set_string(ad, "MyAddress", address);
    classad_set_string(ad, "CondorVersion", CONDOR_VERSION);
    classad_print_long(ad, &text);
    return buffer_take(&text);
}

static const struct address_file {
    const char *knob; /* NULL for the host's own */
    enum service service;
    char *(*compose)(const struct site *site, const char *address);
} address_files[] = {
    { NULL, SERVICE_MASTER, address_text },
    { "COLLECTOR_ADDRESS_FILE", SERVICE_COLLECTOR, address_text },
    { "SCHEDD_ADDRESS_FILE", SERVICE_SCHEDD, address_text },
    { "SCHEDD_DAEMON_AD_FILE", SERVICE_SCHEDD, schedd_ad_text },
};

/* NULL if this host has no such file. The caller frees it. */
static char *path_of(const struct site *site, const struct address_file *file)
{
    if (file->knob == NULL) {
        return address_file_of_host(site->config);
    }

    const char *path = config_text(site->config, file->knob);

    return path && service_is_listed(site->config, file->service) ? xstrdup(path) : NULL;
}

int premises_publish_address(const struct site *site, const struct address *address,
                             struct error *error)
{
    AUTO_FREE char *of_host = address_format(address, NULL);
    AUTO_FREE char *of_socket = address_format(address, service_names[SERVICE_SCHEDD].name);
    AUTO_FREE char *of_schedd = address_without_udp(of_socket);

    for (size_t i = 0; i < COUNT_OF(address_files); i++) {
        const struct address_file *file = &address_files[i];
        AUTO_FREE char *path = path_of(site, file);
        AUTO_FREE char *text =
            file->compose(site, file->service == SERVICE_SCHEDD ? of_schedd : of_host);

        if (path == NULL || file_replace(path, text, strlen(text), 0644, error) == 0) {
            continue;
        }
        /* A pool works without those, and has to start on a full SPOOL. */
        if (file->service != SERVICE_SCHEDD) {
            return -1;
        }
        log_warning("%s: %s", file->knob, error->message);
    }
    return 0;
}

void premises_retract_address(const struct site *site)
{
    for (size_t i = 0; i < COUNT_OF(address_files); i++) {
        AUTO_FREE char *path = path_of(site, &address_files[i]);

        if (path != NULL) {
            (void)unlink(path);
        }
    }
}
