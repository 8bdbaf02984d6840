/* What the two halves of the parser of block formats share. docs/formats.md has the grammar. */
#ifndef VIR_TEXT_FORMAT_PARSER_H
#define VIR_TEXT_FORMAT_PARSER_H

#include "ir/format.h"
#include "text/lexer.h"

typedef struct vir_format_parser {
  vir_lexer *lexer;
  vir_context *context;
  vir_block_format *format;
  vir_map fields, tables; /* By name. */
  uint64_t end;           /* The bit after the last one of the pieces so far. */
} vir_format_parser;

/* What follows "NAME = table". */
void vir_parse_format_table(vir_format_parser *p, vir_token name);
/* What follows "value =". */
void vir_parse_format_value(vir_format_parser *p);

#endif
