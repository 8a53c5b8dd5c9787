/* shipment.h - the steps of HTCondor's file transfer that are the same for both ends.
 *
 * A shipment is one job's files. Its sender announces it, then each entry's kind and name, and
 * then its end. Before the first entry's contents, each side gives the other leave to go on. After
 * the end each gives its verdict. */
#pragma once

#include "daemons/cedar/session.h"

enum entry_kind {
    ENTRY_END,
    ENTRY_FILE,
    ENTRY_SEALED_FILE,
    ENTRY_UNSEALED_FILE, /* it is sealed all the same */
    ENTRY_DELEGATED_PROXY,
    ENTRY_URL,
    ENTRY_FOLDER,
};

/* Stands in for the contents of an empty file. */
enum {
    EMPTY_FILE_MARK = 666
};

int shipment_give_leave(struct session *session, struct error *error);
int shipment_await_leave(struct session *session, struct error *error);

/* `failure` is NULL if all went well. */
void shipment_give_verdict(struct session *session, const struct error *failure);
/* Returns 1 if the program is content, 0 with its reason if not, or -1. */
int shipment_await_verdict(struct session *session, struct error *error);
