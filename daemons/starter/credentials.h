/* credentials.h - keeps a job's credentials in its sandbox, as the shadow sends them. */
#pragma once

#include "daemons/starter/tether.h"
#include "lib/transfer/packing_list.h"

/* Zeroed but for its tether, it wants none. */
struct credential_store {
    struct tether *tether;
    bool is_wanted;
    bool is_filled; /* the shadow has sent them all once, or said why not */
};

/* Asks for them, if they are wanted. Each new shadow has to be asked. */
void credential_store_ask(const struct credential_store *store);
bool credential_store_is_settled(const struct credential_store *store);

/* For the notices `credential` and `credentials-sent`. */
void credential_store_put(struct credential_store *store, const struct request *request);
void credential_store_note_end(struct credential_store *store, const struct request *request);

/* Takes them out of what is to be sent back, under any name or link. Safe in any thread. */
void credentials_withhold(const struct sandbox *sandbox, struct packing_list *list);
