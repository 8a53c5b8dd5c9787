#include "lib/job/image.h"

#include <string.h>

#include "lib/base/text.h"

bool image_is_pulled(const char *name)
{
    if (text_after(name, DOCKER_SCHEME) != NULL || text_after(name, "oras://") != NULL) {
        return true;
    }
    return (text_after(name, "http://") != NULL || text_after(name, "https://") != NULL) &&
           strpbrk(name, "@?") == NULL;
}

const char *image_ability(const char *name)
{
    const char *extension = strrchr(name, '.');

    if (text_after(name, DOCKER_SCHEME) != NULL) {
        return "HasDockerURL";
    }
    return strstr(name, "://") != NULL || (extension != NULL && text_equal(extension, ".sif"))
               ? "HasSIF"
               : "HasSandboxImage";
}
