/* ad_form.h - the ways in which commands write ads as text. */
#pragma once

#include <stdbool.h>

enum ad_form {
    AD_FORM_AUTO, /* for reading only: told from the first characters */
    AD_FORM_LONG, /* `Name = expression` lines in the old syntax; a blank line ends an ad */
    AD_FORM_NEW,  /* [ Name = expression; ... ], alone, in a row or in a { list } */
    AD_FORM_JSON,
    AD_FORM_JSON_LINES, /* one object a line; read as AD_FORM_JSON is */
    AD_FORM_XML,
};

/* True, and sets `*form`, for "auto", "long", "new", "json", "jsonl" and "xml", in any case. */
bool ad_form_from_name(const char *name, enum ad_form *form);
