/* Gives one file to a fuzz target, so that its seeds are tests under any compiler. */
#include <stdint.h>
#include <string.h>

#include "lib/base/file.h"
#include "lib/base/tool.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

int main(int argc, char **argv)
{
    AUTO_BUFFER input = { 0 };
    struct error error;

    if (LLVMFuzzerInitialize != NULL) {
        LLVMFuzzerInitialize(&argc, &argv);
    }
    ASSERT(argc == 2);
    if (file_read(argv[1], INT32_MAX, &input, &error) < 0) {
        return tool_fail(&error);
    }

    /* With no NUL or spare room after it, a read past the end is caught. */
    AUTO_FREE uint8_t *exact = xmalloc(input.length);

    memcpy(exact, buffer_text(&input), input.length);
    LLVMFuzzerTestOneInput(exact, input.length);
    return EXIT_SUCCESS;
}
