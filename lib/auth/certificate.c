#include "lib/auth/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <sys/param.h>
#include <time.h>

int64_t certificate_expiry_s(const void *bytes, size_t length)
{
    BIO *input = BIO_new_mem_buf(bytes, (int)length);
    char no_password[] = ""; /* or OpenSSL would ask at the terminal */
    int64_t expiry_s = INT64_MAX;

    for (X509 *certificate;
         input != NULL && (certificate = PEM_read_bio_X509(input, NULL, NULL, no_password));) {
        struct tm end;

        if (ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &end) == 1) {
            expiry_s = MIN(expiry_s, timegm(&end));
        }
        X509_free(certificate);
    }
    BIO_free(input);
    ERR_clear_error();
    return expiry_s;
}
