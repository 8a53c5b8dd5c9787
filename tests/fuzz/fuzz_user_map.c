/* Any line can be offered as a map's rule, and then any name be looked up in it. */
#include <stdint.h>

#include "lib/classad/evaluate.h"
#include "lib/classad/user_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO(classad) *ad = classad_new();
    struct user_maps *maps = user_maps_new();
    struct error error;

    (void)user_map_add_line(user_maps_open(maps, "m"), text, &error);
    user_maps_install(maps);
    classad_set_string(ad, "Name", text);
    classad_set_formula(ad, "Group",
                        "userMap(\"m\", Name, \"b\", userMap(\"m\", \"ann\") ?: \"\")");

    const struct value group = classad_evaluate(ad, "Group", NULL);

    ASSERT(group.type == VALUE_STRING || group.type == VALUE_ERROR);
    user_maps_install(NULL);
    return 0;
}
