#include "daemons/starter/kernel_file.h"

#include <fcntl.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
    LONGEST_FILE_BYTES = 64 * 1024 * 1024
};

const char *kernel_read(int folder_fd, const char *name, struct buffer *text)
{
    AUTO_CLOSE int fd = openat(folder_fd, name, O_RDONLY | O_CLOEXEC);
    struct error ignored;

    buffer_truncate(text, 0);
    if (fd >= 0) {
        (void)file_read_fd(fd, name, LONGEST_FILE_BYTES, text, &ignored);
    }
    return buffer_text(text);
}

int64_t kernel_read_number(int folder_fd, const char *name)
{
    AUTO_BUFFER text = { 0 };

    return kernel_field(kernel_read(folder_fd, name, &text), "");
}

int64_t kernel_field(const char *text, const char *key)
{
    for (const char *line = text; *line != '\0'; line += *line == '\n') {
        const char *value = text_after(line, key);

        if (value != NULL) {
            return strtoll(value, NULL, 10);
        }
        line = strchrnul(line, '\n');
    }
    return 0;
}

int kernel_write(int folder_fd, const char *name, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    AUTO_FREE char *text = xvasprintf(format, arguments);

    va_end(arguments);

    AUTO_CLOSE int fd = openat(folder_fd, name, O_WRONLY | O_CLOEXEC);

    return fd < 0 ? -1 : file_write_all(fd, text, strlen(text));
}

int kernel_open_folder(int folder_fd, const char *name)
{
    return openat(folder_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}
