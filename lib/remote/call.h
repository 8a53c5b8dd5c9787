/* call.h - one operation of a job on its submit host's files, and the answer to it.
 *
 * Calls are carried out in order. Each names all that it needs, so a new shadow can take over
 * between any two. docs/protocol.md has their fields. */
#pragma once

#include <sys/stat.h>
#include <sys/statvfs.h>

#include "lib/classad/classad.h"

enum {
    CALL_LIMIT_BYTES = 1024 * 1024, /* that one may carry, or ask for */
    CALLS_UNDER_WAY_LIMIT = 64,
    OPEN_FILE_LIMIT = 4096,
};

/* Each comment names the fields that matter beside `path`, and then what the answer holds. */
enum call_kind {
    CALL_SURVEY,    /* of a path that the job's ad names; facts */
    CALL_STAT,      /* facts */
    CALL_ACCESS,    /* mode */
    CALL_READ_LINK, /* the target */
    CALL_SPACE,     /* that of the file system */
    CALL_OPEN,      /* handle, flags; facts */
    CALL_CLOSE,     /* handle */
    CALL_READ,      /* offset, size; the bytes */
    CALL_LIST,      /* offset, size; entries */
    CALL_SYNC,
    CALL_SYNC_ALL, /* of the file system */
    /* These change a file. */
    CALL_WRITE,    /* offset, data */
    CALL_APPEND,   /* the same, with the offset at which the job believes the file to end */
    CALL_ALLOCATE, /* mode, offset, size */
    CALL_CHANGE,   /* changes, and what those name; facts */
    /* These change names, and so are under way alone. */
    CALL_CREATE,  /* handle, flags, mode; facts */
    CALL_MAKE,    /* mode, with the type; facts */
    CALL_SYMLINK, /* other: the target; facts */
    CALL_LINK,    /* other: the file's present path; facts */
    CALL_RENAME,  /* other: the present path; flags */
    CALL_REMOVE,  /* flags */
    CALL_KEEP,    /* offset: a number for it; a second path, so that it can be opened anew */
    CALL_DISCARD, /* of such a path */
    CALL_FINISH,  /* closes every handle, and discards all that was kept */
    CALL_KIND_COUNT,
};

enum change {
    CHANGE_MODE = 1,
    CHANGE_OWNER = 2,
    CHANGE_SIZE = 4,
    CHANGE_TIMES = 8,
};

/* Beside O_RDONLY, O_WRONLY and O_RDWR. The system's other flags differ between processors. */
enum call_flag {
    FLAG_TRUNCATE = 4,
    FLAG_EXCLUSIVE = 8, /* the new name must not exist */
    FLAG_FOLDER = 16,
};

/* For a user or a group. The job's may have other numbers on its execute host. */
enum {
    ID_UNCHANGED = -1,
    ID_OWN = -2,
};

struct moment {
    int64_t s;
    int64_t ns; /* or UTIME_NOW or UTIME_OMIT */
};

struct call {
    enum call_kind kind;
    bool is_repeat; /* an earlier shadow may have carried it out */
    char *path;     /* NULL if the file has no name left */
    char *other;
    int64_t inode;  /* that the path has to lead to, or 0 */
    int64_t handle; /* of an open file, or 0. One that is unknown is opened anew, with `flags`. */
    int64_t flags;
    int64_t mode;
    int64_t offset;
    int64_t size;
    int64_t changes;
    int64_t user;
    int64_t group;
    struct moment accessed;
    struct moment modified;
    struct buffer data;
};

struct answer {
    int error; /* an errno, or 0 */
    const char *bytes;
    size_t length;
};

struct facts {
    int64_t device;
    int64_t inode;
    int64_t mode;
    int64_t links;
    int64_t user;
    int64_t group;
    int64_t size;
    int64_t blocks;
    struct moment accessed;
    struct moment modified;
    struct moment changed;
};

struct space {
    int64_t block_bytes;
    int64_t blocks;
    int64_t free_blocks;
    int64_t usable_blocks;
    int64_t files;
    int64_t free_files;
    int64_t longest_name;
};

/* Followed by the name, and a NUL. */
struct listed {
    int64_t inode;
    int64_t next_offset;
    int64_t mode; /* the type alone */
};

bool call_changes_names(const struct call *call);
/* True if it leaves something that a power cut could take back. */
bool call_changes_anything(const struct call *call);

/* All but the data, which is the message's body. */
void call_put(const struct call *call, struct classad *header);
/* Fills a zeroed call, which has to be released even after a failure. Nothing is trusted. */
int call_get(const struct classad *header, struct call *call, struct error *error);
void call_release(struct call *call);

/* For the structs above that hold nothing but 64-bit numbers. Taking them moves the answer on, and
 * is false if too little is left. */
void answer_add(struct buffer *out, const void *numbers, size_t size);
bool answer_take(struct answer *answer, void *numbers, size_t size);
