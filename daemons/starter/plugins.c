#include "daemons/starter/plugins.h"

#include "lib/base/file.h"
#include "lib/base/words.h"
#include "lib/classad/codec.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/plugin_call.h"

struct plugin_run {
    struct plugin_call *call;
    plugin_done_fn *done;
    void *context;
};

static void on_answer(const struct classad *answer, void *context)
{
    AUTO_FREE struct plugin_run *run = context;
    const char *message = classad_string(answer, "Failure", NULL);
    struct error failure;

    error_format(&failure, (int)classad_integer(answer, "Errno", 0), "%s", message ?: "");
    run->done(message ? &failure : NULL, classad_integer(answer, "Bytes", 0), run->context);
}

struct plugin_run *plugin_run_start(const struct plugin_order *order, plugin_done_fn *done,
                                    void *context)
{
    struct plugin_run *run = NEW(struct plugin_run);
    AUTO(classad) *header = classad_new();
    AUTO_BUFFER environment = { 0 };
    AUTO_BUFFER moves = { 0 };

    for (char *const *setting = order->environment; setting && *setting; setting++) {
        words_add(&environment, *setting);
    }
    classad_set_string(header, "Environment", buffer_text(&environment));
    classad_set_string(header, "Sandbox", order->sandbox);
    classad_set_string(header, "JobPlugins", classad_string(order->job, "TransferPlugins", ""));
    classad_set_boolean(header, "Upload", order->is_upload);
    for (size_t i = 0; i < order->count; i++) {
        AUTO(classad) *move = classad_new();
        AUTO_FREE char *path = path_join(order->sandbox, order->moves[i].path);

        classad_set_string(move, "Url", order->moves[i].url);
        classad_set_string(move, "LocalFileName", path);
        classad_encode(move, CLASSAD_WHOLE, &moves);
    }
    *run = (struct plugin_run){ plugin_call_start(order->site, header, &moves, on_answer, run),
                                done, context };
    return run;
}

void plugin_run_cancel(struct plugin_run *run)
{
    if (run != NULL) {
        plugin_call_cancel(run->call);
        free(run);
    }
}
