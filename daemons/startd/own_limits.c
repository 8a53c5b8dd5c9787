#include "daemons/startd/own_limits.h"

#include <string.h>
#include <sys/param.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
    FILE_LIMIT_BYTES = 64 * 1024
};

static void read_words(const char *path, const char *separators, struct strings *words)
{
    AUTO_BUFFER text = { 0 };
    struct error absent;

    (void)file_read(path, FILE_LIMIT_BYTES, &text, &absent);
    text_split(buffer_text(&text), separators, words);
}

/* 0 for a file that is absent, or that has "max" or -1 at that place. */
static int64_t number_in(const char *folder, const char *name, size_t place)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_STRINGS words = { 0 };
    int64_t number = 0;

    read_words(path, " \n", &words);
    return place < words.count && text_to_integer(words.items[place], 1, INT64_MAX, &number)
               ? number
               : 0;
}

static void limit_memory(struct own_limits *limits, int64_t bytes)
{
    if (bytes > 0) {
        limits->memory_mib = MIN(limits->memory_mib, bytes >> 20);
    }
}

static void limit_cpus(struct own_limits *limits, int64_t quota, int64_t period)
{
    if (quota > 0 && period > 0) {
        limits->cpu_count = MIN(limits->cpu_count, (quota - 1) / period + 1);
    }
}

/* A limit on any ancestor holds too. In a container only the last few of those exist. */
static void climb(struct own_limits *limits, const char *root, char *cgroup)
{
    for (char *end = strchr(cgroup, '\0'); end != NULL; end = strrchr(cgroup, '/')) {
        *end = '\0';

        AUTO_FREE char *folder = xasprintf("%s%s", root, cgroup);

        limit_memory(limits, number_in(folder, "memory.max", 0));
        limit_memory(limits, number_in(folder, "memory.limit_in_bytes", 0));
        limit_cpus(limits, number_in(folder, "cpu.max", 0), number_in(folder, "cpu.max", 1));
        limit_cpus(limits, number_in(folder, "cpu.cfs_quota_us", 0),
                   number_in(folder, "cpu.cfs_period_us", 0));
    }
}

struct own_limits own_limits_read(const char *membership, const char *mounts)
{
    struct own_limits limits = { INT64_MAX, INT64_MAX };
    AUTO_STRINGS lines = { 0 };

    /* NUMBER:CONTROLLERS:PATH. A v1 hierarchy is mounted under its controllers' names. */
    read_words(membership, "\n", &lines);
    ARRAY_FOREACH(line, &lines) {
        char *rest = *line;

        (void)strsep(&rest, ":");

        const char *controllers = strsep(&rest, ":");
        AUTO_FREE char *root = rest ? path_join(mounts, controllers) : NULL;

        if (root != NULL) {
            climb(&limits, root, rest);
        }
    }
    return limits;
}
