#include "lib/auth/signing_key.h"

#include <fcntl.h>
#include <openssl/core_names.h>
#include <openssl/kdf.h>
#include <openssl/params.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/file.h"

enum {
    SHORTEST_FILE_BYTES = 16,
    LONGEST_FILE_BYTES = 4096
};

/* With the labels that HTCondor's tokens use, since its clients derive their keys the same way. */
static bool derive(const struct buffer *material, struct signing_key *key)
{
    char digest[] = "SHA256";
    char salt[] = "htcondor";
    char label[] = "master jwt";
    const OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, digest, 0),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_KEY, material->data, material->length),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_SALT, salt, strlen(salt)),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_INFO, label, strlen(label)),
        OSSL_PARAM_construct_end(),
    };
    EVP_KDF *method = EVP_KDF_fetch(NULL, OSSL_KDF_NAME_HKDF, NULL);
    EVP_KDF_CTX *context = EVP_KDF_CTX_new(method);
    const bool is_done = EVP_KDF_derive(context, key->bytes, sizeof(key->bytes), parameters) == 1;

    EVP_KDF_CTX_free(context);
    EVP_KDF_free(method);
    return is_done;
}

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
    if (material.length < SHORTEST_FILE_BYTES) {
        return error_set(error, "the signing key %s has under %d bytes; copy the manager's again",
                         path, SHORTEST_FILE_BYTES);
    }

    const bool is_derived = derive(&material, key);

    explicit_bzero(material.data, material.length);
    return is_derived ? 0 : error_set(error, "OpenSSL cannot derive a key from %s", path);
}

struct signing_key *signing_key_load(const char *path, const char *issuer, struct error *error)
{
    AUTO(signing_key) *key = NEW(struct signing_key);

    key->issuer = xstrdup(issuer);
    return read_key(path, key, error) < 0 ? NULL : TAKE(key);
}

void signing_key_free(struct signing_key *key)
{
    if (key != NULL) {
        explicit_bzero(key->bytes, sizeof(key->bytes));
        free(key->issuer);
        free(key);
    }
}
