#include "daemons/cedar/shipment.h"

#include "lib/classad/evaluate.h"
#include "lib/job/run.h"

enum {
    LEAVE_PENDING = 0,
    LEAVE_FOR_ALL = 2,
    KEEP_ALIVE_S = 300,
};

int shipment_give_leave(struct session *session, struct error *error)
{
    AUTO(classad) *leave = classad_new();
    int64_t patience_s = 0;

    if (session_listen_for_integer(session, &patience_s, error) < 0) {
        return -1;
    }
    classad_set_integer(leave, "Result", LEAVE_FOR_ALL);
    session_say_ad(session, leave);
    return 0;
}

int shipment_await_leave(struct session *session, struct error *error)
{
    int64_t result = LEAVE_PENDING;

    session_say_integer(session, KEEP_ALIVE_S);
    while (result == LEAVE_PENDING) {
        AUTO(classad) *leave = session_listen_for_ad(session, error);

        if (leave == NULL) {
            return -1;
        }
        result = classad_integer(leave, "Result", -1);
    }
    return result == LEAVE_FOR_ALL ? 0 : error_set(error, "the program will not transfer files");
}

void shipment_give_verdict(struct session *session, const struct error *failure)
{
    AUTO(classad) *verdict = classad_new();

    classad_set_integer(verdict, "Result", failure ? -1 : 0);
    if (failure != NULL) {
        classad_set_string(verdict, "HoldReason", failure->message);
        classad_set_integer(verdict, "HoldReasonCode", HOLD_INPUT_FAILED);
    }
    session_say_ad(session, verdict);
}

int shipment_await_verdict(struct session *session, struct error *error)
{
    AUTO(classad) *verdict = session_listen_for_ad(session, error);

    if (verdict == NULL) {
        return -1;
    }
    if (classad_integer(verdict, "Result", -1) == 0) {
        return 1;
    }
    error_set(error, "%s", classad_string(verdict, "HoldReason", "the program gave no reason"));
    return 0;
}
