#include "daemons/startd/guests.h"

#include "daemons/startd/startd.h"
#include "lib/base/text.h"

bool guests_are_served(struct config *config)
{
    return config_boolean(config, "SERVE_OTHER_USERS");
}

int guests_check_config(const struct site *site, struct error *error)
{
    if (!site->is_personal && guests_are_served(site->config)) {
        return error_set(error, "%s: SERVE_OTHER_USERS is for a host without root; remove it here",
                         config_source(site->config, "SERVE_OTHER_USERS"));
    }
    return 0;
}

int guests_check(const struct startd *startd, const char *user, struct error *error)
{
    if (startd->sole_user != NULL && !text_equal(user, startd->sole_user)) {
        return error_set(error, "this host serves one user at a time, and that is now %s",
                         startd->sole_user);
    }
    return 0;
}

void guests_note_claims(struct startd *startd, const char *user)
{
    if (startd->claim_count == 0 && startd->sole_user != NULL) {
        free(TAKE(startd->sole_user));
        slots_overlay(startd->slots, "guests", 0, NULL);
    } else if (user != NULL && startd->sole_user == NULL &&
               guests_are_served(startd->daemon.config)) {
        AUTO(classad) *attributes = classad_new();

        startd->sole_user = xstrdup(user);
        classad_set_string(attributes, "SoleUser", user);
        slots_overlay(startd->slots, "guests", 0, attributes);
    }
}
