/* log_reading.c - gives condor_fetchlog a slice of one of this host's daemons' logs. */
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemons/router/router.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"

/* A slice travels in a header, since that is what the collector passes back. */
enum {
    SLICE_BYTES = 1024 * 1024
};

struct reading {
    struct reply *reply;
    char *path;
    int64_t offset;
    int64_t size;
    struct buffer text;
    int status;
    struct error error;
};

static int read_slice(struct reading *reading, struct error *error)
{
    AUTO_CLOSE int fd = open(reading->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char *room = buffer_reserve(&reading->text, SLICE_BYTES);
    const ssize_t count = fd < 0 ? -1 : pread(fd, room, SLICE_BYTES, reading->offset);
    struct stat file;

    if (count < 0 || fstat(fd, &file) < 0) {
        return error_set_errno(error, "cannot read %s", reading->path);
    }
    /* A crash of the host can leave zeros, which would end the string. */
    for (char *zero = room; (zero = memchr(zero, '\0', room + count - zero)) != NULL;) {
        *zero = '?';
    }
    buffer_advance(&reading->text, count);
    reading->size = file.st_size;
    return 0;
}

static void work(void *context)
{
    struct reading *reading = context;

    reading->status = read_slice(reading, &reading->error);
}

static void on_read(void *context)
{
    AUTO_FREE struct reading *reading = context;

    if (reading->status < 0) {
        reply_fail(reading->reply, &reading->error);
    } else {
        classad_set_string(reply_header(reading->reply), "Text", buffer_text(&reading->text));
        classad_set_integer(reply_header(reading->reply), "Size", reading->size);
        reply_finish(reading->reply, NULL);
    }
    buffer_release(&reading->text);
    free(reading->path);
}

static char *path_of_log(const struct site *site, const char *name, struct error *error)
{
    for (const char *const *subsystem = log_subsystems; *subsystem != NULL; subsystem++) {
        const char *ending = text_after_nocase(name, *subsystem);
        AUTO_FREE char *knob = xasprintf("%s_LOG", *subsystem);

        if (ending != NULL && fnmatch("?(.old?(.+([0-9])))", ending, FNM_EXTMATCH) == 0) {
            return xasprintf("%s%s", site_text(site, knob), ending);
        }
    }
    error_set(error,
              "there is no log named %.100s; write MASTER, COLLECTOR, NEGOTIATOR, SCHEDD, SHADOW, "
              "STARTD or STARTER (one for all slots), with .old or .old.N for a rotated one",
              name);
    return NULL;
}

int handle_fetch_log(struct request *request, struct error *error)
{
    struct daemon *daemon = &((struct router *)request->context)->daemon;
    char *path = path_of_log(&daemon->site, classad_string(request->header, "Log", ""), error);

    if (path == NULL) {
        return -1;
    }

    struct reading *reading = NEW(struct reading);

    *reading =
        (struct reading){ .path = path, .offset = classad_integer(request->header, "Offset", 0) };
    reading->reply = request_defer(request);
    worker_run(daemon->lookups, work, on_read, reading);
    return 0;
}
