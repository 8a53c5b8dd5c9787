/* ad_file.h - for the fuzz targets of the forms of ad files: any bytes are refused, or give ads
 * that can be written in that form and read again with as many attributes. */
#pragma once

#include "lib/classad/ad_reader.h"
#include "lib/classad/ad_writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void write_and_read(const struct classad *ad, enum ad_form form)
{
    struct ad_writer writer = { .form = form };
    AUTO_BUFFER text = { 0 };
    AUTO(classad) *copy = NULL;
    struct error error;

    ad_writer_add(&writer, ad, &text);
    ad_writer_finish(&writer, &text);

    AUTO(ad_reader) *reader = ad_reader_from_bytes("copy", text.data, text.length, form);
    const int status = ad_reader_next(reader, &copy, &error);

    ASSERT(status == 1 && classad_own_count(copy) == classad_own_count(ad));
}

static inline void read_ads(const uint8_t *data, size_t size, enum ad_form given)
{
    AUTO(ad_reader) *reader = ad_reader_from_bytes("input", data, size, given);
    struct classad *ad = NULL;
    struct error error;

    while (ad_reader_next(reader, &ad, &error) > 0) {
        write_and_read(ad, ad_reader_form(reader));
        classad_unref(ad);
    }
}

static inline int fuzz_ad_file(const uint8_t *data, size_t size, enum ad_form form)
{
    read_ads(data, size, form);
    read_ads(data, size, AD_FORM_AUTO);
    return 0;
}
