#include "lib/classad/function.h"

const struct function time_functions[] = {
    { 0 },
};
