/* ad_xml_reader.c - reads ads in XML, by rewriting each in the new syntax. */
#include <expat.h>
#include <string.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/classad/ad_source.h"
#include "lib/classad/limits.h"
#include "lib/classad/parser.h"
#include "lib/classad/printer.h"

enum {
    FEED_SIZE = 64 << 10
};

enum element {
    ELEMENT_NONE,
    ELEMENT_DOCUMENT,
    ELEMENT_ATTRIBUTE,
    ELEMENT_AD, /* from here on, they are values */
    ELEMENT_LIST,
    ELEMENT_BOOLEAN,
    ELEMENT_UNDEFINED,
    ELEMENT_ERROR,
    ELEMENT_STRING, /* from here on, they hold text */
    ELEMENT_INTEGER,
    ELEMENT_REAL,
    ELEMENT_ABSOLUTE_TIME,
    ELEMENT_RELATIVE_TIME,
    ELEMENT_EXPRESSION,
    ELEMENT_COUNT,
};

/* Each element's tag, and what its start and its end are in the new syntax. */
static const struct {
    char tag[9];
    char opener[10];
    char closer[2];
} elements[ELEMENT_COUNT] = {
    [ELEMENT_DOCUMENT] = { "classads", "", "" },
    [ELEMENT_ATTRIBUTE] = { "a", "", ";" },
    [ELEMENT_AD] = { "c", "[", "]" },
    [ELEMENT_LIST] = { "l", "{", "}" },
    [ELEMENT_BOOLEAN] = { "b", "", "" },
    [ELEMENT_UNDEFINED] = { "un", "undefined", "" },
    [ELEMENT_ERROR] = { "er", "error", "" },
    [ELEMENT_STRING] = { "s", "", "" },
    [ELEMENT_INTEGER] = { "i", "", "" },
    [ELEMENT_REAL] = { "r", "", "" },
    [ELEMENT_ABSOLUTE_TIME] = { "at", "absTime(", ")" },
    [ELEMENT_RELATIVE_TIME] = { "rt", "relTime(", ")" },
    [ELEMENT_EXPRESSION] = { "e", "", "" },
};

struct open_element {
    enum element element;
    size_t children;
};

struct ad_xml {
    XML_Parser parser;
    ARRAY(struct open_element) open;
    struct buffer ad_text;
    struct buffer characters;
    XML_Index ad_start; /* where in the file the last ad ended */
    XML_Index fed;
    struct classad *ready; /* the parser is suspended while there is one */
    bool has_failed;
    struct error error;
};

static struct open_element *innermost(const struct ad_xml *xml)
{
    static struct open_element none;

    return xml->open.count > 0 ? &xml->open.items[xml->open.count - 1] : &none;
}

static bool may_hold(const struct open_element *parent, enum element child)
{
    switch (parent->element) {
    case ELEMENT_NONE:
        return child == ELEMENT_DOCUMENT || child == ELEMENT_AD;
    case ELEMENT_DOCUMENT:
        return child == ELEMENT_AD;
    case ELEMENT_AD:
        return child == ELEMENT_ATTRIBUTE;
    case ELEMENT_ATTRIBUTE:
        return child >= ELEMENT_AD && parent->children == 0;
    default:
        return child >= ELEMENT_AD && parent->element == ELEMENT_LIST;
    }
}

static const char *property(const char **properties, const char *name)
{
    while (*properties != NULL && !text_equal(*properties, name)) {
        properties += 2;
    }
    return *properties != NULL ? properties[1] : NULL;
}

/* The text has the new syntax's escapes already, but for that of the quote. */
static void add_quoted(const char *text, char quote, struct buffer *out)
{
    buffer_add_char(out, quote);
    for (; *text != '\0'; text++) {
        if (*text == '\\' && text[1] != '\0') {
            buffer_add_char(out, *text++);
        } else if (*text == '\\' || *text == quote) {
            buffer_add_char(out, '\\');
        }
        buffer_add_char(out, *text);
    }
    buffer_add_char(out, quote);
}

static int open_element(struct ad_xml *xml, const char *tag, const char **properties)
{
    struct open_element *parent = innermost(xml);
    enum element element = ELEMENT_COUNT - 1;

    while (element != ELEMENT_NONE && !text_equal(tag, elements[element].tag)) {
        element--;
    }
    if (!may_hold(parent, element)) {
        return error_set(&xml->error, "<%s> does not belong here", tag);
    }
    if (parent->children++ > 0 && parent->element == ELEMENT_LIST) {
        buffer_add_char(&xml->ad_text, ',');
    }
    buffer_add_text(&xml->ad_text, elements[element].opener);
    buffer_truncate(&xml->characters, 0);
    ARRAY_PUSH(&xml->open, (struct open_element){ .element = element });

    const char *name = property(properties, "n");
    const char *truth = property(properties, "v");

    if (element == ELEMENT_ATTRIBUTE && name != NULL) {
        add_quoted(name, '\'', &xml->ad_text);
        buffer_add_char(&xml->ad_text, '=');
    } else if (element == ELEMENT_BOOLEAN && truth != NULL && (*truth == 't' || *truth == 'f')) {
        buffer_add_text(&xml->ad_text, *truth == 't' ? "true" : "false");
    } else if (element == ELEMENT_ATTRIBUTE || element == ELEMENT_BOOLEAN) {
        return error_set(&xml->error, "<%s> needs %s", tag,
                         element == ELEMENT_BOOLEAN ? "v=\"t\" or v=\"f\""
                                                    : "a name, as n=\"...\"");
    }
    return 0;
}

static int add_characters(struct ad_xml *xml, enum element element)
{
    AUTO_FREE char *text = xstrdup(buffer_text(&xml->characters));
    int64_t integer = 0;
    char *end = NULL;

    if (element == ELEMENT_EXPRESSION) {
        AUTO(expr) *expr = expr_parse_bytes(text, strlen(text), SYNTAX_NEW, &xml->error);

        if (expr == NULL) {
            return -1;
        }
        expr_print(expr, SYNTAX_NEW, &xml->ad_text);
    } else if (element == ELEMENT_INTEGER) {
        if (!text_to_integer(text_trim(text), INT64_MIN, INT64_MAX, &integer)) {
            return error_set(&xml->error, "<i> does not hold an integer");
        }
        print_value(value_integer(integer), STYLE_EXACT, &xml->ad_text);
    } else if (element == ELEMENT_REAL) {
        /* Unlike text_to_real, this takes INF and NaN, as the form requires. */
        print_value(value_real(strtod(text, &end)), STYLE_EXACT, &xml->ad_text);
        if (end == text || *text_trim(end) != '\0') {
            return error_set(&xml->error, "<r> does not hold a number");
        }
    } else {
        add_quoted(text, '"', &xml->ad_text);
    }
    return 0;
}

static int close_element(struct ad_xml *xml)
{
    const struct open_element closed = xml->open.items[--xml->open.count];
    const char *failed_at = NULL;

    if (closed.element == ELEMENT_ATTRIBUTE && closed.children == 0) {
        return error_set(&xml->error, "<a> holds no value");
    }
    if (closed.element >= ELEMENT_STRING && add_characters(xml, closed.element) < 0) {
        return -1;
    }
    buffer_add_text(&xml->ad_text, elements[closed.element].closer);
    if (closed.element != ELEMENT_AD || innermost(xml)->element > ELEMENT_DOCUMENT) {
        return 0;
    }
    xml->ready = parse_ad(xml->ad_text.data, xml->ad_text.length, &failed_at, &xml->error);
    if (xml->ready == NULL) {
        return -1;
    }
    xml->ad_start = XML_GetCurrentByteIndex(xml->parser);
    buffer_truncate(&xml->ad_text, 0);
    XML_StopParser(xml->parser, XML_TRUE);
    return 0;
}

/* Expat may still call a handler or two after this. */
static void fail(struct ad_xml *xml)
{
    xml->has_failed = true;
    XML_StopParser(xml->parser, XML_FALSE);
}

static void on_start(void *context, const char *tag, const char **properties)
{
    struct ad_xml *xml = context;

    if (!xml->has_failed && open_element(xml, tag, properties) < 0) {
        fail(xml);
    }
}

static void on_end(void *context, const char *tag)
{
    struct ad_xml *xml = context;

    (void)tag;
    if (!xml->has_failed && close_element(xml) < 0) {
        fail(xml);
    }
}

static void on_characters(void *context, const char *text, int length)
{
    struct ad_xml *xml = context;

    if (innermost(xml)->element >= ELEMENT_STRING) {
        buffer_add(&xml->characters, text, length);
    }
}

/* Entities could make a small file large, and no ad needs them. */
static void on_doctype(void *context, const char *name, const char *system_id,
                       const char *public_id, int has_declarations)
{
    struct ad_xml *xml = context;

    (void)name, (void)system_id, (void)public_id;
    if (has_declarations) {
        error_set(&xml->error, "declarations inside <!DOCTYPE> are not read: remove them");
        fail(xml);
    }
}

static struct ad_xml *xml_new(void)
{
    struct ad_xml *xml = NEW(struct ad_xml);

    xml->parser = XML_ParserCreate(NULL);
    ASSERT(xml->parser != NULL);
    XML_SetUserData(xml->parser, xml);
    XML_SetElementHandler(xml->parser, on_start, on_end);
    XML_SetCharacterDataHandler(xml->parser, on_characters);
    XML_SetStartDoctypeDeclHandler(xml->parser, on_doctype);
    return xml;
}

static int feed(struct ad_xml *xml, struct ad_source *source, bool is_suspended)
{
    enum XML_Status status = XML_STATUS_OK;

    if (is_suspended) {
        status = XML_ResumeParser(xml->parser);
    } else if (xml->fed - xml->ad_start > AD_MAX_FILE_BYTES) {
        return error_set(&xml->error, "the ad is longer than %d MiB", AD_MAX_FILE_BYTES >> 20);
    } else {
        /* Parts grow with the ad, since expat scans an unfinished tag again with each. */
        const size_t wanted = MAX((size_t)FEED_SIZE, (size_t)(xml->fed - xml->ad_start) / 2);
        const bool is_last = ad_source_peek(source, wanted) == EOF;
        const size_t length = is_last ? source->window.length - source->offset : wanted;

        status = XML_Parse(xml->parser, ad_source_text(source), (int)length, is_last);
        ad_source_skip(source, length);
        xml->fed += (XML_Index)length;
    }
    if (status == XML_STATUS_ERROR && !xml->has_failed) {
        return error_set(&xml->error, "bad XML: %s",
                         XML_ErrorString(XML_GetErrorCode(xml->parser)));
    }
    return xml->has_failed ? -1 : 0;
}

int ad_xml_next(struct ad_xml **state, struct ad_source *source, struct classad **ad,
                struct error *error)
{
    if (*state == NULL && ad_source_peek(source, 0) == EOF) {
        return 0;
    }

    struct ad_xml *xml = *state = *state != NULL ? *state : xml_new();
    XML_ParsingStatus status;

    while (xml->ready == NULL) {
        XML_GetParsingStatus(xml->parser, &status);
        if (status.parsing == XML_FINISHED) {
            return 0;
        }
        if (feed(xml, source, status.parsing == XML_SUSPENDED) < 0) {
            return error_set(error, "%s, line %lu: %s", source->name,
                             XML_GetCurrentLineNumber(xml->parser), xml->error.message);
        }
    }
    *ad = TAKE(xml->ready);
    return 1;
}

void ad_xml_free(struct ad_xml *xml)
{
    if (xml != NULL) {
        XML_ParserFree(xml->parser);
        ARRAY_RELEASE(&xml->open);
        buffer_release(&xml->ad_text);
        buffer_release(&xml->characters);
        classad_unref(xml->ready);
        free(xml);
    }
}
