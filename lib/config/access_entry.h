/* access_entry.h - one entry of an ALLOW_ or DENY_ list, and what to write for its old forms. */
#pragma once

/* USER@DOMAIN, HOST, or USER@DOMAIN/HOST, with wildcards. A part that is left out is "*". */
struct access_entry {
    const char *user;
    const char *host;
};

/* Cuts `text` in two, and points into it. */
struct access_entry access_entry_split(char *text);

/* NULL if the entry of an ALLOW_ list means here what it does in HTCondor. Otherwise what it means
 * and what to write, for the caller to free. */
char *access_entry_advice(const char *text);
