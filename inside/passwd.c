/* kuntur_passwd.so - is loaded into the sshd that serves a job's owner.
 *
 * sshd takes the shell and the folder of a session from the account database. A slot account has
 * no use for either, and a session belongs in the job's folder, so any name gets this answer. */
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

struct passwd *getpwnam(const char *name)
{
    static char text[][4] = { "job", "x", "" };
    static struct passwd entry = { .pw_name = text[0], .pw_passwd = text[1], .pw_gecos = text[2] };

    (void)name;
    entry.pw_uid = getuid();
    entry.pw_gid = getgid();
    entry.pw_dir = getenv("HOME");
    entry.pw_shell = getenv("SHELL");
    return entry.pw_dir != NULL && entry.pw_shell != NULL ? &entry : NULL;
}

/* It would give up if it could not hand a terminal to the group tty. */
struct group *getgrnam(const char *name)
{
    (void)name;
    return NULL;
}
