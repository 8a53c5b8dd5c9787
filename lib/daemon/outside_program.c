#include "lib/daemon/outside_program.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

void outside_program_environment(struct strings *environment)
{
    static const char *const patterns[] = {
        "PATH",     "LANG",          "LC_*",       "TZ",     "*_proxy",       "HTTPS_PROXY",
        "NO_PROXY", "X509_CERT_DIR", "SSL_CERT_*", "CURL_*", "CONDOR_CURL_*", "*SAN_OPTIONS",
    };

    for (char **entry = environ; *entry != NULL; entry++) {
        AUTO_FREE char *name = xstrndup(*entry, strcspn(*entry, "="));

        for (size_t i = 0; i < COUNT_OF(patterns); i++) {
            if (fnmatch(patterns[i], name, 0) == 0) {
                strings_add(environment, *entry);
                break;
            }
        }
    }
}

pid_t outside_program_start(char *const *arguments, char *const *environment, const int fds[3])
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    pid_t pid = -1;

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawn_file_actions_init(&actions);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fds[stream] >= 0) {
            posix_spawn_file_actions_adddup2(&actions, fds[stream], stream);
        } else {
            posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
        }
    }
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

    const int failure =
        posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments, environment);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = failure;
    return failure == 0 ? pid : -1;
}
