#include "daemons/shadow/mail.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/outside_program.h"
#include "lib/daemon/process.h"
#include "lib/daemon/worker.h"

enum {
    PATIENCE_S = 60,
    CHECK_MS = 10,
};

struct mailer {
    struct worker *worker; /* NULL until it is needed */
};

/* One way to send a letter. */
struct route {
    struct strings arguments;
    struct buffer input;
};

struct letter {
    struct channel *channel;
    char *path;
    struct route sendmail;
    struct route mail;

    int status;
    struct error error;
};

static pid_t start(struct route *route, int input_fd)
{
    AUTO_STRINGS environment = { 0 };

    outside_program_environment(&environment);
    return outside_program_start(strings_terminated(&route->arguments),
                                 strings_terminated(&environment),
                                 (const int[]){ input_fd, -1, -1 });
}

static int send_by(struct route *route, struct error *error)
{
    const char *program = route->arguments.items[0];
    const int64_t end_ms = clock_steady_ms() + PATIENCE_S * INT64_C(1000);
    AUTO_CLOSE int fd = memfd_create("letter", MFD_CLOEXEC);
    int wait_status = 0;
    pid_t pid = -1;

    if (fd < 0 || file_write_all(fd, route->input.data, route->input.length) < 0 ||
        lseek(fd, 0, SEEK_SET) < 0 || (pid = start(route, fd)) < 0) {
        return error_set_errno(error, "cannot send e-mail with \"%s\"", program);
    }
    while (waitpid(pid, &wait_status, WNOHANG) == 0) {
        if (clock_steady_ms() > end_ms) {
            (void)kill(-pid, SIGKILL);
        }
        (void)poll(NULL, 0, CHECK_MS);
    }
    if (wait_status == 0) {
        return 0;
    }

    AUTO_FREE char *end = process_describe_end(wait_status);

    error_format(error, WEXITSTATUS(wait_status) == EX_TEMPFAIL ? EAGAIN : 0,
                 "cannot send e-mail: %s %s", program, end);
    return -1;
}

static void deliver(void *context)
{
    struct letter *letter = context;

    letter->status = send_by(&letter->sendmail, &letter->error);
    if (letter->status < 0 && letter->error.number == ENOENT) {
        letter->status = send_by(&letter->mail, &letter->error);
    }
    if (letter->status < 0 && letter->error.number == ENOENT) {
        error_set(&letter->error, "cannot send e-mail: neither SENDMAIL nor MAIL names a program");
    }
}

static void on_done(void *context)
{
    AUTO_FREE struct letter *letter = context;
    AUTO(classad) *header = message_header("appended");

    classad_set_string(header, "Path", letter->path);
    if (letter->status < 0) {
        classad_set_string(header, "Failure", letter->error.message);
        classad_set_integer(header, "Errno", letter->error.number);
    }
    channel_send(letter->channel, header, NULL);
    strings_release(&letter->sendmail.arguments);
    strings_release(&letter->mail.arguments);
    buffer_release(&letter->sendmail.input);
    buffer_release(&letter->mail.input);
    free(letter->path);
}

static void plan_sendmail(const struct classad *ad, struct route *route)
{
    const char *sender = classad_string(ad, "From", NULL);

    strings_add(&route->arguments, classad_string(ad, "Sendmail", ""));
    strings_add(&route->arguments, "-t");
    strings_add(&route->arguments, "-i");
    if (sender != NULL) {
        buffer_printf(&route->input, "From: %s\n", sender);
    }
    buffer_printf(&route->input,
                  "To: %s\nSubject: %s\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n"
                  "Content-Type: text/plain; charset=UTF-8\n\n%s",
                  classad_string(ad, "To", ""), classad_string(ad, "Subject", ""),
                  classad_string(ad, "Body", ""));
}

static void plan_mail(const struct classad *ad, struct route *route)
{
    const char *sender = classad_string(ad, "From", NULL);

    strings_add(&route->arguments, classad_string(ad, "Mail", ""));
    strings_add(&route->arguments, "-s");
    strings_add(&route->arguments, classad_string(ad, "Subject", ""));
    if (sender != NULL) {
        strings_add(&route->arguments, "-r");
        strings_add(&route->arguments, sender);
    }
    text_split(classad_string(ad, "To", ""), LIST_SEPARATORS, &route->arguments);
    buffer_add_text(&route->input, classad_string(ad, "Body", ""));
}

static int handle_mail(struct request *request, struct error *error)
{
    struct mailer *mailer = request->context;
    AUTO(classad) *ad = message_next_ad(request->message, error);

    if (ad == NULL) {
        return -1;
    }

    struct letter *letter = NEW(struct letter);

    letter->channel = request->channel;
    letter->path = xstrdup(classad_string(request->header, "Path", ""));
    plan_sendmail(ad, &letter->sendmail);
    plan_mail(ad, &letter->mail);
    mailer->worker = mailer->worker ?: worker_new();
    worker_run(mailer->worker, deliver, on_done, letter);
    return 0;
}

void mailer_equip(struct channel_owner *owner)
{
    static const struct command commands[] = {
        { .name = "mail", .access = ACCESS_PARTNER, .handle = handle_mail },
        { 0 },
    };

    owner->commands = commands;
    owner->context = NEW(struct mailer);
}
