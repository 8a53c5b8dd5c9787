/* error_files.h - reads the ends of failed jobs' standard error. Private to lib/why. */
#pragma once

#include "lib/why/facts.h"

/* Fills the group's lines and note, with the rights of this process. */
void error_files_read(struct why_group *group);
