#include "lib/classad/function.h"

const struct function environment_functions[] = {
    { 0 },
};
