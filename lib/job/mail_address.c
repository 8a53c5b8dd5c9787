#include "lib/job/mail_address.h"

#include <ctype.h>
#include <string.h>

bool mail_address_is_usable(const char *text)
{
    for (const char *rest = text; *rest != '\0'; rest++) {
        if (!isalnum((unsigned char)*rest) && strchr("@.-_+=%'", *rest) == NULL) {
            return false;
        }
    }
    return isalnum((unsigned char)*text) || *text == '_';
}
