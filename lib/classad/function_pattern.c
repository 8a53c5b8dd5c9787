#include "lib/classad/function.h"

const struct function pattern_functions[] = {
    { 0 },
};
