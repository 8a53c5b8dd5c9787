/* token_file.h - tokens as people keep them: one a line, with blank lines and # comments between.
 */
#pragma once

#include "lib/auth/token.h"

struct tokens {
    ARRAY_FIELDS(struct token *);
};

#define AUTO_TOKENS __attribute__((cleanup(tokens_release))) struct tokens

void tokens_release(struct tokens *tokens);

/* Adds every sound token of the file, and then fails if a line held something else. */
int token_file_read_fd(int fd, const char *name, struct tokens *tokens, struct error *error);
int token_file_read(const char *path, struct tokens *tokens, struct error *error);

/* Adds the tokens in a folder's files, passing over what cannot be read. The expired come last. */
void token_folder_read(const char *folder, struct tokens *tokens);

/* The first of those that `issuer` issued or, failing that, the first at all. */
struct token *token_find(const char *folder, const char *issuer, struct error *error);
