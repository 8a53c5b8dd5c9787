/* connection.h - a job's end of the Chirp protocol. Every call blocks, for as long as it takes: a
 * starter that has lost its shadow answers when it has a new one. */
#pragma once

#include <stdio.h>

#include "lib/job/chirp.h"

struct connection;

/* To the starter that the job's environment names. */
struct connection *connection_open(struct error *error);
void connection_free(struct connection *connection);
DEFINE_AUTO(connection, connection_free)

/* Sends a request. In `format`, %s is a word and %d an int64_t; blanks separate. */
int connection_send(struct connection *connection, struct error *error, const char *format, ...);
int connection_send_bytes(struct connection *connection, const void *bytes, size_t length,
                          struct error *error);

/* The number that an answer starts with. If that is an error, `error->number` has its errno. */
int64_t connection_answer(struct connection *connection, struct error *error);

/* connection_send, then connection_answer. */
#define connection_call(connection, error, ...)                                                    \
    (connection_send(connection, error, __VA_ARGS__) < 0 ? -1                                      \
                                                         : connection_answer(connection, error))

/* Each reads what follows that number. */
int connection_read_line(struct connection *connection, struct buffer *line, struct error *error);
int connection_copy(struct connection *connection, int64_t length, FILE *to, struct error *error);
