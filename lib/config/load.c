/* load.c - finds the sources of the configuration, and reads them in order. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/config/inspect.h"
#include "lib/config/internal.h"
#include "lib/config/name_pattern.h"
#include "lib/macro/reader.h"

/* How many times LOCAL_CONFIG_FILE may be changed by the files that it names. */
enum {
    LOCAL_FILE_ROUND_LIMIT = 100
};

/* What editors, package managers and helper scripts leave in a folder of configuration. */
static const char *const usually_excluded[] = {
    ".*",        "#*",       "*~",         "*.pl",        "*.py",       "*.sh",
    "*.rpmsave", "*.rpmnew", "*.dpkg-old", "*.dpkg-dist", "*.dpkg-new", "*.cfsaved",
};

/* Like config_text, but a value that cannot be expanded ends the loading. Never gives NULL. */
static int read_knob(struct config *config, const char *name, const char **text,
                     struct error *error)
{
    AUTO_BUFFER expanded = { 0 };

    if (config_expand(config, name, &expanded, error) < 0) {
        return -1;
    }

    AUTO_FREE char *whole = buffer_take(&expanded);

    *text = config_keep(config, text_trim(whole));
    return 0;
}

/* Says which setting asked for what has just failed. */
static int blame_knob(struct config *config, const char *name, struct error *error)
{
    return error_prefix(error, "%s: %s", config_source(config, name), name);
}

static bool is_command(const char *source)
{
    return *source != '\0' && source[strlen(source) - 1] == '|';
}

static int read_source(struct config *config, const char *source, struct error *error)
{
    if (is_command(source)) {
        AUTO_FREE char *command = xstrndup(source, strlen(source) - 1);

        strings_add(&config->files, source);
        return macro_read_command(config->macros, text_trim(command), error);
    }
    return macro_read_file(config->macros, source, error);
}

/* One that cannot be looked at counts as there, so that reading it says what is wrong. */
static bool exists(const char *path)
{
    return access(path, F_OK) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

/* The file that `make install` put under the same PREFIX as this program, or NULL. */
static char *find_installed_file(void)
{
    static const char ending[] = "/libexec/kuntur/condor_master";
    AUTO_FREE char *master = path_beside_program("condor_master");
    const int prefix_length = (int)strlen(master) - (int)strlen(ending);

    if (prefix_length < 0 || !text_equal(master + prefix_length, ending)) {
        return NULL;
    }

    AUTO_FREE char *path = xasprintf("%.*s/etc/condor/condor_config", prefix_length, master);

    return exists(path) ? TAKE(path) : NULL;
}

/* The first file, or NULL if there is none. It also settles which defaults apply. */
static const char *find_root_file(struct config *config)
{
    static const char *const site_files[] = { "/etc/condor/condor_config",
                                              "/usr/local/etc/condor_config" };
    AUTO_FREE char *home = detected_home();
    AUTO_FREE char *home_file = home ? path_join(home, ".kuntur/condor_config") : NULL;

    if (home_file != NULL && access(home_file, F_OK) == 0) {
        config->has_home_defaults = true;
        return config_keep(config, home_file);
    }

    AUTO_FREE char *installed_file = find_installed_file();

    if (installed_file != NULL) {
        return config_keep(config, installed_file);
    }
    for (size_t i = 0; i < COUNT_OF(site_files); i++) {
        if (exists(site_files[i])) {
            return site_files[i];
        }
    }

    const char *tilde = config_text(config, "TILDE");
    AUTO_FREE char *condor_file = tilde ? path_join(tilde, "condor_config") : NULL;

    if (condor_file != NULL && access(condor_file, F_OK) == 0) {
        return config_keep(config, condor_file);
    }
    config->has_home_defaults = true;
    return NULL;
}

static int read_root_file(struct config *config, const char *path, struct error *error)
{
    if (path == NULL) {
        return 0;
    }
    if (!is_command(path)) {
        AUTO_FREE char *copy = xstrdup(path);

        config->root_folder = config_keep(config, dirname(copy));
    }
    return read_source(config, path, error);
}

static bool is_excluded(const char *name, const struct name_pattern *exclusion)
{
    if (exclusion != NULL) {
        return name_pattern_matches(exclusion, name);
    }
    for (size_t i = 0; i < COUNT_OF(usually_excluded); i++) {
        if (fnmatch(usually_excluded[i], name, 0) == 0) {
            return true;
        }
    }
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Adds the paths of the folder's files, in the order of their bytes. */
static int list_folder(struct config *config, const char *path,
                       const struct name_pattern *exclusion, struct strings *files,
                       struct error *error)
{
    DIR *folder = opendir(path);
    struct stat status;

    if (folder == NULL) {
        /* With no file at all, $HOME may be another account's, as it is after su. */
        const bool is_absent = errno == ENOENT || config->files.count == 0;

        return is_absent ? 0 : error_set_errno(error, "cannot read the folder %s", path);
    }
    for (const struct dirent *entry = NULL; (entry = readdir(folder)) != NULL;) {
        if (!is_excluded(entry->d_name, exclusion) &&
            (fstatat(dirfd(folder), entry->d_name, &status, 0) < 0 || S_ISREG(status.st_mode))) {
            ARRAY_PUSH(files, path_join(path, entry->d_name));
        }
    }
    if (files->count > 0) {
        qsort(files->items, files->count, sizeof(*files->items), compare_names);
    }

    const int admitted = trust_admit(config, path, dirfd(folder), error);

    closedir(folder);
    return admitted;
}

static int read_folder(struct config *config, const char *path, struct error *error)
{
    static const char exclusion_knob[] = "LOCAL_CONFIG_DIR_EXCLUDE_REGEXP";
    const char *text = NULL;
    AUTO(name_pattern) *exclusion = NULL;
    AUTO_STRINGS files = { 0 };

    if (read_knob(config, exclusion_knob, &text, error) < 0) {
        return -1;
    }
    if (*text != '\0' && (exclusion = name_pattern_new(text, false, error)) == NULL) {
        return blame_knob(config, exclusion_knob, error);
    }
    if (list_folder(config, path, exclusion, &files, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(file, &files) {
        if (macro_read_file(config->macros, *file, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* Those that are in `seen` are passed over, and the others are added to it. */
static int read_local_folders(struct config *config, struct map *seen, struct error *error)
{
    const char *list = NULL;
    AUTO_STRINGS folders = { 0 };

    if (read_knob(config, "LOCAL_CONFIG_DIR", &list, error) < 0) {
        return -1;
    }
    /* The default is one folder, even if the home folder's name has a blank in it. */
    text_split(list, macro_peek(config->macros, "LOCAL_CONFIG_DIR") ? LIST_SEPARATORS : "",
               &folders);
    ARRAY_FOREACH(folder, &folders) {
        if (map_put(seen, *folder, seen) == NULL && read_folder(config, *folder, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int read_local_file(struct config *config, const char *source, struct error *error)
{
    if (is_command(source) || exists(source)) {
        return read_source(config, source, error);
    }
    if (!config_boolean(config, "REQUIRE_LOCAL_CONFIG_FILE")) {
        return 0;
    }
    error_set(error, "%s does not exist; create it, or set REQUIRE_LOCAL_CONFIG_FILE = false",
              source);
    return blame_knob(config, "LOCAL_CONFIG_FILE", error);
}

/* A file that changes the list replaces what was left of it. None is read twice. */
static int read_local_files(struct config *config, struct error *error)
{
    AUTO_MAP seen = { 0 };
    const char *before = "";
    const char *list = NULL;

    if (read_knob(config, "LOCAL_CONFIG_FILE", &list, error) < 0) {
        return -1;
    }
    for (int round = 0; !text_equal(list, before); round++) {
        AUTO_STRINGS sources = { 0 };

        if (round == LOCAL_FILE_ROUND_LIMIT) {
            error_set(error, "it has changed more often than the limit of %d", round);
            return blame_knob(config, "LOCAL_CONFIG_FILE", error);
        }
        before = list;
        text_split(list, is_command(list) ? "" : LIST_SEPARATORS, &sources);
        for (size_t i = 0; i < sources.count && text_equal(list, before); i++) {
            if (map_put(&seen, sources.items[i], &seen) == NULL &&
                (read_local_file(config, sources.items[i], error) < 0 ||
                 read_knob(config, "LOCAL_CONFIG_FILE", &list, error) < 0)) {
                return -1;
            }
        }
    }
    return 0;
}

/* In a system pool, neither root nor a daemon takes settings from a home folder. */
static int read_user_file(struct config *config, struct error *error)
{
    const bool is_command_of_user = !config->is_root && !config->is_privileged &&
                                    (text_equal_nocase(config->subsystem, "TOOL") ||
                                     text_equal_nocase(config->subsystem, "SUBMIT"));
    const char *name = NULL;

    if (read_knob(config, "USER_CONFIG_FILE", &name, error) < 0) {
        return -1;
    }

    AUTO_FREE char *home = detected_home();
    AUTO_FREE char *folder = home ? path_join(home, ".condor") : NULL;
    AUTO_FREE char *path = folder && *name ? path_join(folder, name) : NULL;

    if (path == NULL || access(path, F_OK) < 0 ||
        !(is_command_of_user || config_boolean(config, "PERSONAL_POOL"))) {
        return 0;
    }
    return macro_read_file(config->macros, path, error);
}

static int read_environment(struct config *config, struct error *error)
{
    static const struct macro_origin origin = { .file = "<Environment>" };

    for (char **variable = environ; *variable != NULL; variable++) {
        const char *start = text_after_nocase(*variable, "_CONDOR_");
        const size_t length = start ? macro_name_length(start) : 0;

        if (length == 0 || start[length] != '=') {
            continue;
        }

        AUTO_FREE char *name = xstrndup(start, length);
        AUTO_FREE char *value = xstrdup(start + length + 1);

        if (macro_define(config->macros, name, text_trim(value), &origin, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int read_files(struct config *config, const char *named, struct error *error)
{
    AUTO_MAP seen_folders = { 0 };

    if (named != NULL && !is_command(named) && !exists(named)) {
        return error_set(error,
                         "the configuration file %s does not exist; correct or unset CONDOR_CONFIG",
                         named);
    }
    /* The folders come again after the files, in case any of those has added one. */
    if (read_root_file(config, named ? named : find_root_file(config), error) < 0 ||
        read_local_folders(config, &seen_folders, error) < 0 ||
        read_local_files(config, error) < 0 ||
        read_local_folders(config, &seen_folders, error) < 0) {
        return -1;
    }
    return read_user_file(config, error);
}

int config_read_sources(struct config *config, const char *root_file, struct error *error)
{
    const char *named = root_file ? root_file : getenv("CONDOR_CONFIG");

    named = named && *named ? named : NULL;
    if ((named == NULL || !text_equal(named, "ONLY_ENV")) && read_files(config, named, error) < 0) {
        return -1;
    }
    if (read_environment(config, error) < 0 ||
        (config->overrides != NULL && overrides_apply(config, error) < 0)) {
        return -1;
    }
    config->is_loaded = true;
    return trust_conclude(config, error);
}

struct config *config_load(const struct config_request *request, struct error *error)
{
    AUTO(config) *config = config_new(request);

    return config_read_sources(config, request->root_file, error) < 0 ? NULL : TAKE(config);
}
