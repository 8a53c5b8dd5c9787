/* input_cache.h - large inputs that have come more than once, kept for their user's next jobs.
 *
 * The cache holds descriptors of files without names, which starters make and copy from. So it
 * reads no user's data, and leaves nothing on disk when the startd ends. A key names one state of
 * one file on an access point. A file is kept when it comes a second time, and meanwhile other
 * starters wait for it. Those that were used longest ago make room. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct input_cache;
struct cache_client;

struct input_cache *input_cache_new(int64_t size_bytes);
void input_cache_grow(struct input_cache *cache, int64_t size_bytes);
void input_cache_free(struct input_cache *cache);

/* Takes ownership of `fd`, which is -1 if the file is not there. `is_awaited` asks for a copy. */
typedef void cache_answer_fn(int fd, bool is_awaited, void *context);

/* A client sees only the files of its `scope`: its user's, from its schedd. */
struct cache_client *cache_client_new(struct input_cache *cache, const char *scope,
                                      cache_answer_fn *answer, void *context);
void cache_client_free(struct cache_client *client);

/* Each question is answered once, and at the latest when the client next calls any of these. */
void cache_find(struct cache_client *client, const char *key, int64_t size);

/* Takes ownership of the copy that was asked for. -1 says that none will come. */
void cache_keep(struct cache_client *client, int fd);
