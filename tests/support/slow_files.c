/* slow_files.c - a FUSE file system like a file server in trouble. Its one file, `data`, comes a
 * byte at a time. Run as: slow_files -f -o allow_other FOLDER. */
#define FUSE_USE_VERSION 31

#include <errno.h>
#include <fuse3/fuse.h>
#include <string.h>
#include <unistd.h>

enum {
    FILE_BYTES = 20,
    DELAY_US = 250 * 1000,
};

static int get_status(const char *path, struct stat *status, struct fuse_file_info *file)
{
    (void)file;
    if (strcmp(path, "/") == 0) {
        *status = (struct stat){ .st_mode = S_IFDIR | 0755, .st_nlink = 2 };
    } else if (strcmp(path, "/data") == 0) {
        *status = (struct stat){ .st_mode = S_IFREG | 0644, .st_nlink = 1, .st_size = FILE_BYTES };
    } else {
        return -ENOENT;
    }
    return 0;
}

static int open_file(const char *path, struct fuse_file_info *file)
{
    (void)path;
    file->direct_io = 1;
    return 0;
}

static int read_file(const char *path, char *bytes, size_t size, off_t offset,
                     struct fuse_file_info *file)
{
    (void)path;
    (void)file;
    if (size == 0 || offset >= FILE_BYTES) {
        return 0;
    }
    (void)usleep(DELAY_US);
    *bytes = 'x';
    return 1;
}

int main(int argc, char **argv)
{
    static const struct fuse_operations operations = { .getattr = get_status,
                                                       .open = open_file,
                                                       .read = read_file };

    return fuse_main(argc, argv, &operations, NULL);
}
