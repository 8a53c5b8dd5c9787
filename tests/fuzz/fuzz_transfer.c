/* Any bytes can be read as a job's ad, which is made a plan, and then as a transfer. That lands in
 * a scratch folder in memory, as drafts if the input's size is odd, and leaves none of those. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/tree.h"
#include "lib/classad/codec.h"
#include "lib/transfer/plan.h"
#include "lib/transfer/receiver.h"

/* Longer than a fuzzer's guess, so that no file has this name. */
#define DRAFTS ".drafts-2f6c0b8e4d1a47c3b5e9"

enum {
    MOST_BYTES = 1000
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char scratch[] = "/dev/shm/kuntur-fuzz-XXXXXX";

struct input {
    const char *next;
    const char *end;
};

static int take(void *context, void *bytes, size_t length, struct error *error)
{
    struct input *input = context;

    if (length > (size_t)(input->end - input->next)) {
        return error_set(error, "the end");
    }
    memcpy(bytes, input->next, length);
    input->next += length;
    return 0;
}

static int discard(void *context, const void *bytes, size_t length, struct error *error)
{
    (void)context, (void)bytes, (void)length, (void)error;
    return 0;
}

static void hang_up(void *context)
{
    (void)context;
}

static int route(const char *name, bool is_folder, void *context, struct place *place,
                 struct error *error)
{
    AUTO_FREE char *parts = xasprintf("/%s/", name);
    AUTO_PLACE planned = { 0 };

    (void)error;
    ASSERT(strstr(parts, "//") == NULL && strstr(parts, "/../") == NULL);
    if (context != NULL) {
        (void)plan_place_output(context, name, is_folder, &planned);
    }
    *place = (struct place){ xstrdup(scratch), xstrdup(name) };
    return 0;
}

static void remove_scratch(void)
{
    (void)rmdir(scratch);
}

static int scratch_fd(void)
{
    static int fd = -1;

    if (fd < 0) {
        ASSERT(mkdtemp(scratch) != NULL && atexit(remove_scratch) == 0);
        fd = open(scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int folder_fd = scratch_fd();
    struct input input = { (const char *)data, (const char *)data + size };
    AUTO_STREAM stream = { .conduit = { &input, take, discard, NULL, hang_up },
                           .side = "here",
                           .is_one_way = size % 7 == 0 };
    struct error error;
    AUTO(classad) *job = classad_decode(&input.next, input.end, &error);
    AUTO(transfer_plan) *plan = job ? plan_new(job, &error) : NULL;
    const struct reception reception = { .context = plan,
                                         .route = route,
                                         .drafts_name = size % 2 ? DRAFTS : NULL,
                                         .is_first_attempt = size % 4 == 1,
                                         .limit_bytes = MOST_BYTES };

    (void)transfer_receive(&stream, &reception, &error);
    ASSERT(stream.moved_bytes <= MOST_BYTES && faccessat(folder_fd, DRAFTS, F_OK, 0) < 0);
    ASSERT(tree_empty(folder_fd, &error) == 0);
    return 0;
}
