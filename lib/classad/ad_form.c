#include "lib/classad/ad_form.h"

#include "lib/base/text.h"

static const char names[][6] = {
    [AD_FORM_AUTO] = "auto", [AD_FORM_LONG] = "long",        [AD_FORM_NEW] = "new",
    [AD_FORM_JSON] = "json", [AD_FORM_JSON_LINES] = "jsonl", [AD_FORM_XML] = "xml",
};

bool ad_form_from_name(const char *name, enum ad_form *form)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (text_equal_nocase(name, names[i])) {
            *form = i;
            return true;
        }
    }
    return false;
}
