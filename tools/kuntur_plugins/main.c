/* kuntur_plugins - runs transfer plug-ins for a starter or a startd. lib/daemon/plugin_call.h has
 * its terms. */
#include <libgen.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/options.h"
#include "lib/base/text.h"
#include "lib/base/tool.h"
#include "lib/base/words.h"
#include "lib/classad/codec.h"
#include "lib/classad/evaluate.h"
#include "lib/job/url.h"
#include "tools/kuntur_plugins/batch.h"

enum {
    ORDER_LIMIT_BYTES = 1024 * 1024 * 1024
};

struct errand {
    struct classad *order;
    ARRAY(struct move) moves;
    struct catalogue catalogue;
    int64_t bytes;
};

static int read_order(struct errand *errand, struct error *error)
{
    AUTO_BUFFER text = { 0 };

    if (file_read_fd(STDIN_FILENO, "the order", ORDER_LIMIT_BYTES, &text, error) < 0) {
        return -1;
    }

    const char *cursor = buffer_text(&text);
    const char *end = cursor + text.length;

    errand->order = classad_decode(&cursor, end, error);
    while (errand->order != NULL && cursor < end) {
        AUTO(classad) *move = classad_decode(&cursor, end, error);

        if (move == NULL) {
            return -1;
        }
        ARRAY_PUSH(&errand->moves,
                   (struct move){ .url = xstrdup(classad_string(move, "Url", "")),
                                  .path = xstrdup(classad_string(move, "LocalFileName", "")) });
    }
    return errand->order ? catalogue_read(&errand->catalogue, errand->order, error) : -1;
}

static int enter_sandbox(const struct classad *order, struct error *error)
{
    const char *sandbox = classad_string(order, "Sandbox", "");
    const struct passwd *account = getpwuid(getuid());
    AUTO_STRINGS settings = { 0 };

    if (account != NULL) {
        (void)setenv("HOME", account->pw_dir, 1);
    }
    (void)words_split(classad_string(order, "Environment", ""), &settings);
    ARRAY_FOREACH(setting, &settings) {
        char *value = *setting;
        const char *name = strsep(&value, "=");

        (void)setenv(name, value ?: "", 1);
    }
    return chdir(sandbox) < 0 ? error_set_errno(error, "cannot enter %s", sandbox) : 0;
}

/* Puts the move before the cause that `error` holds. */
static int blame(const struct errand *errand, const struct move *move, struct error *error)
{
    const char *slash = strrchr(move->path, '/');
    AUTO_FREE char *url = url_hide_secrets(move->url, move->url);
    AUTO_FREE char *cause = url_hide_secrets(move->url, error->message);
    AUTO_BUFFER text = { 0 };
    AUTO_BUFFER printable = { 0 };

    if (classad_boolean(errand->order, "Upload", false)) {
        buffer_printf(&text, "cannot upload %s to %s", slash ? slash + 1 : move->path, url);
    } else {
        buffer_printf(&text, "cannot download %s", url);
    }
    if (move->plugin != NULL) {
        buffer_printf(&text, " with the plug-in %s", move->plugin->path);
    }
    buffer_printf(&text, ": %s", cause);
    text_add_printable(&printable, text.data);
    error_format(error, error->number, "%s", printable.data);
    return -1;
}

static int prepare(struct errand *errand, struct move *move, struct error *error)
{
    AUTO_FREE char *folder = xstrdup(move->path);

    if (!classad_boolean(errand->order, "Enabled", false)) {
        return error_set(error, "ENABLE_URL_TRANSFERS is false on the execute host");
    }
    move->plugin = catalogue_find(&errand->catalogue, move->url, error);
    return move->plugin ? file_make_folders(dirname(folder), 0755, error) : -1;
}

static int run_plugin(struct errand *errand, const struct plugin *plugin, struct error *error)
{
    struct batch batch = { .plugin = plugin,
                           .is_upload = classad_boolean(errand->order, "Upload", false),
                           .limit_s = classad_integer(errand->order, "TransferSeconds", 0) };

    ARRAY_FOREACH(move, &errand->moves) {
        if (move->plugin == plugin) {
            ARRAY_PUSH(&batch.moves, move);
        }
    }

    const int status = batch.moves.count > 0 ? batch_run(&batch, error) : 0;

    errand->bytes += batch.bytes;
    ARRAY_RELEASE(&batch.moves);
    return status < 0 ? blame(errand, batch.culprit, error) : 0;
}

static int transfer(struct errand *errand, struct error *error)
{
    if (enter_sandbox(errand->order, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(move, &errand->moves) {
        if (prepare(errand, move, error) < 0) {
            return blame(errand, move, error);
        }
    }
    ARRAY_FOREACH(plugin, &errand->catalogue.plugins) {
        if (run_plugin(errand, plugin, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int carry_out(struct errand *errand, struct classad *answer, struct error *error)
{
    if (read_order(errand, error) < 0) {
        return -1;
    }
    if (!classad_boolean(errand->order, "Survey", false)) {
        const int status = transfer(errand, error);

        classad_set_integer(answer, "Bytes", errand->bytes);
        return status;
    }
    if (classad_boolean(errand->order, "Enabled", false)) {
        catalogue_survey(&errand->catalogue, answer);
    }
    return errand->catalogue.troubles.length == 0
               ? 0
               : error_set(error, "%s", errand->catalogue.troubles.data);
}

int main(int argc, char **argv)
{
    const struct command_line line = {
        .usage = "",
        .summary = "Runs transfer plug-ins for Kuntur's daemons. It is not for use by hand.",
        .groups = (const struct option_group[]){ { 0 } },
    };
    struct errand errand = { 0 };
    AUTO(classad) *answer = classad_new();
    AUTO_BUFFER text = { 0 };
    struct error error;

    (void)argc;
    if (options_parse(&line, argv, &error) < 0) {
        return tool_fail(&error);
    }
    if (carry_out(&errand, answer, &error) < 0) {
        classad_set_string(answer, "Failure", error.message);
        classad_set_integer(answer, "Errno", error.number);
    }
    ARRAY_FOREACH(move, &errand.moves) {
        free(move->url);
        free(move->path);
    }
    ARRAY_RELEASE(&errand.moves);
    catalogue_release(&errand.catalogue);
    classad_unref(errand.order);
    classad_encode(answer, CLASSAD_WHOLE, &text);
    return file_write_all(STDOUT_FILENO, text.data, text.length) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
