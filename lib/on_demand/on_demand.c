#include "lib/on_demand/on_demand.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EXIT_CANNOT_LOAD = 127
};

void *on_demand_find(const char *library, const char *function)
{
    void *handle = dlopen(library, RTLD_NOW);
    void *found = handle ? dlsym(handle, function) : NULL;

    if (found == NULL) {
        fprintf(stderr, "%s: cannot load a library: %s\n", program_invocation_short_name,
                dlerror());
        exit(EXIT_CANNOT_LOAD);
    }
    return found;
}
