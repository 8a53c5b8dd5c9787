#include "lib/wire/layers.h"

#include <string.h>

void layers_encode(const struct classad *ad, struct buffer *out)
{
    if (classad_parent(ad) != NULL) {
        classad_encode(classad_parent(ad), CLASSAD_WHOLE, out);
    } else {
        buffer_add_char(out, '\n');
    }
    classad_encode(ad, CLASSAD_OWN, out);
}

static int read_parent(struct message *message, struct layer_memory *memory, struct error *error)
{
    const char *start = message->body;
    const size_t length = memory->text.length;

    if (memory->parent != NULL && (size_t)(message->end - start) >= length &&
        memcmp(start, memory->text.data, length) == 0) {
        message->body += length;
        return 0;
    }

    struct classad *parent = message_next_ad(message, error);

    if (parent == NULL) {
        return -1;
    }
    classad_unref(memory->parent);
    memory->parent = parent;
    buffer_release(&memory->text);
    buffer_add(&memory->text, start, message->body - start);
    return 0;
}

struct classad *layers_next_ad(struct message *message, struct layer_memory *memory,
                               struct error *error)
{
    struct classad *ad =
        read_parent(message, memory, error) < 0 ? NULL : message_next_ad(message, error);

    if (ad != NULL) {
        classad_set_parent(ad, memory->parent);
    }
    return ad;
}
