/* detected.c - the macros that describe this host and process. Each is found only when it is asked
 * for, since a command has no time to spare for the account database or the interfaces. */
#include <libgen.h>
#include <pwd.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/version.h"
#include "lib/config/internal.h"

struct detected {
    const char *name;
    enum detected_kind kind;
    int detail; /* tells `detect` which of its facts is meant */
    void (*detect)(struct config *config, int detail, struct buffer *out);
    const char *formula; /* in place of `detect` */
};

enum process_fact {
    PROCESS_ID,
    PROCESS_PARENT,
    PROCESS_USER,
    PROCESS_GROUP,
};

enum name_fact {
    NAME_SUBSYSTEM,
    NAME_LOCAL,
    NAME_ROOT_FOLDER,
    NAME_IS_ROOT,
};

enum core_fact {
    CORES_THREADS,
    CORES_PHYSICAL,
    CORES_COUNTED,
    CORES_LIMITED,
};

char *detected_home(void)
{
    const char *home = getenv("HOME");

    if (home == NULL || *home == '\0') {
        const struct passwd *account = getpwuid(getuid());

        home = account ? account->pw_dir : NULL;
    }
    return home ? xstrdup(home) : NULL;
}

static void detect_home(struct config *config, int detail, struct buffer *out)
{
    AUTO_FREE char *home = detected_home();

    (void)config, (void)detail;
    buffer_add_text(out, home ? home : "");
}

static void detect_account(struct config *config, int is_condor, struct buffer *out)
{
    const struct passwd *account = is_condor ? getpwnam("condor") : getpwuid(geteuid());

    (void)config;
    if (account != NULL) {
        buffer_add_text(out, is_condor ? account->pw_dir : account->pw_name);
    }
}

static void detect_process(struct config *config, int fact, struct buffer *out)
{
    const long long ids[] = {
        [PROCESS_ID] = getpid(),
        [PROCESS_PARENT] = getppid(),
        [PROCESS_USER] = getuid(),
        [PROCESS_GROUP] = getgid(),
    };

    (void)config;
    buffer_printf(out, "%lld", ids[fact]);
}

static void detect_name(struct config *config, int fact, struct buffer *out)
{
    const char *const names[] = {
        [NAME_SUBSYSTEM] = config->subsystem,
        [NAME_LOCAL] = config->local_name ? config->local_name : config->subsystem,
        [NAME_ROOT_FOLDER] = config->root_folder ? config->root_folder : "",
        [NAME_IS_ROOT] = config->is_root ? "true" : "false",
    };

    buffer_add_text(out, names[fact]);
}

static void detect_program_folder(struct config *config, int detail, struct buffer *out)
{
    AUTO_FREE char *path = path_beside_program("condor_master");

    (void)config, (void)detail;
    buffer_add_text(out, dirname(path));
}

static void detect_host_name(struct config *config, int is_short, struct buffer *out)
{
    host_add_full_name(config, out);
    if (is_short) {
        buffer_truncate(out, strcspn(buffer_text(out), "."));
    }
}

static void detect_address(struct config *config, int family, struct buffer *out)
{
    host_add_address(config, family, out);
    if (out->length == 0 && family == AF_UNSPEC) {
        buffer_add_text(out, "127.0.0.1");
    }
}

static void detect_is_ipv6(struct config *config, int detail, struct buffer *out)
{
    AUTO_BUFFER address = { 0 };

    (void)detail;
    host_add_address(config, AF_UNSPEC, &address);
    buffer_add_text(out, strchr(buffer_text(&address), ':') ? "true" : "false");
}

static void detect_cores(struct config *config, int fact, struct buffer *out)
{
    static const char *const limits[] = { "OMP_THREAD_LIMIT", "SLURM_CPUS_ON_NODE" };
    int64_t count = host_core_count(
        fact == CORES_THREADS ||
        (fact != CORES_PHYSICAL && config_boolean(config, "COUNT_HYPERTHREAD_CPUS")));

    for (size_t i = 0; fact == CORES_LIMITED && i < COUNT_OF(limits); i++) {
        const char *limit = getenv(limits[i]);

        (void)text_to_integer(limit ? limit : "", 1, count, &count);
    }
    buffer_printf(out, "%lld", (long long)count);
}

static void detect_memory(struct config *config, int detail, struct buffer *out)
{
    (void)config, (void)detail;
    buffer_printf(out, "%lld", (long long)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20);
}

static void detect_platform(struct config *config, int fact, struct buffer *out)
{
    (void)config;
    platform_add(fact, out);
}

static void detect_kernel(struct config *config, int offset, struct buffer *out)
{
    struct utsname kernel = { 0 };

    (void)config;
    (void)uname(&kernel);
    buffer_add_text(out, (const char *)&kernel + offset);
}

#define FIXED(name, detect, detail)                                                                \
    {                                                                                              \
        name, DETECTED_FIXED, detail, detect, NULL                                                 \
    }
#define DEFAULT(name, detect, detail)                                                              \
    {                                                                                              \
        name, DETECTED_DEFAULT, detail, detect, NULL                                               \
    }
#define FORMULA(name, formula)                                                                     \
    {                                                                                              \
        name, DETECTED_DEFAULT, 0, NULL, formula                                                   \
    }
#define KERNEL(name, field) DEFAULT(name, detect_kernel, offsetof(struct utsname, field))

static const struct detected facts[] = {
    FIXED("FULL_HOSTNAME", detect_host_name, false),
    FIXED("HOSTNAME", detect_host_name, true),
    FIXED("IP_ADDRESS", detect_address, AF_UNSPEC),
    FIXED("IPV4_ADDRESS", detect_address, AF_INET),
    FIXED("IPV6_ADDRESS", detect_address, AF_INET6),
    FIXED("IP_ADDRESS_IS_V6", detect_is_ipv6, 0),
    FIXED("IP_ADDRESS_IS_IPV6", detect_is_ipv6, 0),
    FIXED("TILDE", detect_account, true),
    FIXED("SUBSYSTEM", detect_name, NAME_SUBSYSTEM),
    FIXED("LOCALNAME", detect_name, NAME_LOCAL),
    FIXED("CondorIsAdmin", detect_name, NAME_IS_ROOT),
    FIXED("DETECTED_CPUS", detect_cores, CORES_COUNTED),
    FIXED("DETECTED_PHYSICAL_CPUS", detect_cores, CORES_PHYSICAL),
    DEFAULT("DETECTED_CPUS_LIMIT", detect_cores, CORES_LIMITED),
    DEFAULT("DETECTED_CORES", detect_cores, CORES_THREADS),
    DEFAULT("DETECTED_MEMORY", detect_memory, 0),
    DEFAULT("CONFIG_ROOT", detect_name, NAME_ROOT_FOLDER),
    DEFAULT("PROGRAM_DIR", detect_program_folder, 0),
    DEFAULT("USER_HOME", detect_home, 0),
    DEFAULT("USERNAME", detect_account, false),
    DEFAULT("PID", detect_process, PROCESS_ID),
    DEFAULT("PPID", detect_process, PROCESS_PARENT),
    DEFAULT("REAL_UID", detect_process, PROCESS_USER),
    DEFAULT("REAL_GID", detect_process, PROCESS_GROUP),
    DEFAULT("ARCH", detect_platform, PLATFORM_ARCH),
    DEFAULT("OPSYSNAME", detect_platform, PLATFORM_NAME),
    DEFAULT("OPSYSSHORTNAME", detect_platform, PLATFORM_NAME),
    DEFAULT("OPSYSLONGNAME", detect_platform, PLATFORM_LONG_NAME),
    DEFAULT("OPSYSMAJORVER", detect_platform, PLATFORM_MAJOR_VERSION),
    DEFAULT("OPSYSVER", detect_platform, PLATFORM_VERSION),
    FORMULA("OPSYS", "LINUX"),
    FORMULA("OPSYSLEGACY", "LINUX"),
    FORMULA("OPSYSANDVER", "$(OPSYSSHORTNAME)$(OPSYSMAJORVER)"),
    FORMULA("OPSYS_AND_VER", "$(OPSYSANDVER)"),
    FORMULA("OPSYS_VER", "$(OPSYSVER)"),
    FORMULA("IsLinux", "true"),
    FORMULA("IsMacOS", "false"),
    FORMULA("IsWindows", "false"),
    FORMULA("CONDOR_VERSION", CONDOR_VERSION_NUMBER),
    KERNEL("UNAME_ARCH", machine),
    KERNEL("UNAME_OPSYS", sysname),
    KERNEL("UTSNAME_MACHINE", machine),
    KERNEL("UTSNAME_NODENAME", nodename),
    KERNEL("UTSNAME_RELEASE", release),
    KERNEL("UTSNAME_SYSNAME", sysname),
    KERNEL("UTSNAME_VERSION", version),
};

static const struct detected *find(const char *name, enum detected_kind kind)
{
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (facts[i].kind == kind && text_equal_nocase(facts[i].name, name)) {
            return &facts[i];
        }
    }
    return NULL;
}

/* A fact is text, so a "$" in it must not start a reference. */
static const char *detect(struct config *config, const struct detected *fact)
{
    AUTO_BUFFER found = { 0 };
    AUTO_BUFFER written = { 0 };

    fact->detect(config, fact->detail, &found);
    for (size_t i = 0; i < found.length; i++) {
        if (found.data[i] == '$') {
            buffer_add_text(&written, "$(DOLLAR)");
        } else {
            buffer_add_char(&written, found.data[i]);
        }
    }
    return config_keep(config, buffer_text(&written));
}

const char *detected_value(struct config *config, const char *name, enum detected_kind kind)
{
    const struct detected *fact = find(name, kind);

    if (fact == NULL || fact->formula != NULL) {
        return fact ? fact->formula : NULL;
    }

    const char *value = map_get(&config->detected, fact->name);

    if (value == NULL) {
        /* Finding it may read a knob that refers back to it: NETWORK_HOSTNAME = $(HOSTNAME).lan
         * means the kernel's name, and the others get nothing. */
        AUTO_BUFFER meanwhile = { 0 };

        if (fact->detect == detect_host_name) {
            detect_kernel(config, offsetof(struct utsname, nodename), &meanwhile);
            buffer_truncate(&meanwhile, strcspn(buffer_text(&meanwhile), fact->detail ? "." : ""));
        }
        map_put(&config->detected, fact->name,
                (void *)config_keep(config, buffer_text(&meanwhile)));
        value = detect(config, fact);
        map_put(&config->detected, fact->name, config->is_loaded ? (void *)value : NULL);
    }
    return *value != '\0' ? value : NULL;
}

bool detected_is_fixed(const char *name)
{
    return find(name, DETECTED_FIXED) != NULL;
}

void detected_names(struct strings *names)
{
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        strings_add(names, facts[i].name);
    }
}
