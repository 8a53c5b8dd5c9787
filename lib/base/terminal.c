#include "lib/base/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/text.h"

bool terminal_is_lively(int fd)
{
    return isatty(fd) && text_equal(getenv("NO_COLOR") ?: "", "") &&
           !text_equal(getenv("TERM") ?: "", "dumb");
}

bool terminal_is_lent(int fd)
{
    const pid_t group = tcgetpgrp(fd);

    return group > 0 && group != getpgrp();
}

bool terminal_has_unicode(void)
{
    const locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);

    if (locale == NULL) {
        return false;
    }

    const bool is_unicode = text_equal(nl_langinfo_l(CODESET, locale), "UTF-8");

    freelocale(locale);
    return is_unicode;
}

struct terminal_size terminal_size(int fd)
{
    struct winsize size = { 0 };

    (void)ioctl(fd, TIOCGWINSZ, &size);
    return (struct terminal_size){ size.ws_col ?: 80, size.ws_row ?: 24 };
}
