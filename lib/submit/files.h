/* files.h - checks on the files that a job names. They only look, and never create or open for
 * writing. What was found in order lately is not looked at again, and nor is a path with $$(). */
#pragma once

#include "lib/job/url.h"
#include "lib/submit/draft.h"

/* `path` in full, beneath `folder` unless it is absolute or a URL. The caller frees it. */
NEVER_NULL char *files_resolve(const char *folder, const char *path);
/* The same beneath the job's initial folder. */
NEVER_NULL char *files_locate(struct draft *draft, const char *path);

/* These take full paths, and refuse what HTCondor always refuses. */
void files_check_folder(struct draft *draft, const struct setting *setting, const char *path);
void files_check_program(struct draft *draft, const struct setting *setting, const char *path);

/* These take paths as written. A fault is refused if SUBMIT_SKIP_FILECHECKS is false. Otherwise a
 * real submit warns of it, since the file may be there by the time that the job starts. */
void files_check_input(struct draft *draft, const struct setting *setting, const char *path);
void files_check_output(struct draft *draft, const struct setting *setting, const char *path);

/* True unless this was asked of that full path lately. */
bool files_is_new_credential(struct draft *draft, const char *path);

/* The size of a file, or of all beneath a folder, rounded up; 0 if there is none. */
int64_t files_size_kib(const char *path);

command_parse_fn parse_path; /* made absolute */
command_parse_fn parse_log;  /* the same; a real submit refuses one that cannot be written */
