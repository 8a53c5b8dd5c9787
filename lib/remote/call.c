#include "lib/remote/call.h"

#include <endian.h>
#include <limits.h>
#include <string.h>

#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

static const char *const kind_names[CALL_KIND_COUNT] = {
    [CALL_SURVEY] = "survey",       [CALL_STAT] = "stat",         [CALL_ACCESS] = "access",
    [CALL_READ_LINK] = "read-link", [CALL_SPACE] = "space",       [CALL_OPEN] = "open",
    [CALL_CLOSE] = "close",         [CALL_READ] = "read",         [CALL_LIST] = "list",
    [CALL_SYNC] = "sync",           [CALL_SYNC_ALL] = "sync-all", [CALL_WRITE] = "write",
    [CALL_APPEND] = "append",       [CALL_ALLOCATE] = "allocate", [CALL_CHANGE] = "change",
    [CALL_CREATE] = "create",       [CALL_MAKE] = "make",         [CALL_SYMLINK] = "symlink",
    [CALL_LINK] = "link",           [CALL_RENAME] = "rename",     [CALL_REMOVE] = "remove",
    [CALL_KEEP] = "keep",           [CALL_DISCARD] = "discard",   [CALL_FINISH] = "finish",
};

/* One that is 0 does not travel. */
static const struct number {
    const char *name;
    size_t at;
} number_fields[] = {
    { "Inode", offsetof(struct call, inode) },
    { "Handle", offsetof(struct call, handle) },
    { "Flags", offsetof(struct call, flags) },
    { "Mode", offsetof(struct call, mode) },
    { "Offset", offsetof(struct call, offset) },
    { "Size", offsetof(struct call, size) },
    { "Changes", offsetof(struct call, changes) },
    { "User", offsetof(struct call, user) },
    { "Group", offsetof(struct call, group) },
    { "Accessed", offsetof(struct call, accessed.s) },
    { "AccessedNs", offsetof(struct call, accessed.ns) },
    { "Modified", offsetof(struct call, modified.s) },
    { "ModifiedNs", offsetof(struct call, modified.ns) },
};

bool call_changes_names(const struct call *call)
{
    return call->kind >= CALL_CREATE;
}

bool call_changes_anything(const struct call *call)
{
    return (call->kind >= CALL_WRITE && call->kind <= CALL_REMOVE) ||
           (call->kind == CALL_OPEN && (call->flags & FLAG_TRUNCATE) != 0);
}

void call_put(const struct call *call, struct classad *header)
{
    classad_set_string(header, "Call", kind_names[call->kind]);
    if (call->is_repeat) {
        classad_set_boolean(header, "IsRepeat", true);
    }
    if (call->path != NULL) {
        classad_set_string(header, "Path", call->path);
    }
    if (call->other != NULL) {
        classad_set_string(header, "Other", call->other);
    }
    for (size_t i = 0; i < COUNT_OF(number_fields); i++) {
        const int64_t number = *(const int64_t *)((const char *)call + number_fields[i].at);

        if (number != 0) {
            classad_set_integer(header, number_fields[i].name, number);
        }
    }
}

/* One that is too long stays so, for the system to refuse. */
static char *copy_path(const struct classad *header, const char *name)
{
    const char *path = classad_string(header, name, NULL);

    return path ? xstrndup(path, (size_t)2 * PATH_MAX) : NULL;
}

int call_get(const struct classad *header, struct call *call, struct error *error)
{
    const char *name = classad_string(header, "Call", "");

    while (call->kind < CALL_KIND_COUNT && !text_equal(name, kind_names[call->kind])) {
        call->kind++;
    }
    call->is_repeat = classad_boolean(header, "IsRepeat", false);
    call->path = copy_path(header, "Path");
    call->other = copy_path(header, "Other");
    for (size_t i = 0; i < COUNT_OF(number_fields); i++) {
        *(int64_t *)((char *)call + number_fields[i].at) =
            classad_integer(header, number_fields[i].name, 0);
    }
    if (call->size < 0 ||
        ((call->kind == CALL_READ || call->kind == CALL_LIST) && call->size > CALL_LIMIT_BYTES)) {
        return error_set(error, "a file call may ask for at most %d bytes", CALL_LIMIT_BYTES);
    }
    return 0;
}

void call_release(struct call *call)
{
    free(TAKE(call->path));
    free(TAKE(call->other));
    buffer_release(&call->data);
}

void answer_add(struct buffer *out, const void *numbers, size_t size)
{
    for (size_t i = 0; i < size / sizeof(int64_t); i++) {
        const uint64_t number = htobe64(((const int64_t *)numbers)[i]);

        buffer_add(out, &number, sizeof(number));
    }
}

bool answer_take(struct answer *answer, void *numbers, size_t size)
{
    if (answer->length < size) {
        return false;
    }
    memcpy(numbers, answer->bytes, size);
    for (size_t i = 0; i < size / sizeof(int64_t); i++) {
        ((int64_t *)numbers)[i] = (int64_t)be64toh(((int64_t *)numbers)[i]);
    }
    answer->bytes += size;
    answer->length -= size;
    return true;
}
