/* receiver.h - takes files from a sender that it does not trust. */
#pragma once

#include "lib/transfer/landing.h"
#include "lib/transfer/stream.h"

/* Large files that the receiver may have had before. */
struct stock {
    void *context;
    /* A descriptor of the file with that key, for the caller to close; or -1. */
    int (*find)(const char *key, int64_t size, void *context);
    /* The file that was not found has arrived in `fd`. */
    void (*received)(int fd, int64_t size, void *context);
};

struct reception {
    void *context;
    /* Says where a name belongs, or refuses it. The name is relative and has no `.` or `..`. If
     * this is NULL, everything goes beneath the folder whose absolute path is `context`. */
    int (*route)(const char *name, bool is_folder, void *context, struct place *place,
                 struct error *error);
    /* Called once all has landed, before the sender is told so. May be NULL. */
    int (*landed)(void *context, struct error *error);
    const char *drafts_name; /* this and the next are as for landing_new */
    bool is_first_attempt;
    int64_t limit_bytes;
    const struct stock *stock; /* may be NULL */
    bool takes_links;          /* only with no drafts, for a sandbox */
};

/* Any failure has been told to the peer. */
int transfer_receive(struct stream *stream, const struct reception *reception, struct error *error);

/* True for a name that stays beneath the folder that it is joined to. */
bool transfer_name_is_safe(const char *name);
