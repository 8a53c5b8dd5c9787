/* session.h - an interpreter's two conversations: with one of HTCondor's programs, and with our own
 * daemon on its behalf. Calls block. */
#pragma once

#include "daemons/cedar/commands.h"
#include "daemons/cedar/fields.h"
#include "daemons/cedar/packet.h"
#include "lib/client/client.h"
#include "lib/job/job_id.h"
#include "lib/transfer/conduit.h"

struct session {
    const struct cedar_command *command;
    const char *user;
    struct config *config;
    struct client *daemon;
    struct conduit conduit; /* to the program; it needs only `read` and `write` */
    struct cipher *cipher;  /* NULL only in tests */

    struct reader in;  /* the program's last message */
    struct writer out; /* the one that it gets next */
    /* The rest is private. */
    struct buffer message;
    struct buffer packets;
};

void session_release(struct session *session);

/* Serves the session's command. A failure that the program could be told of is none. */
typedef int task_fn(struct session *session, struct error *error);

/* Sends all that has been said, and waits for the program's next message. */
int session_listen(struct session *session, struct error *error);
/* The same for a message that is one field. The caller owns the ad. */
int session_listen_for_integer(struct session *session, int64_t *integer, struct error *error);
struct classad *session_listen_for_ad(struct session *session, struct error *error);

/* Ends the message in `out`. It leaves with those that follow. */
void session_say(struct session *session);
void session_say_integer(struct session *session, int64_t integer);
void session_say_ad(struct session *session, const struct classad *ad);

/* For long answers: sends what has gathered, of an unfinished message too, if that is much. */
int session_keep_up(struct session *session, struct error *error);
int session_flush(struct session *session, struct error *error);

/* Notes in the daemon's log what the program was refused. */
void session_log_refusal(const struct session *session, const struct error *why);

/* Sends the daemon a request, and returns its reply's header, which the caller owns. */
struct classad *session_call(struct session *session, struct classad *request,
                             const struct buffer *body, struct error *error);
/* The ad of a job in the queue, which the caller owns. Fails with ENOENT if there is none. */
struct classad *session_fetch_job(struct session *session, struct job_id id, struct error *error);

/* A cluster's and a job's number from the program's message, which fails if they are neither. */
struct job_id read_job_id(struct reader *reader);
/* Adds an id to the `Jobs` of a request. */
void add_job_id(struct buffer *jobs, struct job_id id);
