#include "lib/daemon/plugin_call.h"

#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/classad/codec.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/log.h"
#include "lib/daemon/loop.h"
#include "lib/daemon/outside_program.h"

enum {
    READ_BYTES = 4096,
    /* A cancelled plug-in should be gone before its sandbox is emptied. It usually is within 1 ms.
     */
    CANCEL_WAIT_MS = 200,
};

struct plugin_call {
    plugin_answer_fn *done; /* NULL once it is cancelled */
    void *context;
    bool is_survey;
    pid_t pid;
    int fd;
    struct watch *watch;
    struct timer *ending;
    struct buffer answer;
    struct error error; /* why there is no answer */
};

static void finish(void *context)
{
    AUTO_FREE struct plugin_call *call = context;
    const char *cursor = buffer_text(&call->answer);
    struct error ignored;
    AUTO(classad) *answer = classad_decode(&cursor, cursor + call->answer.length, &ignored);

    if (answer == NULL) {
        answer = classad_new();
        classad_set_string(answer, "Failure", call->error.message);
        classad_set_integer(answer, "Errno", EAGAIN);
    }
    if (call->is_survey && classad_lookup(answer, "Failure") != NULL) {
        log_warning("%s", classad_string(answer, "Failure", ""));
        classad_remove(answer, "Failure");
        classad_remove(answer, "Errno");
    }
    watch_free(call->watch);
    timer_free(call->ending);
    close_at(&call->fd);
    buffer_release(&call->answer);
    if (call->done != NULL) {
        call->done(answer, call->context);
    }
}

static void on_readable(void *context)
{
    struct plugin_call *call = context;
    const ssize_t count = read(call->fd, buffer_reserve(&call->answer, READ_BYTES), READ_BYTES);

    if (count > 0) {
        buffer_advance(&call->answer, count);
        return;
    }
    /* Only its exit closes the socket, so this does not wait. */
    (void)waitpid(call->pid, NULL, 0);
    finish(call);
}

static int start_child(struct plugin_call *call, const struct buffer *order)
{
    AUTO_CLOSE int order_fd = memfd_create("order", MFD_CLOEXEC);
    int ends[2];

    if (order_fd < 0 || file_write_all(order_fd, order->data, order->length) < 0 ||
        lseek(order_fd, 0, SEEK_SET) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        return error_set_errno(&call->error, "cannot prepare to run a transfer plug-in");
    }

    AUTO_CLOSE int their_fd = ends[1];
    AUTO_FREE char *program = path_beside_program("kuntur_plugins");
    AUTO_STRINGS environment = { 0 };

    outside_program_environment(&environment);
    call->fd = ends[0];
    call->pid =
        outside_program_start((char *const[]){ program, NULL }, strings_terminated(&environment),
                              (const int[]){ order_fd, their_fd, -1 });
    if (call->pid < 0) {
        return error_set_errno(&call->error, "cannot start %s", program);
    }
    error_set(&call->error, "the process that runs transfer plug-ins ended without an answer");
    return 0;
}

struct plugin_call *plugin_call_start(const struct site *site, struct classad *order,
                                      const struct buffer *moves, plugin_answer_fn *done,
                                      void *context)
{
    struct plugin_call *call = NEW(struct plugin_call);
    struct config *config = site->config;
    AUTO_BUFFER text = { 0 };

    *call = (struct plugin_call){ .done = done, .context = context, .fd = -1 };
    classad_set_boolean(order, "Enabled", config_boolean(config, "ENABLE_URL_TRANSFERS"));
    classad_set_string(order, "SitePlugins", config_text(config, "FILETRANSFER_PLUGINS") ?: "");
    classad_set_integer(order, "QuerySeconds",
                        config_integer(config, "FILETRANSFER_PLUGIN_CLASSAD_TIMEOUT"));
    classad_set_integer(order, "TransferSeconds",
                        config_integer(config, "MAX_FILE_TRANSFER_PLUGIN_LIFETIME"));
    classad_encode(order, CLASSAD_WHOLE, &text);
    if (moves != NULL) {
        buffer_add_text(&text, buffer_text(moves));
    }
    if (start_child(call, &text) < 0) {
        call->ending = timer_new(finish, call);
        timer_soon(call->ending);
    } else {
        call->watch = watch_new(call->fd, WATCH_READ, on_readable, call);
        watch_enable(call->watch, true);
    }
    return call;
}

struct plugin_call *plugin_call_survey(const struct site *site, plugin_answer_fn *done,
                                       void *context)
{
    AUTO(classad) *order = classad_new();

    classad_set_boolean(order, "Survey", true);

    struct plugin_call *call = plugin_call_start(site, order, NULL, done, context);

    call->is_survey = true;
    return call;
}

void plugin_call_cancel(struct plugin_call *call)
{
    if (call == NULL) {
        return;
    }
    call->done = NULL;
    call->is_survey = false;
    if (call->watch != NULL && shutdown(call->fd, SHUT_WR) == 0) {
        (void)poll(&(struct pollfd){ .fd = call->fd, .events = POLLIN }, 1, CANCEL_WAIT_MS);
    }
}
