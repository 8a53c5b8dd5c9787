/* Gives files to a fuzz target, so that its seeds are tests under any compiler. Each is named
 * before its turn, so the last name is that of one that fails. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/tool.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        AUTO_BUFFER input = { 0 };
        struct error error;

        (void)fprintf(stderr, "%s\n", argv[i]);
        if (file_read(argv[i], INT32_MAX, &input, &error) < 0) {
            return tool_fail(&error);
        }

        /* With no NUL or spare room after it, a read past the end is caught. */
        AUTO_FREE uint8_t *exact = xmalloc(input.length);

        memcpy(exact, buffer_text(&input), input.length);
        LLVMFuzzerTestOneInput(exact, input.length);
    }
    return EXIT_SUCCESS;
}
