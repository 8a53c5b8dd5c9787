#include "lib/classad/function.h"

const struct function ad_functions[] = {
    { 0 },
};
