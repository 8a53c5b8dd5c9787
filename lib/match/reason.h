/* reason.h - why jobs wait. */
#pragma once

enum wait_reason {
    WAIT_UNKNOWN,     /* they have not been tried yet */
    WAIT_NO_MACHINE,  /* no slot, even an empty one, meets their requirements and requests */
    WAIT_REFUSED,     /* those that do will not have them */
    WAIT_SET_ASIDE,   /* those that would are set aside as broken */
    WAIT_BUSY,        /* those that would are taken */
    WAIT_BEHIND,      /* what came free went to users with a better claim */
    WAIT_QUOTA,       /* their group's quota, or their user's ceiling */
    WAIT_LIMIT,       /* a concurrency limit */
    WAIT_RESERVED,    /* what is free is reserved for another job */
    WAIT_RESERVATION, /* they hold a reservation, on a machine that has yet to come free */
    WAIT_SCHEDD,      /* their schedd asks for no slots; it says so itself */
    WAIT_REASON_COUNT,
};

/* One word, such as "NoMachine", as it stands in ads. */
const char *wait_reason_name(enum wait_reason reason);
/* WAIT_UNKNOWN for any other word. */
enum wait_reason wait_reason_named(const char *name);
