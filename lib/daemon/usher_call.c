#include "lib/daemon/usher_call.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "lib/base/file.h"
#include "lib/wire/local.h"

static void add_string(struct buffer *out, const char *string)
{
    buffer_add_text(out, string ? string : "");
    buffer_add_char(out, '\0');
}

int usher_send_plan(int call_fd, const struct usher_plan *plan, struct error *error)
{
    const struct usher_heading heading = { plan->shared_memory_bytes, plan->arguments->count };
    AUTO_CLOSE int plan_fd = memfd_create("plan", MFD_CLOEXEC);
    AUTO_BUFFER bytes = { 0 };

    buffer_add(&bytes, &heading, sizeof(heading));
    add_string(&bytes, plan->folder);
    add_string(&bytes, plan->spare);
    ARRAY_FOREACH(argument, plan->arguments) {
        add_string(&bytes, *argument);
    }
    ARRAY_FOREACH(entry, plan->environment) {
        add_string(&bytes, *entry);
    }
    if (plan_fd < 0 || file_write_all(plan_fd, bytes.data, bytes.length) < 0) {
        return error_set_errno(error, "cannot write down the command");
    }
    for (int i = 0; i <= USHER_STREAM_COUNT; i++) {
        if (local_send(call_fd, "", 1, i < USHER_STREAM_COUNT ? plan->streams[i] : plan_fd) < 0) {
            return error_set_errno(error, "cannot pass on the command");
        }
    }
    return 0;
}

void usher_signal(int call_fd, int number)
{
    (void)send(call_fd, &(char){ (char)number }, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

int usher_next_report(int call_fd, struct usher_report *report)
{
    const ssize_t count = recv(call_fd, report, sizeof(*report), MSG_DONTWAIT);

    if (count < 0 && errno == EAGAIN) {
        return 0;
    }
    return count == sizeof(*report) ? 1 : -1;
}
