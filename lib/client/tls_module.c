#include "lib/client/tls_module.h"

#include <dlfcn.h>

#include "lib/base/file.h"

const struct tls_module *tls_module_load(struct error *error)
{
    AUTO_FREE char *path = path_beside_program(TLS_MODULE_FILE);
    void *library = dlopen(path, RTLD_NOW);
    const struct tls_module *module = library ? dlsym(library, TLS_MODULE_SYMBOL) : NULL;

    if (module == NULL) {
        error_set(error, "cannot load TLS: %s", dlerror());
    }
    return module;
}
