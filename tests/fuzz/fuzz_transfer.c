/* Any bytes can be read as a transfer, and as a job's lists and remaps. Nothing is written. */
#include <string.h>

#include "lib/transfer/plan.h"
#include "lib/transfer/receiver.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct input {
    const uint8_t *next;
    size_t left;
};

static int take(void *context, void *bytes, size_t length, struct error *error)
{
    struct input *input = context;

    if (length > input->left) {
        return error_set(error, "the end");
    }
    memcpy(bytes, input->next, length);
    input->next += length;
    input->left -= length;
    return 0;
}

static int discard(void *context, const void *bytes, size_t length, struct error *error)
{
    (void)context;
    (void)bytes;
    (void)length;
    (void)error;
    return 0;
}

static void hang_up(void *context)
{
    (void)context;
}

static int route(const char *name, bool is_folder, void *context, struct place *place,
                 struct error *error)
{
    AUTO_PLACE planned = { 0 };

    (void)error;
    ASSERT(*name != '/' && strncmp(name, "../", 3) != 0 && strstr(name, "/../") == NULL);
    if (context != NULL) {
        (void)plan_place_output(context, name, is_folder, &planned);
    }
    *place = (struct place){ xstrdup(is_folder ? "/dev" : "/dev/null"), xstrdup("") };
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const attributes[] = { "TransferInput", "TransferOutput", "TransferPlugins",
                                              "TransferOutputRemaps" };
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    const size_t skipped = strlen(text) + (strlen(text) < size);
    struct input input = { data + skipped, size - skipped };
    AUTO_STREAM stream = { .conduit = { &input, take, discard, NULL, hang_up }, .side = "here" };
    AUTO(classad) *job = classad_new();
    struct error error;

    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        classad_set_string(job, attributes[i], text);
    }

    AUTO(transfer_plan) *plan = plan_new(job, &error);

    (void)transfer_receive(
        &stream, &(struct reception){ .context = plan, .route = route, .limit_bytes = 1000 },
        &error);
    return 0;
}
