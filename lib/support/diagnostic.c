/* Renders errors and remarks, with the source line and a caret, and hands them to the context's handler. */
#include "support/context.h"

#include <stdio.h>
#include <string.h>

/* How much of a long line is shown on each side of the caret. */
enum { EXCERPT_REACH = 100 };
enum { LANDMARK_SPACING = 512 };

static bool starts_character(char byte) { return ((unsigned char)byte & 0xc0) != 0x80; }
static bool ends_line(char byte) { return byte == '\n' || byte == '\r'; }

static void move_to(const char *text, size_t offset, vir_text_place *place) {
  for (size_t at = place->offset; at < offset; at++) {
    place->columns_before += starts_character(text[at]);
    if (ends_line(text[at])) {
      place->lines_before += text[at] == '\r' || at == 0 || text[at - 1] != '\r';
      place->columns_before = 0;
      place->line_start = at + 1;
    }
  }
  place->offset = offset;
}

void vir_keep_text(vir_source *source, vir_arena *arena, const char *text, size_t size) {
  vir_text_place *landmarks = VIR_NEW(arena, vir_text_place, size / LANDMARK_SPACING + 1);
  for (size_t i = 1; i <= size / LANDMARK_SPACING; i++) {
    landmarks[i] = landmarks[i - 1];
    move_to(text, i * LANDMARK_SPACING, &landmarks[i]);
  }
  source->text = vir_copy_bytes(arena, text, size);
  source->size = size;
  source->landmarks = landmarks;
}

static vir_text_place place_at(const vir_source *source, size_t offset) {
  vir_text_place place = source->landmarks ? source->landmarks[offset / LANDMARK_SPACING] : (vir_text_place){0};
  move_to(source->text, offset, &place);
  return place;
}

static const char *excerpt(const vir_source *source, size_t offset) {
  const char *text = source->text;
  size_t end = offset;
  while (end < source->size && !ends_line(text[end]) && (end - offset < EXCERPT_REACH || !starts_character(text[end])))
    end++;
  size_t start = offset - VIR_MIN(offset - place_at(source, offset).line_start, EXCERPT_REACH);
  while (start < offset && !starts_character(text[start]))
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

void vir_fail_memory(vir_context *context) { vir_unwind(context, vir_refuse_memory(context)); }

void vir_fail(vir_context *context, vir_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *message = vir_vformat(&context->scratch, format, arguments);
  va_end(arguments);
  const char *rendered = vir_format(&context->scratch, "error: %s\n", message);
  report(context, status, &(vir_diagnostic){.message = message, .offset = -1, .rendered = rendered});
}

vir_status vir_refuse(const vir_context *context, vir_status status, const char *format, ...) {
  char message[256];
  char rendered[sizeof message + sizeof "error: \n"];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  snprintf(rendered, sizeof rendered, "error: %s\n", message);
  if (context && context->handler)
    context->handler(&(vir_diagnostic){.message = message, .offset = -1, .rendered = rendered}, context->handler_data);
  return status;
}

vir_diagnostic vir_locate(const vir_source *source, vir_loc loc) {
  vir_diagnostic diagnostic = {.file = source->name, .offset = loc ? (int64_t)loc - 1 + source->skipped : -1};
  if (loc && source->text) {
    vir_text_place place = place_at(source, loc - 1);
    diagnostic.line = source->first_line + place.lines_before;
    diagnostic.column = 1 + place.columns_before;
  }
  return diagnostic;
}

static vir_diagnostic render(const vir_source *source, vir_loc loc, vir_severity severity, const char *message) {
  vir_arena *scratch = &source->context->scratch;
  vir_diagnostic diagnostic = vir_locate(source, loc);
  diagnostic.severity = severity;
  diagnostic.message = message;
  const char *place = "";
  const char *shown = "";
  if (loc && source->text) {
    place = vir_format(scratch, ":%u:%u", diagnostic.line, diagnostic.column);
    shown = excerpt(source, loc - 1);
  } else if (loc) {
    place = vir_format(scratch, ":+0x%x", loc - 1);
  }
  int head = (int)strcspn(message, "\n");
  const char *notes = message[head] ? vir_format(scratch, "%s\n", message + head + 1) : "";
  diagnostic.rendered = vir_format(scratch, "%s%s: %s: %.*s\n%s%s", source->name, place,
                                   severity == VIR_SEVERITY_ERROR ? "error" : "remark", head, message, shown, notes);
  return diagnostic;
}

void vir_fail_at(const vir_source *source, vir_loc loc, vir_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *message = vir_vformat(&source->context->scratch, format, arguments);
  va_end(arguments);
  vir_diagnostic diagnostic = render(source, loc, VIR_SEVERITY_ERROR, message);
  report(source->context, status, &diagnostic);
}

void vir_remark_at(const vir_source *source, vir_loc loc, const char *format, ...) {
  vir_context *context = source->context;
  if (!context->handler)
    return;
  va_list arguments;
  va_start(arguments, format);
  const char *message = vir_vformat(&context->scratch, format, arguments);
  va_end(arguments);
  vir_diagnostic diagnostic = render(source, loc, VIR_SEVERITY_REMARK, message);
  context->handler(&diagnostic, context->handler_data);
}
