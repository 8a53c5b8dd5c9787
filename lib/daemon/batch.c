#include "lib/daemon/batch.h"

void batch_add(struct batch *batch, const struct classad *ad, enum classad_view view)
{
    classad_encode(ad, view, &batch->body);
    if (batch->body.length >= FRAME_SLICE_BYTES) {
        batch_flush(batch);
    }
}

void batch_flush(struct batch *batch)
{
    if (batch->body.length > 0) {
        AUTO(classad) *header = message_header(batch->command);

        channel_send(batch->channel, header, &batch->body);
    }
    buffer_release(&batch->body);
}
