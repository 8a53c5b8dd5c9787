#include "daemons/starter/cached_inputs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"

static void ask(void *context)
{
    struct cached_inputs *cache = context;
    AUTO(classad) *header = message_header("find-input");

    classad_set_string(header, "Key", cache->key);
    classad_set_integer(header, "Size", cache->size);
    channel_send(cache->links->startd, header, NULL);
    cache->unanswered++;
}

void cached_inputs_hear(struct cached_inputs *cache, const struct request *answer)
{
    const bool is_found = text_equal(classad_string(answer->header, "Command", ""), "input-found");
    AUTO_CLOSE int fd = is_found ? channel_take_fd(answer->channel) : -1;

    if (cache->unanswered > 0 && --cache->unanswered == 0 && cache->chore != NULL &&
        !chore_is_cancelled(cache->chore)) {
        cache->fd = take_fd(&fd);
        cache->is_awaited = classad_boolean(answer->header, "IsAwaited", false);
        chore_resume(cache->chore);
    }
}

static int find(const char *key, int64_t size, void *context)
{
    struct cached_inputs *cache = context;

    cache->key = key;
    cache->size = size;
    cache->is_awaited = false;
    if (!chore_await(cache->chore, ask, cache)) {
        return -1;
    }
    cache->taken_bytes += cache->fd >= 0 ? size : 0;
    return take_fd(&cache->fd);
}

static void hand_in(void *context)
{
    struct cached_inputs *cache = context;

    if (cache->fd >= 0) {
        channel_send_fd(cache->links->startd, "keep-input", take_fd(&cache->fd));
    } else {
        channel_say(cache->links->startd, "forgo-input");
    }
    cache->is_awaited = false;
    chore_resume(cache->chore);
}

static void received(int fd, int64_t size, void *context)
{
    struct cached_inputs *cache = context;

    if (cache->is_awaited) {
        cache->fd = openat(cache->sandbox_fd, ".", O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0);
        if (cache->fd >= 0 && file_copy(fd, cache->fd, size) < 0) {
            close_at(&cache->fd);
        }
        (void)chore_await(cache->chore, hand_in, cache);
    }
}

struct stock cached_inputs_stock(struct cached_inputs *cache, struct chore *chore)
{
    cache->chore = chore;
    cache->fd = -1;
    return (struct stock){ cache, find, received };
}

void cached_inputs_finish(struct cached_inputs *cache)
{
    if (cache->chore != NULL) {
        if (cache->is_awaited || cache->unanswered > 0) {
            channel_say(cache->links->startd, "forgo-input");
        }
        close_at(&cache->fd);
        cache->is_awaited = false;
        cache->chore = NULL;
    }
}
