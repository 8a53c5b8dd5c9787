#include "lib/auth/signing_key.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/crypto.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/auth/derivation.h"
#include "lib/base/file.h"
#include "lib/base/text.h"

enum {
    SHORTEST_FILE_BYTES = 16,
    LONGEST_FILE_BYTES = 4096
};

static int read_key(const char *path, struct signing_key *key, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER material = { 0 };
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0) {
        return error_set_errno(error, "cannot open the signing key %s", path);
    }
    if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
        return error_set(error, "the signing key %s is open to others; chmod 600 it", path);
    }
    if (file_read_fd(fd, path, LONGEST_FILE_BYTES, &material, error) < 0) {
        return -1;
    }

    const char *text = buffer_text(&material);
    const char *secret = format_skip_heading(SIGNING_KEY_FORMAT, text, path, error);

    if (secret == NULL) {
        return -1;
    }
    if (material.length - (secret - text) < SHORTEST_FILE_BYTES) {
        return error_set(error, "the signing key %s has under %d bytes; copy the manager's again",
                         path, SHORTEST_FILE_BYTES);
    }

    /* With the labels that HTCondor's tokens use. */
    const bool is_derived = derive_key(material.data, material.length, HTCONDOR_SALT,
                                       strlen(HTCONDOR_SALT), "master jwt", key->bytes);

    key->material = xmalloc(2 * material.length + 1);
    ASSERT(OPENSSL_buf2hexstr_ex(key->material, 2 * material.length + 1, NULL,
                                 (unsigned char *)material.data, material.length, '\0'));
    explicit_bzero(material.data, material.length);
    return is_derived ? 0 : error_set(error, "OpenSSL cannot derive a key from %s", path);
}

/* With no dot, so that hidden files and the copies that editors leave are not taken for keys. */
static bool is_key_name(const char *name)
{
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";

    return *name != '\0' && name[strspn(name, letters)] == '\0';
}

char *signing_key_path(const struct key_place *place, const char *name, struct error *error)
{
    if (!is_key_name(name)) {
        error_set(error, "\"%s\" cannot name a signing key; use letters, digits, _ and -", name);
        return NULL;
    }
    return text_equal(name, POOL_KEY_NAME) ? xstrdup(place->pool_path)
                                           : path_join(place->folder, name);
}

static struct signing_key *load_one(const struct key_place *place, const char *name,
                                    struct error *error)
{
    AUTO(signing_key) *key = NEW(struct signing_key);
    AUTO_FREE char *path = signing_key_path(place, name, error);

    key->issuer = xstrdup(place->issuer);
    key->name = xstrdup(name);
    return path == NULL || read_key(path, key, error) < 0 ? NULL : TAKE(key);
}

struct signing_key *signing_key_load(const struct key_place *place, struct error *error)
{
    AUTO(signing_key) *chain = load_one(place, place->first, error);
    AUTO_STRINGS names = { 0 };

    if (chain == NULL) {
        return NULL;
    }
    strings_add(&names, POOL_KEY_NAME);
    if (file_list_folder(place->folder, &names, error) < 0 && error->number != ENOENT) {
        return NULL;
    }
    ARRAY_FOREACH(name, &names) {
        if (!is_key_name(*name) || signing_key_named(chain, *name) != NULL) {
            continue;
        }

        struct signing_key *key = load_one(place, *name, error);

        if (key != NULL) {
            key->next = chain->next;
            chain->next = key;
        } else if (error->number != ENOENT) {
            return NULL;
        }
    }
    return TAKE(chain);
}

int signing_key_store(const char *path, const char *material, struct error *error)
{
    AUTO(signing_key) *present = NEW(struct signing_key);
    unsigned char bytes[LONGEST_FILE_BYTES];
    size_t length = 0;

    if (read_key(path, present, error) == 0) {
        return text_equal(present->material, material)
                   ? 0
                   : error_set(error, "%s is another pool's key; move it away first", path);
    }
    if (error->number != ENOENT) {
        return -1;
    }

    const int status = OPENSSL_hexstr2buf_ex(bytes, sizeof(bytes), &length, material, '\0')
                           ? file_replace(path, bytes, length, 0600, error)
                           : error_set(error, "the key for %s is malformed", path);

    explicit_bzero(bytes, sizeof(bytes));
    return status;
}

const struct signing_key *signing_key_named(const struct signing_key *chain, const char *name)
{
    while (chain != NULL && !text_equal(chain->name, name)) {
        chain = chain->next;
    }
    return chain;
}

void signing_key_free(struct signing_key *key)
{
    while (key != NULL) {
        AUTO_FREE struct signing_key *spent = key;

        key = key->next;
        explicit_bzero(spent->bytes, sizeof(spent->bytes));
        if (spent->material != NULL) {
            explicit_bzero(spent->material, strlen(spent->material));
        }
        free(spent->material);
        free(spent->issuer);
        free(spent->name);
    }
}
