/* ad_markup.h - one ad in JSON or XML, laid out as HTCondor does. Private to lib/classad. */
#pragma once

#include "lib/classad/attribute.h"

void ad_json_print(const struct attributes *attributes, bool is_one_line, struct buffer *out);
void ad_xml_print(const struct attributes *attributes, struct buffer *out);
