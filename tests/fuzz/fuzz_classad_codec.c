/* Any bytes are refused, or decode to an ad whose encoding decodes to the same. */
#include "lib/base/text.h"
#include "lib/classad/codec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool recode(const char *bytes, size_t size, struct buffer *out)
{
    struct error error;

    expr_forget_unused();

    AUTO(classad) *ad = classad_decode(&bytes, bytes + size, &error);

    if (ad != NULL) {
        classad_encode(ad, CLASSAD_OWN, out);
    }
    return ad != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER first = { 0 };
    AUTO_BUFFER second = { 0 };

    if (recode((const char *)data, size, &first)) {
        const bool decodes = recode(first.data, first.length, &second);

        ASSERT(decodes && text_equal(buffer_text(&first), buffer_text(&second)));
    }
    return 0;
}
