#include "tools/kuntur_plugins/batch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/classad/ad_reader.h"
#include "lib/classad/evaluate.h"
#include "tools/kuntur_plugins/invoke.h"

#define LIFETIME_KNOB "MAX_FILE_TRANSFER_PLUGIN_LIFETIME"

enum {
    /* Room is set aside for the results, so that a plug-in can still say that the disk is full. */
    RESULT_ROOM_BYTES = 16 * 1024,
    RESULTS_LIMIT_BYTES = 256 * 1024 * 1024,
};

static int count_in(struct batch *batch, const struct move *move, struct error *error)
{
    struct stat status;

    batch->culprit = move;
    if (stat(move->path, &status) == 0) {
        batch->bytes += S_ISREG(status.st_mode) ? status.st_size : 0;
    } else if (!batch->is_upload) {
        return error_set_errno(error, "it reported success, but %s is not there",
                               basename(move->path));
    }
    return 0;
}

static int run_one_by_one(struct batch *batch, struct error *error)
{
    ARRAY_FOREACH(item, &batch->moves) {
        const struct move *move = *item;
        AUTO_INVOCATION call = {
            .arguments =
                (const char *[]){ batch->plugin->path, batch->is_upload ? move->path : move->url,
                                  batch->is_upload ? move->url : move->path, NULL },
            .limit_s = batch->limit_s,
            .limit_knob = LIFETIME_KNOB,
        };

        batch->culprit = move;
        if (invoke(&call, error) < 0 || invocation_check(&call, error) < 0 ||
            count_in(batch, move, error) < 0) {
            return -1;
        }
    }
    return 0;
}

/* `name` is a pattern for mkstemp. URLs hold secrets, so the file is private. */
static int write_private(char *name, const struct buffer *text, struct error *error)
{
    AUTO_CLOSE int fd = mkostemp(name, O_CLOEXEC);

    if (fd < 0 || file_write_all(fd, text->data, text->length) < 0) {
        return error_set_errno(error, "cannot write its instructions in the sandbox");
    }
    return 0;
}

static int write_instructions(const struct batch *batch, char *in_name, char *out_name,
                              struct error *error)
{
    AUTO_BUFFER instructions = { 0 };
    AUTO_BUFFER room = { 0 };

    ARRAY_FOREACH(move, &batch->moves) {
        AUTO(classad) *ad = classad_new();

        classad_set_string(ad, "Url", (*move)->url);
        classad_set_string(ad, "LocalFileName", (*move)->path);
        value_print_new(classad_value(ad), &instructions);
        buffer_add_char(&instructions, '\n');
    }
    buffer_printf(&room, "%*s", RESULT_ROOM_BYTES, "");
    return write_private(in_name, &instructions, error) < 0 ? -1
                                                            : write_private(out_name, &room, error);
}

static bool is_retryable(const struct classad *result)
{
    const struct value errors = classad_evaluate(result, "TransferErrorData", NULL);
    int64_t delay_s = -1;

    if (errors.type == VALUE_LIST && value_list_count(errors) > 0) {
        const struct value last = value_list_item(errors, value_list_count(errors) - 1);
        const struct value mark =
            last.type == VALUE_AD ? value_ad_attribute(last, "Retryable") : last;

        return mark.type == VALUE_BOOLEAN ? mark.boolean
                                          : value_to_integer(mark, &delay_s) && delay_s >= 0;
    }
    return classad_boolean(result, "TransferRetryable", false);
}

/* The moves that have no result yet, by URL. */
static int take_result(struct batch *batch, const struct classad *result, struct map *waiting,
                       struct error *error)
{
    const struct move *move = map_remove(waiting, classad_string(result, "TransferUrl", ""));

    if (classad_boolean(result, "TransferSuccess", false)) {
        return 0;
    }
    batch->culprit = move ?: batch->culprit;
    error_format(error, is_retryable(result) ? EAGAIN : 0, "%s",
                 classad_string(result, "TransferError", "it reported a failure, and no cause"));
    return -1;
}

struct tally {
    struct map waiting;
    size_t successes;
    bool has_failure; /* one that the plug-in itself reported */
};

static int read_results(struct batch *batch, const char *name, struct tally *tally,
                        struct error *error)
{
    AUTO_BUFFER text = { 0 };

    if (file_read(name, RESULTS_LIMIT_BYTES, &text, error) < 0) {
        return -1;
    }

    AUTO(ad_reader) *reader =
        ad_reader_from_bytes("its results", buffer_text(&text), text.length, AD_FORM_AUTO);

    for (;; tally->successes++) {
        AUTO(classad) *result = NULL;
        const int found = ad_reader_next(reader, &result, error);

        if (found <= 0) {
            return found;
        }
        if (take_result(batch, result, &tally->waiting, error) < 0) {
            tally->has_failure = true;
            return -1;
        }
    }
}

/* The plug-in's own account of a failure is the best; after that, how it ended. */
static int judge(struct batch *batch, const struct invocation *call, const char *out_name,
                 struct tally *tally, struct error *error)
{
    struct error ending = { 0 };
    const int read_status = read_results(batch, out_name, tally, error);
    const int end_status = invocation_check(call, &ending);

    if (tally->has_failure) {
        error->number = error->number ?: ending.number;
        return -1;
    }
    if (tally->waiting.first != NULL) {
        batch->culprit = map_value(tally->waiting.first);
    }
    if (end_status < 0) {
        *error = ending;
        return -1;
    }
    if (read_status == 0 && tally->successes < batch->moves.count) {
        return error_set(error, "it exited with status 0, but gave results for %zu of %zu files",
                         tally->successes, batch->moves.count);
    }
    return read_status;
}

static int run_together(struct batch *batch, char *in_name, char *out_name, struct error *error)
{
    AUTO_INVOCATION call = {
        .arguments = (const char *[]){ batch->plugin->path, "-infile", in_name, "-outfile",
                                       out_name, batch->is_upload ? "-upload" : NULL, NULL },
        .limit_s = batch->limit_s,
        .limit_knob = LIFETIME_KNOB,
    };
    struct tally tally = { 0 };

    if (write_instructions(batch, in_name, out_name, error) < 0 || invoke(&call, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(move, &batch->moves) {
        map_put(&tally.waiting, (*move)->url, (void *)*move);
    }

    int status = judge(batch, &call, out_name, &tally, error);

    map_release(&tally.waiting);
    for (size_t i = 0; status == 0 && i < batch->moves.count; i++) {
        status = count_in(batch, batch->moves.items[i], error);
    }
    return status;
}

int batch_run(struct batch *batch, struct error *error)
{
    batch->culprit = batch->moves.items[0];
    if (!classad_boolean(batch->plugin->description, "MultipleFileSupport", false)) {
        return run_one_by_one(batch, error);
    }

    AUTO_FREE char *sandbox = get_current_dir_name();
    AUTO_FREE char *in_name = path_join(sandbox ?: ".", ".condor_plugin_in.XXXXXX");
    AUTO_FREE char *out_name = path_join(sandbox ?: ".", ".condor_plugin_out.XXXXXX");
    const int status = run_together(batch, in_name, out_name, error);

    (void)unlink(in_name);
    (void)unlink(out_name);
    return status;
}
