/* condor_version - prints the HTCondor version that scripts can count on, then Kuntur's own. */

#include <stdio.h>
#include <sys/utsname.h>

#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/base/version.h"

struct settings {
    bool wants_arch;
    bool wants_opsys;
};

static const struct option_row options[] = {
    { "arch", 1, .apply = option_set_flag, .field = offsetof(struct settings, wants_arch),
      .help = "print only the kind of processor" },
    { "opsys", 1, .apply = option_set_flag, .field = offsetof(struct settings, wants_opsys),
      .help = "print only the operating system" },
    { "syscall", 1, .apply = option_refuse },
    { 0 },
};

int main(int argc, char **argv)
{
    struct settings settings = { 0 };
    const struct command_line line = {
        .usage = "[OPTION]...",
        .summary = "Prints the HTCondor version that Kuntur follows, the platform, and its own.",
        .groups = (const struct option_group[]){ { options, &settings }, { 0 } },
    };
    struct utsname system;
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0) {
        return tool_fail(&error);
    }
    if (uname(&system) < 0) {
        error_set_errno(&error, "cannot tell the platform");
        return tool_fail(&error);
    }
    /* HTCondor writes this one name in capitals. */
    const char *arch = text_equal(system.machine, "x86_64") ? "X86_64" : system.machine;

    if (settings.wants_arch) {
        puts(arch);
    }
    if (settings.wants_opsys) {
        puts(system.sysname);
    }
    if (!settings.wants_arch && !settings.wants_opsys) {
        printf("%s\n$CondorPlatform: %s-%s $\n$KunturVersion: %s $\n", CONDOR_VERSION, arch,
               system.sysname, KUNTUR_VERSION);
    }
    return tool_finish(EXIT_SUCCESS);
}
