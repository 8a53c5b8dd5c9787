/* topics.h - the parts of the reasoning, a file each. Private to lib/why. */
#pragma once

#include "lib/why/draft.h"

/* Each adds its findings to the answer. */
void explain_idle(const struct why_facts *facts, const struct why_group *group,
                  struct why_answer *answer);
void explain_failure(const struct why_facts *facts, const struct why_group *group,
                     struct why_answer *answer);
void explain_pace(const struct why_facts *facts, struct why_answer *answer);
void explain_requests(const struct why_facts *facts, struct why_answer *answer);
void explain_dag(const struct why_facts *facts, struct why_answer *answer);
void explain_slots(const struct why_facts *facts, struct why_answer *answer);

/* mismatch.c: concludes for a job that no slot would run even if it were empty. */
void explain_mismatch(const struct draft *draft, const struct why_group *group,
                      const struct analysis *analysis);
/* Advises the smaller request with which the job would start now, if there is one near enough. */
void offer_free_room(const struct draft *draft, const struct why_group *group);

/* waits.c: adds the evidence and the advice for jobs that spend their time so, where `others` do
 * not. Returns words such as "waiting for a CPU", which the caller frees. */
char *explain_use(const struct draft *draft, enum why_use use, const struct why_set *others);
/* Adds nothing but for jobs of the standard universe. */
void describe_remote_calls(const struct draft *draft);
/* Says why the job waited in the queue, as far as that is on record. */
void explain_queueing(const struct draft *draft, const struct why_job *job);

/* slot.c: whom the slot is charged to, as condor_userprio names them; NULL if it is free. */
const char *tenant_of(const struct classad *slot);

/* The words by which condor_qedit and condor_release select the group's jobs, or where none can,
 * its first. The caller frees them. */
char *selector_of(const struct why_facts *facts, const struct why_group *group);

/* The next round request that is no less than that, in MiB; and as a submit file has it. */
double round_request_mib(double mib);
struct phrase phrase_request(double mib);
