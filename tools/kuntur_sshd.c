/* kuntur_sshd - serves one connection of OpenSSH's in a job, as the job's user.
 *
 * As `kuntur_sshd SSHD FOLDER` it sets sshd up in that new folder, and becomes it. sshd then runs
 * it as each session's shell, which takes up the job's environment or enters the job's container.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/daemon/usher_call.h"
#include "lib/job/visit.h"
#include "lib/wire/local.h"

#define FOLDER_VARIABLE SSH_VARIABLE_PREFIX "FOLDER"

enum {
    ENVIRONMENT_LIMIT_BYTES = 64 * 1024 * 1024,
    CONNECT_TIMEOUT_S = 10,
    SHELL_SIGNAL_BASE = 128,
};

/* Only the one key lets anyone in, and nothing listens. */
static const char settings[] = "AuthenticationMethods publickey\n"
                               "UsePAM no\n"
                               "StrictModes no\n"
                               "PermitUserRC no\n"
                               "PrintMotd no\n"
                               "PrintLastLog no\n"
                               "LogLevel FATAL\n"
                               "X11Forwarding yes\n"
                               "Subsystem sftp internal-sftp\n";

/* A standard job may have its scratch folder under another path than its starter does. */
static char *in_scratch(const char *name)
{
    return path_join(getenv("_CONDOR_SCRATCH_DIR") ?: "", name);
}

static int put(const char *folder, const char *name, const char *bytes, size_t length,
               struct error *error)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return fd < 0 || file_write_all(fd, bytes, length) < 0
               ? error_set_errno(error, "cannot write %s", path)
               : 0;
}

static int set_up(const char *folder, struct error *error)
{
    const char *key = getenv(SSH_KEY_VARIABLE) ?: "";
    const char *public_key = getenv(SSH_PUBLIC_KEY_VARIABLE) ?: "";
    AUTO_BUFFER environment = { 0 };
    AUTO_BUFFER config = { 0 };

    if (strpbrk(folder, "\"\\%\n") != NULL) {
        return error_set(error, "sshd cannot use a folder with such a name as %s", folder);
    }
    buffer_printf(&config,
                  "%sHostKey \"%s/key\"\nAuthorizedKeysFile \"%s/key.pub\"\n"
                  "SetEnv \"" FOLDER_VARIABLE "=%s\" \"XAUTHORITY=%s/xauthority\"\n",
                  settings, folder, folder, folder, folder);
    for (char **entry = environ; *entry != NULL; entry++) {
        buffer_add(&environment, *entry, strlen(*entry) + 1);
    }
    if (file_make_folders(folder, 0700, error) < 0 ||
        put(folder, "key", key, strlen(key), error) < 0 ||
        put(folder, "key.pub", public_key, strlen(public_key), error) < 0 ||
        put(folder, "environment", environment.data, environment.length, error) < 0) {
        return -1;
    }
    return put(folder, "config", config.data, config.length, error);
}

static int become_sshd(const char *sshd, const char *name, struct error *error)
{
    AUTO_FREE char *folder = in_scratch(name);
    AUTO_FREE char *home = getcwd(NULL, 0);
    AUTO_FREE char *shell = path_beside_program("kuntur_sshd");
    AUTO_FREE char *library = path_beside_program("kuntur_passwd.so");
    AUTO_FREE char *config = path_join(folder, "config");
    AUTO_STRINGS environment = { 0 };

    if (set_up(folder, error) < 0) {
        return -1;
    }
    ARRAY_PUSH(&environment, xasprintf("HOME=%s", home ?: "/"));
    ARRAY_PUSH(&environment, xasprintf("SHELL=%s", shell));
    ARRAY_PUSH(&environment, xasprintf("LD_PRELOAD=%s", library));
    execle(sshd, sshd, "-i", "-e", "-f", config, NULL, strings_terminated(&environment));
    return error_set_errno(error, "cannot run %s", sshd);
}

/* A terminal can be only one session's, and the program inside has its own. */
static int enter_container(const char *door, const struct strings *words,
                           const struct strings *environment, struct error *error)
{
    const struct usher_plan plan = { (int[]){ STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO },
                                     .arguments = words, .environment = environment };
    AUTO_FREE char *path = in_scratch(door);
    AUTO_CLOSE int fd = local_connect(path, CONNECT_TIMEOUT_S, error);
    struct usher_report report = { 0 };

    (void)signal(SIGHUP, SIG_IGN);
    (void)ioctl(STDIN_FILENO, TIOCNOTTY);
    if (fd < 0 || usher_send_plan(fd, &plan, error) < 0) {
        return -1;
    }
    usher_signal(fd, 0);
    while (report.news <= USHER_STARTED) {
        (void)poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, -1);
        if (usher_next_report(fd, &report) < 0) {
            return error_set(error, "the job has ended, and the session with it");
        }
    }
    if (report.news != USHER_ENDED) {
        return error_set(error, "cannot start /bin/sh in the job: %s", strerror(report.value));
    }
    return WIFSIGNALED(report.value) ? SHELL_SIGNAL_BASE + WTERMSIG(report.value)
                                     : WEXITSTATUS(report.value);
}

static int be_shell(const char *folder, const char *line, struct error *error)
{
    AUTO_FREE char *path = path_join(folder, "environment");
    AUTO_BUFFER saved = { 0 };
    AUTO_STRINGS sessions = { 0 };
    AUTO_STRINGS words = { 0 };

    if (file_read(path, ENVIRONMENT_LIMIT_BYTES, &saved, error) < 0) {
        return -1;
    }
    for (char **entry = environ; *entry != NULL; entry++) {
        if (text_after(*entry, "SSH_") || text_after(*entry, "TERM=") ||
            text_after(*entry, "DISPLAY=") || (getenv("DISPLAY") && text_after(*entry, "XAUTH"))) {
            strings_add(&sessions, *entry);
        }
    }
    (void)clearenv();
    for (size_t at = 0; at < saved.length; at += strlen(saved.data + at) + 1) {
        (void)putenv(saved.data + at);
    }
    visit_command(getenv(SSH_SHELLS_VARIABLE) ?: "", line, &words);

    const char *door = getenv(SSH_DOOR_VARIABLE) ?: "";

    if (*door != '\0') {
        return enter_container(door, &words, &sessions, error);
    }
    (void)unsetenv(SSH_KEY_VARIABLE);
    (void)unsetenv(SSH_PUBLIC_KEY_VARIABLE);
    (void)unsetenv(SSH_SHELLS_VARIABLE);
    (void)unsetenv(SSH_DOOR_VARIABLE);
    ARRAY_FOREACH(entry, &sessions) {
        (void)putenv(*entry);
    }
    execv(words.items[0], strings_terminated(&words));
    return error_set_errno(error, "cannot run %s", words.items[0]);
}

int main(int argc, char **argv)
{
    const char *folder = getenv(FOLDER_VARIABLE);
    struct error error;
    int status = error_set(&error, "kuntur_sshd is for condor_starter to run");

    if (argc == 3 && argv[1][0] == '/') {
        status = become_sshd(argv[1], argv[2], &error);
    } else if (folder != NULL && (argc == 1 || (argc == 3 && text_equal(argv[1], "-c")))) {
        status = be_shell(folder, argc == 3 ? argv[2] : "", &error);
    }
    /* The environment has been freed, and exit() may read it. */
    _exit(status < 0 ? tool_fail(&error) : status);
}
