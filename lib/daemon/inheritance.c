#include "lib/daemon/inheritance.h"

#include <sys/stat.h>

#include "lib/base/options.h"
#include "lib/base/tool.h"

void inheritance_require(char **argv, const char *summary)
{
    const struct option_group none[] = { { 0 } };
    const struct command_line line = { .usage = "", .summary = summary, .groups = none };
    struct stat first;
    struct error error;

    if (options_parse(&line, argv, &error) < 0) {
        exit(tool_fail(&error));
    }
    if (getenv(ADDRESS_VARIABLE) == NULL || fstat(FD_LISTENER, &first) < 0 ||
        !S_ISSOCK(first.st_mode)) {
        error_set(&error, "this program is not run by hand; start condor_master, which starts the "
                          "daemons of DAEMON_LIST");
        exit(tool_fail(&error));
    }
}
