#include "daemons/startd/platform.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

static bool has_all(const struct map *flags, const char *list)
{
    AUTO_STRINGS wanted = { 0 };
    bool has_each = true;

    text_split(list, " ", &wanted);
    ARRAY_FOREACH(flag, &wanted) {
        has_each &= map_get(flags, *flag) != NULL;
    }
    return has_each;
}

static void describe_flags(const char *list, struct classad *ad)
{
    static const char *const advertised[] = {
        "ssse3", "sse4_1", "sse4_2", "avx", "avx2", "avx512f", "avx512dq", "avx512_vnni",
    };
    /* What each level of the x86-64 psABI adds to the last, in the kernel's names. */
    static const char *const levels[] = {
        "lm cmov cx8 fpu fxsr mmx sse sse2",
        "cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3",
        "avx avx2 bmi1 bmi2 f16c fma abm movbe xsave",
        "avx512f avx512bw avx512cd avx512dq avx512vl",
    };
    AUTO_STRINGS words = { 0 };
    AUTO_MAP flags = { 0 };

    text_split(list, " ", &words);
    ARRAY_FOREACH(word, &words) {
        map_put(&flags, *word, ad);
    }
    for (size_t i = 0; i < COUNT_OF(advertised); i++) {
        AUTO_FREE char *name = xasprintf("has_%s", advertised[i]);

        if (map_get(&flags, advertised[i]) != NULL) {
            classad_set_boolean(ad, name, true);
        }
    }
    for (size_t i = 0; i < COUNT_OF(levels) && has_all(&flags, levels[i]); i++) {
        AUTO_FREE char *level = xasprintf("x86_64-v%zu", i + 1);

        classad_set_string(ad, "Microarch", level);
    }
}

void platform_describe_processor(const char *cpuinfo, struct classad *ad)
{
    static const char *const numbers[][2] = {
        { "cpu family", "CpuFamily" },
        { "model", "CpuModelNumber" },
        { "cache size", "CpuCacheSize" },
    };
    AUTO_STRINGS lines = { 0 };

    text_split(cpuinfo, "\n", &lines);
    ARRAY_FOREACH(line, &lines) {
        char *rest = *line;
        const char *key = text_trim(strsep(&rest, ":"));
        char *value = rest ? text_trim(rest) : strchr(*line, '\0');
        int64_t number = 0;

        if (text_equal(key, "flags")) {
            describe_flags(value, ad);
        } else if (text_equal(key, "model name")) {
            classad_set_string(ad, "CpuModel", value);
        }
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            if (text_equal(key, numbers[i][0]) &&
                text_to_integer(strsep(&value, " "), 0, INT64_MAX, &number)) {
                classad_set_integer(ad, numbers[i][1], number);
            }
        }
    }
}

/* The first processor stands for all. Reading every one is slow on a large machine. */
static void describe_first_processor(struct classad *ad)
{
    char text[16 * 1024] = "";
    FILE *file = fopen("/proc/cpuinfo", "re");

    if (file != NULL) {
        (void)!fread(text, 1, sizeof(text) - 1, file);
        (void)fclose(file);
    }
    *(strstr(text, "\n\n") ?: strchr(text, '\0')) = '\0';
    platform_describe_processor(text, ad);
}

/* A partition has no queue of its own. */
static void describe_scratch_disk(const char *folder, struct classad *ad)
{
    static const char *const places[] = { "queue", "../queue" };
    struct stat status;
    struct error absent;

    for (size_t i = 0; i < COUNT_OF(places) && stat(folder, &status) == 0; i++) {
        AUTO_FREE char *path = xasprintf("/sys/dev/block/%u:%u/%s/rotational", major(status.st_dev),
                                         minor(status.st_dev), places[i]);
        AUTO_BUFFER text = { 0 };

        if (file_read(path, 16, &text, &absent) == 0) {
            classad_set_boolean(ad, "HasRotationalScratch", *buffer_text(&text) == '1');
            return;
        }
    }
}

/* Apptainer and its kin need them. The startd has no more privilege than a job. */
static bool has_user_namespaces(void)
{
    const pid_t pid = fork();
    int wait_status = 0;

    if (pid == 0) {
        _exit(unshare(CLONE_NEWUSER) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    return pid > 0 && waitpid(pid, &wait_status, 0) == pid && wait_status == 0;
}

void platform_describe(const char *execute_folder, struct classad *ad)
{
    struct utsname kernel = { 0 };
    struct sysinfo memory = { 0 };

    describe_first_processor(ad);
    describe_scratch_disk(execute_folder, ad);
    classad_set_boolean(ad, "HasUserNamespaces", has_user_namespaces());
    (void)uname(&kernel);
    classad_set_string(ad, "UtsnameSysname", kernel.sysname);
    classad_set_string(ad, "UtsnameNodename", kernel.nodename);
    classad_set_string(ad, "UtsnameRelease", kernel.release);
    classad_set_string(ad, "UtsnameVersion", kernel.version);
    classad_set_string(ad, "UtsnameMachine", kernel.machine);
    (void)sysinfo(&memory);

    const int64_t virtual_kib =
        (int64_t)((memory.totalram + memory.totalswap) * memory.mem_unit / 1024);

    classad_set_integer(ad, "VirtualMemory", virtual_kib);
    classad_set_integer(ad, "TotalVirtualMemory", virtual_kib);
}
