/* power RECORDS settle|SEED FOLDER... - disk_settle and disk_lose_power, for the tests in Python.
 */
#include "lib/base/error.h"
#include "lib/base/text.h"
#include "tests/faults/disk.h"

int main(int argc, char **argv)
{
    int64_t seed = 0;

    ASSERT(argc > 3);
    disk_attach(argv[1], NULL);
    for (int i = 3; i < argc; i++) {
        if (text_equal(argv[2], "settle")) {
            disk_settle(argv[i]);
        } else {
            ASSERT(text_to_integer(argv[2], 0, UINT32_MAX, &seed));
            disk_lose_power(argv[i], seed);
        }
    }
    return 0;
}
