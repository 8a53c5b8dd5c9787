/* files.c - checks the pool's folders, keys, tokens and accounts. */
#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/auth/signing_key.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/wire/service.h"
#include "tools/condor_doctor/doctor.h"

enum {
    SCARCE_MIB = 256,
    FULL_MIB = 32, /* the schedd refuses submits below this */
};

static const struct folder {
    const char *knob;
    bool is_for_daemons; /* otherwise it is the master's */
    bool is_for_users;   /* who have to pass through it, in a system pool */
    bool grows;
} folders[] = {
    { "LOG", true, false, true },     { "SPOOL", true, true, true },
    { "EXECUTE", false, true, true }, { "RUN", false, true, false },
    { "LOCK", false, false, false },
};

static void complain(struct doctor *doctor, const char *command, const char *path,
                     const char *fault)
{
    AUTO_FREE char *remedy = xasprintf("%s %s", command, path);

    doctor_say(doctor, VERDICT_ERROR, remedy, "%s %s", path, fault);
}

static void check_owner(struct doctor *doctor, const char *path, const struct stat *file, uid_t uid)
{
    if (file->st_uid != uid) {
        const struct account owner = account_of_uid(uid);
        AUTO_FREE char *command =
            owner.exists ? xasprintf("chown %s", owner.name) : xasprintf("chown %u", (unsigned)uid);
        AUTO_FREE char *fault =
            xasprintf("belongs to %s, not to %s", account_of_uid(file->st_uid).name, owner.name);

        complain(doctor, command, path, fault);
    }
}

static void check_room(struct doctor *doctor, const char *knob, const char *path)
{
    struct statvfs disk;

    if (statvfs(path, &disk) < 0 || disk.f_blocks == 0) {
        return;
    }

    const unsigned long long free_mib = (unsigned long long)disk.f_bavail * disk.f_frsize >> 20;

    if ((disk.f_flag & ST_RDONLY) != 0) {
        doctor_say(doctor, VERDICT_ERROR, "mount it for writing, or name another folder",
                   "%s, %s, is on a read-only file system", knob, path);
    } else if (free_mib < SCARCE_MIB) {
        doctor_say(doctor, free_mib < FULL_MIB ? VERDICT_ERROR : VERDICT_WARNING,
                   "make room there, or name a folder on a larger disk",
                   "%s, %s, has only %llu MiB free", knob, path, free_mib);
    }
}

/* The master makes a missing folder, if it may write in the nearest one above. */
static void check_can_be_made(struct doctor *doctor, const char *knob, const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    char *above = dirname(copy);

    while (access(above, F_OK) < 0 && errno == ENOENT) {
        above = dirname(above);
    }
    if (access(above, W_OK | X_OK) < 0) {
        doctor_say(doctor, VERDICT_ERROR, "start the pool as root, or set LOCAL_DIR to your own",
                   "%s, %s, cannot be made in %s: %s", knob, path, above, strerror(errno));
    }
}

static void check_folder(struct doctor *doctor, const struct folder *folder)
{
    const struct site *site = &doctor->site;
    const char *path = config_text(site->config, folder->knob) ?: "";
    struct stat file;

    if (path[0] != '/') {
        doctor_say(doctor, VERDICT_ERROR, "set it to a folder's full path", "%s is \"%s\"",
                   folder->knob, path);
        return;
    }
    if (stat(path, &file) < 0) {
        check_can_be_made(doctor, folder->knob, path);
        return;
    }
    if (!S_ISDIR(file.st_mode)) {
        doctor_say(doctor, VERDICT_ERROR, "move that file away, or name another folder",
                   "%s, %s, is not a folder", folder->knob, path);
        return;
    }
    check_owner(doctor, path, &file, folder->is_for_daemons ? site->account.uid : geteuid());
    if ((file.st_mode & S_IRWXU) != S_IRWXU) {
        complain(doctor, "chmod u+rwx", path, "is closed to its owner");
    }
    if ((file.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH) {
        complain(doctor, "chmod o-w", path, "can be changed by anyone");
    }
    if (!site->is_personal && folder->is_for_users && (file.st_mode & S_IXOTH) == 0) {
        complain(doctor, "chmod o+x", path, "is closed to the pool's users");
    }
    if (folder->grows) {
        check_room(doctor, folder->knob, path);
    }
}

void check_folders(struct doctor *doctor)
{
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        check_folder(doctor, &folders[i]);
    }
}

static void check_secret(struct doctor *doctor, const char *path)
{
    struct stat file;

    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode)) {
        return;
    }
    check_owner(doctor, path, &file, doctor->site.account.uid);
    if ((file.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
        complain(doctor, "chmod 600", path, "is open to others than its owner");
    }
}

/* Returns how many entries it has. */
static size_t check_secrets_in(struct doctor *doctor, const char *folder_path)
{
    DIR *folder = opendir(folder_path);
    size_t count = 0;

    if (folder == NULL) {
        return 0;
    }
    for (const struct dirent *entry = NULL; (entry = readdir(folder)) != NULL;) {
        AUTO_FREE char *path = path_join(folder_path, entry->d_name);

        check_secret(doctor, path);
        count += entry->d_name[0] != '.';
    }
    closedir(folder);
    return count;
}

static void check_keys(struct doctor *doctor, const struct key_place *place)
{
    AUTO_FREE char *usual_path = path_join(place->folder, POOL_KEY_NAME);

    (void)check_secrets_in(doctor, place->folder);
    if (!text_equal(place->pool_path, usual_path)) {
        check_secret(doctor, place->pool_path);
    }
}

void check_secrets(struct doctor *doctor)
{
    struct config *config = doctor->site.config;
    const struct key_place place = key_place_of(config);
    const bool signs_with_first_key = text_equal(place.first, POOL_KEY_NAME);
    AUTO_FREE char *key_path =
        signs_with_first_key ? xstrdup(place.pool_path) : path_join(place.folder, place.first);
    const bool is_manager = service_is_listed(config, SERVICE_COLLECTOR);
    const size_t token_count =
        check_secrets_in(doctor, config_text(config, "SEC_TOKEN_SYSTEM_DIRECTORY") ?: "");

    check_keys(doctor, &place);
    /* A manager makes its first key itself. */
    if (access(key_path, F_OK) == 0 || (is_manager && signs_with_first_key)) {
        return;
    }
    if (is_manager) {
        doctor_say(doctor, VERDICT_ERROR, "put the key there, or name another",
                   "SEC_TOKEN_ISSUER_KEY names %s, which is missing", key_path);
    } else if (token_count == 0 || service_is_listed(config, SERVICE_SCHEDD)) {
        doctor_say(doctor, VERDICT_ERROR,
                   "make a token on the manager with condor_token_create -join, and give it to "
                   "condor_join here",
                   "this host has not joined a pool in its role");
    }
}

void check_accounts(struct doctor *doctor)
{
    AUTO_STRINGS names = { 0 };
    struct error error;

    if (!doctor->site.is_personal && service_is_listed(doctor->site.config, SERVICE_STARTD)) {
        site_slot_accounts(&doctor->site, &names);
    }
    ARRAY_FOREACH(name, &names) {
        const struct account account = account_named(*name);

        if (site_check_job_owner(&doctor->site, &account, &error) < 0) {
            doctor_say(doctor, VERDICT_ERROR,
                       "make each with useradd --system --user-group, and list no other",
                       "a slot account is of no use: %s", error.message);
        }
    }
}
