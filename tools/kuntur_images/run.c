#include "tools/kuntur_images/run.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/daemon/runtime.h"

/* It stays in this process's group, by which the daemon kills both. */
int run_runtime(struct strings *words, const char *folder, int wanted, int output_fd,
                struct error *error)
{
    AUTO_CLOSE int complaint_fd = memfd_create("complaint", MFD_CLOEXEC);
    AUTO_STRINGS environment = { 0 };
    const pid_t pid = complaint_fd < 0 ? -1 : fork();
    int wait_status = 0;

    if (pid == 0) {
        runtime_environment(words->items[0], folder, &environment);
        if (dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
            dup2(output_fd >= 0 ? output_fd : complaint_fd, STDOUT_FILENO) >= 0 &&
            dup2(complaint_fd, STDERR_FILENO) >= 0 && chdir(folder) == 0) {
            execve(words->items[0], strings_terminated(words), strings_terminated(&environment));
        }
        error_set_errno(error, "cannot run %s", words->items[0]);
        (void)dprintf(complaint_fd, "%s", error->message);
        _exit(EXIT_FAILURE);
    }
    if (pid < 0 || waitpid(pid, &wait_status, 0) < 0) {
        return error_set_errno(error, "cannot run %s", words->items[0]);
    }

    AUTO_FREE char *complaint = runtime_complaint(complaint_fd, wait_status);

    return wait_status == W_EXITCODE(wanted, 0) ? 0 : error_set(error, "%s", complaint);
}

int run_apptainer(const char *apptainer, const char *folder, const char *const *arguments,
                  struct error *error)
{
    AUTO_STRINGS words = { 0 };

    strings_add(&words, apptainer);
    strings_add(&words, "--silent");
    while (*arguments != NULL) {
        strings_add(&words, *arguments++);
    }
    return run_runtime(&words, folder, 0, -1, error);
}

/* Given the file itself, Apptainer would take one that is no image for a recipe, and run that. */
int unpack_sif(const char *apptainer, const char *sif, const char *folder, struct error *error)
{
    static const char recipe[] = "Bootstrap: localimage\nFrom: packed.sif\n";
    AUTO_FREE char *recipe_path = path_join(folder, "recipe");
    AUTO_FREE char *link = path_join(folder, "packed.sif");

    if (access(sif, R_OK) < 0 || symlink(sif, link) < 0) {
        return error_set_errno(error, "cannot read %s", sif);
    }
    if (file_replace(recipe_path, recipe, sizeof(recipe) - 1, 0600, error) < 0) {
        return -1;
    }
    return run_apptainer(apptainer, folder,
                         (const char *[]){ "build", "--notest", "--fix-perms", "--sandbox",
                                           IMAGE_ROOT, "recipe", NULL },
                         error);
}
