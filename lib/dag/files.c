#include "lib/dag/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/config/inspect.h"
#include "lib/macro/reader.h"

enum {
    HIGHEST_RESCUE_NUMBER = 999
};

char *dag_file_path(const struct dag_options *options, const char *ending)
{
    return xasprintf("%s%s", options->files.items[0], ending);
}

char *dag_lock_path(const struct dag_options *options)
{
    return options->lock_file ? xstrdup(options->lock_file) : dag_file_path(options, ".lock");
}

char *dag_out_path(const struct dag_options *options)
{
    AUTO_FREE char *path = dag_file_path(options, ".dagman.out");

    return options->outfile_folder ? path_join(options->outfile_folder, basename(path))
                                   : TAKE(path);
}

/* With -UseDagDir it goes in the current folder, since it is about the files of several. */
char *dag_rescue_path(const struct dag_options *options, int64_t number)
{
    const char *first = options->files.items[0];

    return xasprintf("%s%s.rescue%03" PRId64, options->uses_dag_folders ? basename(first) : first,
                     options->files.count > 1 ? "_multi" : "", number);
}

int64_t dag_last_rescue(const struct dag_options *options, struct config *config)
{
    int64_t number = config_integer(config, "DAGMAN_MAX_RESCUE_NUM");

    for (; number > 0; number--) {
        AUTO_FREE char *path = dag_rescue_path(options, number);

        if (access(path, F_OK) == 0) {
            break;
        }
    }
    return number;
}

int64_t dag_chosen_rescue(const struct dag_options *options, struct config *config)
{
    const bool is_automatic = options->auto_rescue.is_given
                                  ? options->auto_rescue.value != 0
                                  : config_boolean(config, "DAGMAN_AUTO_RESCUE");

    if (options->rescue_file != NULL || options->save_file != NULL) {
        return 0;
    }
    if (options->rescue_number.value > 0) {
        return options->rescue_number.value;
    }
    return is_automatic ? dag_last_rescue(options, config) : 0;
}

char *dag_starting_path(const struct dag_options *options, int64_t rescue_number)
{
    if (options->save_file != NULL) {
        const char *first = options->files.items[0];
        const int folder_length = options->uses_dag_folders ? (int)(basename(first) - first) : 0;
        AUTO_FREE char *folder = xasprintf("%.*s%s", folder_length, first,
                                           strchr(options->save_file, '/') ? "" : "save_files");

        return path_join(folder, options->save_file);
    }
    if (options->rescue_file != NULL) {
        return xstrdup(options->rescue_file);
    }
    return rescue_number > 0 ? dag_rescue_path(options, rescue_number) : NULL;
}

int dag_retire_rescues(const struct dag_options *options, int64_t kept_number, struct error *error)
{
    for (int64_t number = kept_number + 1; number <= HIGHEST_RESCUE_NUMBER; number++) {
        AUTO_FREE char *path = dag_rescue_path(options, number);
        AUTO_FREE char *old = xasprintf("%s.old", path);

        if (rename(path, old) < 0 && errno != ENOENT) {
            return error_set_errno(error, "cannot rename %s", path);
        }
    }
    return 0;
}

struct checking {
    const char *path;
    void (*warn)(const char *message);
    struct error *error;
    int status;
};

static void on_finding(enum config_severity severity, const char *message, void *context)
{
    struct checking *checking = context;

    if (text_after(message, checking->path) == NULL) {
        return;
    }
    if (severity == CONFIG_ERROR) {
        checking->status = error_set(checking->error, "%s", message);
    } else {
        checking->warn(message);
    }
}

int dag_configure(struct config *config, const struct dag_options *options, const struct dag *dag,
                  void (*warn)(const char *message), struct error *error)
{
    const char *path =
        options->config_file ?: dag->config_file ?: config_text(config, "DAGMAN_CONFIG_FILE");
    struct checking checking = { path, warn, error, 0 };

    if (dag->config_file != NULL && !text_equal(dag->config_file, path)) {
        return error_set(error, "-config names %s and the DAG names %s; give only one", path,
                         dag->config_file);
    }
    if (path == NULL) {
        return 0;
    }
    if (macro_read_file(config_macros(config), path, error) < 0) {
        return -1;
    }
    (void)config_check(config, on_finding, &checking);
    return checking.status;
}

int dag_write_file(const char *path, const struct buffer *text, struct error *error)
{
    const mode_t mask = umask(0);

    umask(mask);
    return file_replace(path, buffer_text(text), text->length, 0666 & ~mask, error);
}
