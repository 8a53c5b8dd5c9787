#include "tests/fuzz/ad_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_ad_file(data, size, AD_FORM_LONG);
}
