/* platform.c - the processor and the distribution, under the names that jobs' requirements use. */
#include <string.h>
#include <sys/utsname.h>

#include "lib/base/text.h"
#include "lib/config/internal.h"
#include "lib/macro/lines.h"

struct renaming {
    const char *system;
    const char *condor;
};

static const struct renaming processors[] = {
    { "x86_64", "X86_64" }, { "i686", "INTEL" }, { "i386", "INTEL" }, { "ppc64", "PPC64" }, { 0 },
};

static const struct renaming distributions[] = {
    { "almalinux", "AlmaLinux" },
    { "amzn", "AmazonLinux" },
    { "centos", "CentOS" },
    { "debian", "Debian" },
    { "fedora", "Fedora" },
    { "opensuse-leap", "openSUSE" },
    { "rhel", "RedHat" },
    { "rocky", "Rocky" },
    { "sles", "SLES" },
    { "ubuntu", "Ubuntu" },
    { 0 },
};

static const char *renamed(const struct renaming *table, const char *name, const char *otherwise)
{
    for (; table->system != NULL; table++) {
        if (text_equal(table->system, name)) {
            return table->condor;
        }
    }
    return otherwise;
}

/* A field of os-release without its quotes, or "". `key` includes the equals sign. */
static char *read_release(const char *key)
{
    struct error absent;
    AUTO(lines) *lines = lines_open_file("/etc/os-release", &absent);
    char *line = NULL;

    while (lines != NULL && lines_next(lines, &line, &absent) > 0) {
        const char *value = text_after(line, key);

        if (value != NULL) {
            value += strspn(value, "\"'");
            return xstrndup(value, strcspn(value, "\"'"));
        }
    }
    return xstrdup("");
}

static void add_version(bool has_minor, struct buffer *out)
{
    AUTO_FREE char *text = read_release("VERSION_ID=");
    AUTO_STRINGS parts = { 0 };
    int64_t numbers[2] = { 0 };

    text_split(text, ".", &parts);
    for (size_t i = 0; i < parts.count && i < COUNT_OF(numbers); i++) {
        (void)text_to_integer(parts.items[i], 0, INT32_MAX, &numbers[i]);
    }
    buffer_printf(out, "%lld", (long long)(has_minor ? 100 * numbers[0] + numbers[1] : numbers[0]));
}

void platform_add(enum platform_fact fact, struct buffer *out)
{
    struct utsname kernel = { 0 };
    AUTO_FREE char *field = NULL;

    switch (fact) {
    case PLATFORM_ARCH:
        (void)uname(&kernel);
        buffer_add_text(out, renamed(processors, kernel.machine, kernel.machine));
        break;
    case PLATFORM_NAME:
        field = read_release("ID=");
        buffer_add_text(out, renamed(distributions, field, "LINUX"));
        break;
    case PLATFORM_LONG_NAME:
        field = read_release("PRETTY_NAME=");
        buffer_add_text(out, *field ? field : "Linux");
        break;
    case PLATFORM_MAJOR_VERSION:
    case PLATFORM_VERSION:
        add_version(fact == PLATFORM_VERSION, out);
        break;
    }
}
