/* Any text as a -format string is refused, or can be applied to every kind of value. */

#include <math.h>

#include "lib/report/conversion.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct value values[] = {
        value_undefined(),
        value_error(),
        value_boolean(true),
        value_integer(0),
        value_integer(INT64_MIN),
        value_integer(INT64_MAX),
        value_real(-1e300),
        value_real(NAN),
        value_string("%n \xc3\xb1 \xff"),
    };
    AUTO_FREE char *written = xstrndup((const char *)data, size);
    AUTO_FREE char *format = expand_escapes(written);
    AUTO_CONVERSION conversion = { 0 };
    struct error error;

    if (conversion_parse(format, &conversion, &error) < 0) {
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        AUTO_BUFFER out = { 0 };
        const bool suits = conversion_add_value(&conversion, values[i], &out);

        ASSERT(suits ? out.length >= (size_t)conversion.width : out.length == 0);
        ASSERT(out.length < size + 2 * (size_t)WIDTH_LIMIT);
    }
    return 0;
}
