/* driver.h - DAGMan's loop: on any news it reads the log, and does what the run then asks for. */
#pragma once

#include "daemons/dagman/dagman.h"

/* `dagman` has its options, configuration, DAG and lock. */
_Noreturn void drive(struct dagman *dagman);
