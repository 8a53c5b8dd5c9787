#include "tests/faults/disk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/tree.h"

/* The dynamic linker gives these to every library in place of the C library's. */
#define STAND_IN __attribute__((visibility("default")))

enum {
    SECTOR_BYTES = 512,
    PAGE_BYTES = 4096
};

/* The records of one file: what is durable, what was there at a power cut, and a byte for each page
 * that says whether a failed sync has dropped it. */
#define SYNCED "synced"
#define PRESENT "present"
#define DROPPED "dropped"

/* With its time of birth, since the numbers of inodes are used again. */
struct identity {
    uint64_t inode;
    int64_t born_ns;
};

/* A folder's record is a row of these. */
struct name {
    struct identity identity;
    mode_t mode;
    char text[NAME_MAX + 1];
};

static const char *records;
static disk_judge_fn *judge;
static _Thread_local bool is_inside; /* its own calls pass through */

void disk_attach(const char *records_folder, disk_judge_fn *new_judge)
{
    records = records_folder;
    judge = new_judge;
}

/* False unless it is a file or a folder. */
static bool look_up(const char *path, struct name *name)
{
    struct statx status;

    memset(name, 0, sizeof(*name));
    if (statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, &status) < 0) {
        return false;
    }
    name->identity.inode = status.stx_ino;
    name->identity.born_ns = status.stx_btime.tv_sec * 1000000000 + status.stx_btime.tv_nsec;
    name->mode = status.stx_mode;
    return S_ISREG(name->mode) || S_ISDIR(name->mode);
}

static char *record_path(const struct name *name, const char *kind)
{
    return xasprintf("%s/%ju-%jd.%s", records, (uintmax_t)name->identity.inode,
                     (intmax_t)name->identity.born_ns, kind);
}

/* One that is missing is empty. */
static struct buffer load(const struct name *name, const char *kind)
{
    AUTO_FREE char *path = record_path(name, kind);
    struct buffer contents = { 0 };
    struct error error;

    ASSERT(file_read(path, SIZE_MAX, &contents, &error) == 0 || error.number == ENOENT);
    return contents;
}

static void write_file(const char *path, const struct buffer *contents, mode_t mode)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);

    ASSERT(fd >= 0 && fchmod(fd, mode) == 0 &&
           file_write_all(fd, contents->data, contents->length) == 0);
}

/* In one step, since the process may be killed. */
static void save(const struct name *name, const char *kind, const struct buffer *contents)
{
    AUTO_FREE char *draft = path_join(records, "draft");
    AUTO_FREE char *path = record_path(name, kind);

    write_file(draft, contents, 0644);
    ASSERT(rename(draft, path) == 0);
}

static struct buffer read_present(const char *path, const struct name *name)
{
    struct buffer contents = { 0 };
    struct error error;

    if (S_ISREG(name->mode)) {
        ASSERT(file_read(path, SIZE_MAX, &contents, &error) == 0);
        return contents;
    }

    DIR *folder = opendir(path);

    ASSERT(folder != NULL);
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        AUTO_FREE char *entry_path = path_join(path, entry->d_name);
        struct name member;

        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            entry->d_type != DT_LNK && look_up(entry_path, &member)) {
            memcpy(member.text, entry->d_name, strlen(entry->d_name));
            buffer_add(&contents, &member, sizeof(member));
        }
    }
    (void)closedir(folder);
    return contents;
}

static void extend(struct buffer *bytes, size_t length)
{
    if (length > bytes->length) {
        const size_t more = length - bytes->length;

        memset(buffer_reserve(bytes, more), 0, more);
        buffer_advance(bytes, more);
    }
}

static int lock_records(void)
{
    const int fd = open(records, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    ASSERT(fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) == 0);
    return fd;
}

static void note_sync(const char *path, const struct name *name, bool has_failed)
{
    AUTO_CLOSE int lock_fd = lock_records();
    AUTO_BUFFER present = read_present(path, name);
    AUTO_BUFFER dropped = load(name, DROPPED);

    if (S_ISREG(name->mode) && (has_failed || dropped.length > 0)) {
        AUTO_BUFFER synced = load(name, SYNCED);

        extend(&synced, present.length);
        extend(&dropped, howmany(present.length, PAGE_BYTES));
        for (size_t at = 0; at < present.length; at += PAGE_BYTES) {
            const size_t length = MIN(PAGE_BYTES, present.length - at);

            if (has_failed && memcmp(present.data + at, synced.data + at, length) != 0) {
                dropped.data[at / PAGE_BYTES] = true;
            }
            if (dropped.data[at / PAGE_BYTES]) {
                memcpy(present.data + at, synced.data + at, length);
            }
        }
    }
    save(name, has_failed ? DROPPED : SYNCED, has_failed ? &dropped : &present);
}

static void note_write(const struct name *name, off_t start, off_t end)
{
    AUTO_BUFFER dropped = load(name, DROPPED);

    if (dropped.length > 0) {
        AUTO_CLOSE int lock_fd = lock_records();

        extend(&dropped, howmany(end, PAGE_BYTES));
        memset(dropped.data + start / PAGE_BYTES, false,
               howmany(end, PAGE_BYTES) - start / PAGE_BYTES);
        save(name, DROPPED, &dropped);
    }
}

/* The stand-ins. */

struct open_file {
    struct name name;
    char handle[32]; /* a path that leads to it, even if it has lost its name */
    char path[PATH_MAX];
};

/* True if the call is the layer's business. It then has to `leave`. */
static bool enter(int fd, struct open_file *file)
{
    if (records == NULL || is_inside || fd <= STDERR_FILENO) {
        return false;
    }
    memset(file->path, 0, sizeof(file->path));
    snprintf(file->handle, sizeof(file->handle), "/proc/self/fd/%d", fd);
    is_inside = look_up(file->handle, &file->name) &&
                readlink(file->handle, file->path, sizeof(file->path) - 1) > 0;
    return is_inside;
}

static ssize_t leave(int verdict, ssize_t result)
{
    is_inside = false;
    if (verdict > 0) {
        errno = verdict;
        return -1;
    }
    return result;
}

static int ask(const char *step, const char *path)
{
    return judge ? judge(step, path) : 0;
}

/* A negative `offset` is the descriptor's own. */
static ssize_t write_through(int fd, const void *bytes, size_t length, off_t offset)
{
    return offset < 0 ? syscall(SYS_write, fd, bytes, length)
                      : syscall(SYS_pwrite64, fd, bytes, length, offset);
}

static ssize_t write_at(int fd, const void *bytes, size_t length, off_t offset)
{
    struct open_file file;

    if (!enter(fd, &file)) {
        return write_through(fd, bytes, length, offset);
    }

    const int verdict = ask("write", file.path);
    const ssize_t count = verdict == 0 ? write_through(fd, bytes, length, offset) : 0;

    if (count > 0) {
        const off_t end = offset < 0 ? lseek(fd, 0, SEEK_CUR) : offset + count;

        note_write(&file.name, MAX(end - count, 0), MAX(end, 0));
    }
    return leave(verdict, verdict == DISK_OMIT ? (ssize_t)length : count);
}

/* The C library names their parameters with reserved words. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

STAND_IN ssize_t write(int fd, const void *bytes, size_t length)
{
    return write_at(fd, bytes, length, -1);
}

STAND_IN ssize_t pwrite(int fd, const void *bytes, size_t length, off_t offset)
{
    return write_at(fd, bytes, length, offset);
}

STAND_IN ssize_t pwrite64(int fd, const void *bytes, size_t length, off64_t offset)
{
    return write_at(fd, bytes, length, offset);
}

STAND_IN int fsync(int fd)
{
    struct open_file file;

    if (!enter(fd, &file)) {
        return (int)syscall(SYS_fsync, fd);
    }

    const int verdict = ask("sync", file.path);

    if (verdict != DISK_OMIT) {
        note_sync(file.handle, &file.name, verdict != 0);
    }
    if (verdict == 0) {
        (void)ask("synced", file.path);
    }
    return (int)leave(verdict, 0);
}

STAND_IN int fdatasync(int fd)
{
    return fsync(fd);
}

STAND_IN int renameat2(int from_fd, const char *from, int to_fd, const char *to, unsigned flags)
{
    if (records == NULL || is_inside || faccessat(from_fd, from, F_OK, 0) < 0) {
        return (int)syscall(SYS_renameat2, from_fd, from, to_fd, to, flags);
    }
    is_inside = true;

    const int verdict = ask("rename", to);
    const long result = verdict == 0 ? syscall(SYS_renameat2, from_fd, from, to_fd, to, flags) : 0;

    if (verdict == 0 && result == 0) {
        (void)ask("renamed", to);
    }
    return (int)leave(verdict, result);
}

STAND_IN int renameat(int from_fd, const char *from, int to_fd, const char *to)
{
    return renameat2(from_fd, from, to_fd, to, 0);
}

STAND_IN int rename(const char *from, const char *to)
{
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Power cuts. */

#define NAMES_FOREACH(member, listing)                                                             \
    for (const struct name *(member) = (const struct name *)(listing)->data;                       \
         (member) != NULL && (const char *)(member) < (listing)->data + (listing)->length;         \
         (member)++)

static void record_tree(const char *path, const struct name *name, const char *kind)
{
    AUTO_BUFFER contents = read_present(path, name);

    save(name, kind, &contents);
    if (S_ISDIR(name->mode)) {
        NAMES_FOREACH(member, &contents)
        {
            AUTO_FREE char *member_path = path_join(path, member->text);

            record_tree(member_path, member, kind);
        }
    }
}

void disk_settle(const char *folder)
{
    struct name top;

    ASSERT(look_up(folder, &top));
    is_inside = true;
    record_tree(folder, &top, SYNCED);
    is_inside = false;
}

/* `luck` is NULL if nothing survives but what was synced. */
static struct buffer remains_of(const struct name *name, unsigned short *luck)
{
    struct buffer remains = load(name, SYNCED);
    AUTO_BUFFER present = luck ? load(name, PRESENT) : (struct buffer){ 0 };

    if (luck == NULL || present.length == 0) {
        return remains;
    }
    if (S_ISDIR(name->mode) || present.length < remains.length) {
        if (nrand48(luck) % 2) {
            buffer_truncate(&remains, 0);
            buffer_add(&remains, present.data, present.length);
        }
        return remains;
    }

    const size_t old_length = remains.length;
    const size_t appended = present.length - old_length;

    for (size_t at = 0; at < old_length; at += SECTOR_BYTES) {
        if (nrand48(luck) % 2) {
            memcpy(remains.data + at, present.data + at, MIN(SECTOR_BYTES, old_length - at));
        }
    }
    buffer_add(&remains, present.data + old_length,
               nrand48(luck) % 2 ? appended : nrand48(luck) % (appended + 1));
    return remains;
}

static void rebuild(const char *path, const struct name *name, unsigned short *luck)
{
    AUTO_BUFFER remains = remains_of(name, luck);

    if (S_ISREG(name->mode)) {
        write_file(path, &remains, name->mode & ALLPERMS);
        return;
    }
    (void)mkdir(path, S_IRWXU);
    NAMES_FOREACH(member, &remains)
    {
        AUTO_FREE char *member_path = path_join(path, member->text);

        rebuild(member_path, member, luck);
    }
    ASSERT(chmod(path, name->mode & ALLPERMS) == 0);
}

void disk_lose_power(const char *folder, unsigned seed)
{
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    unsigned short luck[3] = { 0x4b6e, seed, seed >> 16 };
    struct name top;
    struct error error;

    ASSERT(look_up(folder, &top));
    is_inside = true;
    if (seed != 0) {
        record_tree(folder, &top, PRESENT);
    }
    ASSERT(tree_empty(fd, &error) == 0);
    rebuild(folder, &top, seed != 0 ? luck : NULL);
    disk_settle(folder);
}
