#include "lib/submit/pretence.h"

#include <pwd.h>
#include <unistd.h>

struct classad *submit_pretend_grant(struct config *config)
{
    const struct passwd *account = getpwuid(getuid());
    const char *site_commands = config_text(config, "EXTENDED_SUBMIT_COMMANDS");
    struct classad *grant = classad_new();

    classad_set_integer(grant, "ClusterId", 1);
    classad_set_string(grant, "Owner", account != NULL ? account->pw_name : "unknown");
    if (site_commands != NULL) {
        classad_set_string(grant, "ExtendedSubmitCommands", site_commands);
    }
    return grant;
}
