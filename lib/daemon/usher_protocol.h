/* usher_protocol.h - how kuntur_usher is asked to run a program in the surroundings that it has.
 *
 * A call is a connection to it. The usher says USHER_READY. The caller sends one byte with each of
 * the program's three streams, one with a file that holds the plan, and a zero to have it started.
 * Each further byte is a signal for the program, and hanging up sends its group SIGHUP. Both ends
 * are of one release. */
#pragma once

#include <stdint.h>
#include <sys/resource.h>

#define USHER_PROGRAM "kuntur_usher"
/* Where a container has it. */
#define USHER_INSIDE "/.kuntur/usher"

/* Its one argument, and what its standard input then is. */
#define USHER_AS_INIT "-init"  /* a listener: the first call is the job, and others visit that */
#define USHER_AS_GUIDE "-call" /* one call */
#define USHER_AS_TEST "-test"
/* This one has a file for a second. The usher exits once all have let go of their locks on that. */
#define USHER_AS_HOST "-await"

enum {
    USHER_STREAM_COUNT = 3,
    USHER_TEST_STATUS = 37,
};

/* A plan is this, and then strings with their NULs: the folder, the spare, the arguments, and what
 * is added to the environment. The first two may be empty. */
struct usher_heading {
    int64_t shared_memory_bytes; /* the size of /dev/shm, or 0 */
    uint64_t argument_count;
};

enum usher_news {
    USHER_READY,
    USHER_STARTED,
    USHER_NO_FOLDER,  /* with an errno */
    USHER_NO_PROGRAM, /* likewise */
    USHER_ENDED,      /* with a wait status, and the usage of all that the usher has reaped */
};

struct usher_report {
    int32_t news;
    int32_t value;
    struct rusage usage;
};
