/* disk.h - a file layer that fails on demand, and knows what a power cut would leave.
 *
 * It stands in for the C library's calls that write, sync and rename, SQLite's among them. A sync
 * copies the file, or the folder's list of names, to a folder of records, and nothing else is
 * durable. As on Linux, the pages of a failed sync can still be read, but no later sync stores them
 * unless they are written again. */
#pragma once

enum {
    DISK_OMIT = -1 /* the call succeeds and does nothing, as if the program lacked it */
};

/* Is told of each "write", "sync" and "rename" before it is made, and of a sync again as "synced"
 * and of a rename as "renamed". Returns 0 to let it go on, an errno, or DISK_OMIT. */
typedef int disk_judge_fn(const char *step, const char *path);

/* `records` is an existing folder, which processes can share. `judge` may be NULL. */
void disk_attach(const char *records, disk_judge_fn *judge);

/* Makes all that is beneath the folder durable. */
void disk_settle(const char *folder);

/* Rebuilds a folder that nobody is using. With a `seed` of 0 it has only what was synced. Any other
 * also keeps some of the rest: some folders' new names, some sectors, and a part of what was
 * appended. Sockets and links are lost. */
void disk_lose_power(const char *folder, unsigned seed);
