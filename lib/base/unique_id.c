#include "lib/base/unique_id.h"

#include <uuid/uuid.h>

struct unique_id unique_id_new(void)
{
    struct unique_id id;
    uuid_t bytes;

    uuid_generate_random(bytes);
    uuid_unparse_lower(bytes, id.text);
    return id;
}
