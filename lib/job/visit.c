#include "lib/job/visit.h"

#include "lib/base/text.h"

/* Only from inside a container can it be seen which shells that has. */
static const char chooser[] =
    "for SHELL in $2 /bin/sh; do command -v \"$SHELL\" >/dev/null && break; done; export SHELL; "
    "exec \"$SHELL\" ${1:+-c \"$1\"}";

void visit_command(const char *shells, const char *line, struct strings *words)
{
    AUTO_STRINGS names = { 0 };
    struct buffer list = { 0 };

    text_split(shells, LIST_SEPARATORS, &names);
    ARRAY_FOREACH(name, &names) {
        buffer_printf(&list, "%s ", *name);
    }
    strings_add(words, "/bin/sh");
    strings_add(words, "-fc");
    strings_add(words, chooser);
    strings_add(words, "sh");
    strings_add(words, line);
    ARRAY_PUSH(words, buffer_take(&list));
}
