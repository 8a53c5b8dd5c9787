/* explain.h - from facts to an answer. The same facts always give the same answer. */
#pragma once

#include "lib/why/facts.h"

/* The facts have been arranged, and have a job, a DAG or a slot. The caller owns the result. */
struct why_answer *why_explain(const struct why_facts *facts);
