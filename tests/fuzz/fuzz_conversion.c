/* Any text as a -format string is refused, or can be applied to every kind of value. */

#include <math.h>

#include "lib/report/conversion.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct value values[] = {
        { .type = VALUE_UNDEFINED },
        { .type = VALUE_ERROR },
        { .type = VALUE_BOOLEAN, .boolean = true },
        { .type = VALUE_INTEGER, .integer = 0 },
        { .type = VALUE_INTEGER, .integer = INT64_MIN },
        { .type = VALUE_INTEGER, .integer = INT64_MAX },
        { .type = VALUE_REAL, .real = -1e300 },
        { .type = VALUE_REAL, .real = NAN },
        { .type = VALUE_STRING, .string = "%n \xc3\xb1 \xff" },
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
