#include "daemons/starter/credentials.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/job/credential.h"

/* No credential's name starts with a dot. */
#define DRAFT_NAME ".new"

void credential_store_ask(const struct credential_store *store)
{
    if (store->is_wanted && tether_is_ready(store->tether)) {
        AUTO(classad) *header = message_header("want-credentials");

        tether_send(store->tether, header, NULL);
    }
}

bool credential_store_is_settled(const struct credential_store *store)
{
    return !store->is_wanted || store->is_filled;
}

/* A reader sees the old or the new contents. Nothing is synced, since no run outlives its host. */
static int replace(const struct sandbox *sandbox, const char *name, const struct message *contents,
                   struct error *error)
{
    if (mkdirat(sandbox->fd, CREDENTIAL_FOLDER, S_IRWXU) < 0 && errno != EEXIST) {
        return error_set_errno(error, "cannot make %s in %s", CREDENTIAL_FOLDER, sandbox->path);
    }

    AUTO_CLOSE int folder_fd =
        openat(sandbox->fd, CREDENTIAL_FOLDER, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    AUTO_CLOSE int fd = -1;

    if (folder_fd >= 0) {
        (void)unlinkat(folder_fd, DRAFT_NAME, 0);
        fd = openat(folder_fd, DRAFT_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    }
    if (fd < 0 || file_write_all(fd, contents->body, contents->end - contents->body) < 0 ||
        renameat(folder_fd, DRAFT_NAME, folder_fd, name) < 0) {
        return error_set_errno(error, "cannot write the credential %s in %s", name, sandbox->path);
    }
    return 0;
}

void credential_store_put(struct credential_store *store, const struct request *request)
{
    const char *name = classad_string(request->header, "Name", "");
    struct error error;

    if (!store->is_wanted || !credential_is_name(name) ||
        replace(store->tether->sandbox, name, request->message, &error) == 0) {
        return;
    }
    if (store->is_filled) {
        log_warning("a job keeps an old credential: %s", error.message);
    } else {
        tether_fail(store->tether, HOLD_BAD_CREDENTIAL, &error);
    }
}

void credential_store_note_end(struct credential_store *store, const struct request *request)
{
    const char *failure = classad_string(request->header, "Failure", NULL);
    struct error error;

    if (credential_store_is_settled(store)) {
        return;
    }
    if (failure != NULL) {
        error_format(&error, (int)classad_integer(request->header, "Errno", 0),
                     "on the submit host: %s", failure);
        tether_fail(store->tether, HOLD_BAD_CREDENTIAL, &error);
    }
    store->is_filled = true;
    store->tether->settled(store->tether->context);
}

static bool is_outside(const struct parcel *parcel, void *folder)
{
    AUTO_FREE char *path = realpath(parcel->path, NULL);
    const char *rest = path ? text_after(path, folder) : NULL;

    return rest == NULL || (*rest != '\0' && *rest != '/');
}

void credentials_withhold(const struct sandbox *sandbox, struct packing_list *list)
{
    if (list->count == 0 || faccessat(sandbox->fd, CREDENTIAL_FOLDER, F_OK, 0) < 0) {
        return;
    }

    AUTO_FREE char *path = path_join(sandbox->path, CREDENTIAL_FOLDER);
    AUTO_FREE char *folder = realpath(path, NULL);

    packing_list_filter(list, is_outside, folder ? folder : path);
}
