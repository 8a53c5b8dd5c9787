/* unique_id.h - random names for claims, tokens and starts of a daemon. */
#pragma once

struct unique_id {
    char text[37];
};

struct unique_id unique_id_new(void);
