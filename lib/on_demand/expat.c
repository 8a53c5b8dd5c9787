/* expat.c - for reading ads as XML. */
#include <expat.h>

#include "lib/on_demand/on_demand.h"

#define LIBRARY "libexpat.so.1"

ON_DEMAND(const XML_LChar *, XML_ErrorString, (code), enum XML_Error code)
ON_DEMAND(XML_Index, XML_GetCurrentByteIndex, (parser), XML_Parser parser)
ON_DEMAND(XML_Size, XML_GetCurrentLineNumber, (parser), XML_Parser parser)
ON_DEMAND(enum XML_Error, XML_GetErrorCode, (parser), XML_Parser parser)
ON_DEMAND(void, XML_GetParsingStatus, (parser, status), XML_Parser parser,
          XML_ParsingStatus *status)
ON_DEMAND(enum XML_Status, XML_Parse, (parser, s, len, isFinal), XML_Parser parser, const char *s,
          int len, int isFinal)
ON_DEMAND(XML_Parser, XML_ParserCreate, (encoding), const XML_Char *encoding)
ON_DEMAND(void, XML_ParserFree, (parser), XML_Parser parser)
ON_DEMAND(enum XML_Status, XML_ResumeParser, (parser), XML_Parser parser)
ON_DEMAND(void, XML_SetCharacterDataHandler, (parser, handler), XML_Parser parser,
          XML_CharacterDataHandler handler)
ON_DEMAND(void, XML_SetElementHandler, (parser, start, end), XML_Parser parser,
          XML_StartElementHandler start, XML_EndElementHandler end)
ON_DEMAND(void, XML_SetStartDoctypeDeclHandler, (parser, start), XML_Parser parser,
          XML_StartDoctypeDeclHandler start)
ON_DEMAND(void, XML_SetUserData, (parser, userData), XML_Parser parser, void *userData)
ON_DEMAND(enum XML_Status, XML_StopParser, (parser, resumable), XML_Parser parser,
          XML_Bool resumable)
