/* Reads any bytes as Chirp's lines. Words that are written as a line are read back the same. */
#include <stdint.h>

#include "lib/base/text.h"
#include "lib/job/chirp.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_line(const char *line, size_t length)
{
    AUTO_STRINGS words = { 0 };
    AUTO_STRINGS again = { 0 };
    AUTO_BUFFER text = { 0 };

    chirp_split(line, length, &words);
    ARRAY_FOREACH(word, &words) {
        (void)chirp_kind_of(*word);
        chirp_add_word(&text, *word);
    }
    buffer_add_char(&text, '\n');
    ASSERT(chirp_line_length(text.data, text.length) == text.length);
    chirp_split(text.data, text.length, &again);
    ASSERT(again.count == words.count);
    for (size_t i = 0; i < words.count; i++) {
        ASSERT(text_equal(again.items[i], words.items[i]));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;

    for (size_t length; (length = chirp_line_length(bytes, size)) > 0; size -= length) {
        check_line(bytes, length);
        bytes += length;
    }
    check_line(bytes, size);
    return 0;
}
