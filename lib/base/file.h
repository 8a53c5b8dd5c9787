/* file.h - whole files and paths. */
#pragma once

#include <sys/types.h>

#include "lib/base/array.h"
#include "lib/base/buffer.h"
#include "lib/base/error.h"

/* Adds all that is left in `fd`, and refuses more than `limit` bytes. `name` is for messages. */
int file_read_fd(int fd, const char *name, size_t limit, struct buffer *out, struct error *error);
int file_read(const char *path, size_t limit, struct buffer *out, struct error *error);

/* Writes every byte, or returns -1 with errno set. */
int file_write_all(int fd, const void *bytes, size_t length);

/* Replaces a file. A crash leaves the old or the new contents. */
int file_replace(const char *path, const void *bytes, size_t length, mode_t mode,
                 struct error *error);

/* Adds the names in a folder, in order, but for those that start with a dot. */
int file_list_folder(const char *path, struct strings *names, struct error *error);

int file_sync_folder(const char *path, struct error *error);
/* Makes it durable that the path exists, or no longer does, by syncing the folder that holds it. */
int file_sync_name(const char *path, struct error *error);

/* Copies the first `size` bytes of a file to another on the same file system, sharing its blocks
 * where that can. Returns -1 with errno set. */
int file_copy(int from_fd, int to_fd, off_t size);

/* Makes a folder with `mode`, and any missing parents. One that exists is left as it is. */
int file_make_folders(const char *path, mode_t mode, struct error *error);
/* The same, for files that have to outlast a power cut. */
int file_make_lasting_folders(const char *path, mode_t mode, struct error *error);

/* `path` if it is absolute, otherwise beneath `folder`. The caller frees it. */
NEVER_NULL char *path_join(const char *folder, const char *path);

/* The same with no "." in it, no "/" at its end, and each ".." taken by its spelling. */
NEVER_NULL char *path_plain(const char *folder, const char *path);

/* For two such paths: what is left of one beneath `folder`, "." if it is that, or else NULL. */
const char *path_beneath(const char *folder, const char *path);

/* Most calls take no descriptor that was opened with O_PATH, but all take this name for it. */
struct fd_path {
    char text[32];
};

struct fd_path path_of_fd(int fd);

/* Has a network file system ask its server again about each part of the path, so that it forgets
 * which names it had found missing. */
void path_refresh(const char *path);

/* The file of that name beside the running program. The caller frees it. */
NEVER_NULL char *path_beside_program(const char *name);
