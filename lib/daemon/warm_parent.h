/* warm_parent.h - the process that forks shadows, agents or starters, each as its user.
 *
 * In a system pool it stays root. It reads nothing but root's configuration and the packets of
 * spawn_protocol.h. It has no event loop and no threads, so that a fork inherits neither. It adopts
 * orphans, and reports a child's end only when nothing that the child started is left. */
#pragma once

#include "lib/daemon/site.h"
#include "lib/daemon/spawn_protocol.h"

struct forked {
    const struct site *site;
    enum spawn_role role;
    int fd;        /* the child's channel to its daemon */
    int parent_fd; /* for warm_parent_ask_companion */
};

/* A process that a child has the parent fork, for work that begins as root or in namespaces. */
struct companion {
    const struct site *site;
    const struct account *user;
    pid_t child;
    int fd;        /* its socket to that child */
    int parent_fd; /* for warm_parent_ask_lodging */
};

/* Every function but `run` may be NULL. */
struct warm_parent {
    const char *subsystem; /* its log is SUBSYSTEM_LOG */
    /* Once, in the parent. */
    int (*prepare)(const struct site *site, struct error *error);
    /* After that, and after each new configuration: a set of `enum spawn_ability`. */
    unsigned (*survey)(const struct site *site);
    /* In a new child, while that is still root. */
    int (*equip)(const struct site *site, const struct account *user, struct error *error);
    /* In the child, as its user. It does not return. */
    void (*run)(const struct forked *forked);
    /* Whether a companion is to be the first process of a new PID namespace. */
    bool (*isolates)(const struct site *site);
    /* In a companion: first as root with the user's groups, then as the user, with what the first
     * returned. The second does not return. */
    void *(*equip_companion)(const struct companion *companion);
    void (*accompany)(const struct companion *companion, void *equipment);
    /* As root, for a new process of the companion of `child`. Returns -1 with errno set. */
    int (*lodge)(pid_t child, pid_t lodger);
    /* Clears up after the child `pid`. Unless `may_wait`, it returns false instead of doing
     * anything long, and is then called again in a process of its own. */
    bool (*tidy)(const struct site *site, pid_t pid, bool may_wait);
    /* In the parent, when it has ended all its children and is about to exit. */
    void (*finish)(void);
};

_Noreturn void warm_parent_main(const struct warm_parent *kind, char **argv);

/* From a child: has the parent fork a companion. Returns a socket to it. */
int warm_parent_ask_companion(const struct forked *forked, struct error *error);

/* From a companion's child, which the companion must not reap meanwhile: has the parent call
 * `lodge`. It makes only system calls. */
int warm_parent_ask_lodging(int parent_fd);

/* Ends a child. */
_Noreturn void forked_exit(const struct forked *forked, int status);
