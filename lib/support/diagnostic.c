/* Renders errors, with the source line and a caret, and hands them to the context's handler. */
#include "support/context.h"

#include <string.h>

/* How much of a long line is shown on each side of the caret. */
enum { EXCERPT_REACH = 100 };

static bool starts_character(char byte) { return ((unsigned char)byte & 0xc0) != 0x80; }
static bool ends_line(char byte) { return byte == '\n' || byte == '\r'; }

/* Sets the line and the column, and returns the offset at which that line starts. */
static size_t locate(const vir_source *source, size_t offset, vir_diagnostic *diagnostic) {
  size_t start = 0;
  diagnostic->line = source->first_line;
  diagnostic->column = 1;
  for (size_t at = 0; at < offset; at++) {
    diagnostic->column += starts_character(source->text[at]);
    if (ends_line(source->text[at])) {
      diagnostic->line += source->text[at] == '\r' || at == 0 || source->text[at - 1] != '\r';
      diagnostic->column = 1;
      start = at + 1;
    }
  }
  return start;
}

static const char *excerpt(const vir_source *source, size_t start, size_t offset) {
  const char *text = source->text;
  size_t end = offset;
  while (end < source->size && !ends_line(text[end]) && (end - offset < EXCERPT_REACH || !starts_character(text[end])))
    end++;
  while (start < offset && (offset - start > EXCERPT_REACH || !starts_character(text[start])))
    start++;

  vir_arena *scratch = &source->context->scratch;
  char *line = vir_copy_bytes(scratch, text + start, end - start);
  char *indent = VIR_NEW(scratch, char, offset - start + 1);
  for (size_t at = start, width = 0; at < end; at++) {
    if ((unsigned char)text[at] < ' ' && text[at] != '\t')
      line[at - start] = '?';
    if (at < offset && starts_character(text[at]))
      indent[width++] = text[at] == '\t' ? '\t' : ' ';
  }
  return vir_format(scratch, "%s\n%s^\n", line, indent);
}

static _Noreturn void report(vir_context *context, vir_status status, const vir_diagnostic *diagnostic) {
  if (context->handler)
    context->handler(diagnostic, context->handler_data);
  vir_unwind(context, status);
}

void vir_fail_memory(vir_context *context) {
  report(context, VIR_ERROR_MEMORY,
         &(vir_diagnostic){.message = "out of memory", .offset = -1, .rendered = "error: out of memory\n"});
}

void vir_fail(vir_context *context, vir_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *message = vir_vformat(&context->scratch, format, arguments);
  va_end(arguments);
  const char *rendered = vir_format(&context->scratch, "error: %s\n", message);
  report(context, status, &(vir_diagnostic){.message = message, .offset = -1, .rendered = rendered});
}

void vir_fail_at(const vir_source *source, vir_loc loc, vir_status status, const char *format, ...) {
  vir_arena *scratch = &source->context->scratch;
  va_list arguments;
  va_start(arguments, format);
  const char *message = vir_vformat(scratch, format, arguments);
  va_end(arguments);

  vir_diagnostic diagnostic = {.message = message, .file = source->name, .offset = (int64_t)loc - 1};
  const char *place = "";
  const char *shown = "";
  if (loc && source->text) {
    size_t start = locate(source, loc - 1, &diagnostic);
    diagnostic.offset += source->skipped;
    place = vir_format(scratch, ":%u:%u", diagnostic.line, diagnostic.column);
    shown = excerpt(source, start, loc - 1);
  } else if (loc) {
    place = vir_format(scratch, ":+0x%x", loc - 1);
  }
  int head = (int)strcspn(message, "\n");
  const char *notes = message[head] ? vir_format(scratch, "%s\n", message + head + 1) : "";
  diagnostic.rendered =
      vir_format(scratch, "%s%s: error: %.*s\n%s%s", source->name, place, head, message, shown, notes);
  report(source->context, status, &diagnostic);
}
