#include "lib/daemon/log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

const char *const log_subsystems[] = {
    "MASTER", "COLLECTOR", "NEGOTIATOR", "SCHEDD", "SHADOW", "STARTD", "STARTER", NULL,
};

static void write_entry(const char *label, const char *message)
{
    const int64_t now_ms = clock_wall_ms();
    const time_t now_s = now_ms / 1000;
    AUTO_BUFFER line = { 0 };
    struct tm local;
    char stamp[32];

    strftime(stamp, sizeof(stamp), "%Y-%m-%d %H:%M:%S", localtime_r(&now_s, &local));
    buffer_printf(&line, "%s.%03d (%d) %s", stamp, (int)(now_ms % 1000), getpid(), label);
    text_add_printable(&line, message);
    buffer_add_char(&line, '\n');
    (void)fcntl(STDERR_FILENO, F_SETLKW, &(struct flock){ .l_type = F_RDLCK });
    (void)file_write_all(STDERR_FILENO, line.data, line.length);
    (void)fcntl(STDERR_FILENO, F_SETLK, &(struct flock){ .l_type = F_UNLCK });
}

void log_info(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);
    write_entry("", message);
}

void log_warning(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);
    write_entry("WARNING: ", message);
}

void log_fatal(const struct error *error)
{
    write_entry("ERROR: ", error->message);
    _exit(EXIT_FAILURE);
}

int log_open(const char *path, struct error *error)
{
    const int flags = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    AUTO_CLOSE int fd = open(path, flags, 0644);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0) {
        return error_set_errno(error, "cannot open the log %s", path);
    }
    if (status.st_nlink > 1) {
        return error_set(error, "the log %s is a hard link; remove it", path);
    }
    return take_fd(&fd);
}
