/* handover.h - what condor_cedar gets from the daemon that starts it. */
#pragma once

#include "daemons/cedar/packet.h"
#include "lib/wire/service.h"

enum handover_fd {
    FD_HANDOVER,   /* a pipe with one `struct handover` */
    FD_CALLER = 3, /* the program's connection, on which it waits to be let in */
    FD_DAEMON,     /* one to the daemon, in our own protocol, with that user's rights */
    HANDOVER_FD_COUNT,
};

struct handover {
    enum service service;
    int64_t command;
    struct cipher cipher;
    char user[1024];
};
