#include "vir-opt/expect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "expected-"

static const char *const severity_names[] = {[VIR_SEVERITY_ERROR] = "error", [VIR_SEVERITY_REMARK] = "remark"};

typedef struct expectation {
  vir_severity severity;
  uint32_t line; /* Of the comment. */
  long distance; /* From there to the diagnostic. */
  char *text;
  bool is_met;
} expectation;

chunk take_line(chunk *rest) {
  chunk line = *rest;
  line.size = 0;
  while (line.size < rest->size && line.text[line.size] != '\n' && line.text[line.size] != '\r')
    line.size++;
  if (rest->size - line.size >= 2 && memcmp(line.text + line.size, "\r\n", 2) == 0)
    line.size++;
  line.size += line.size < rest->size;
  *rest = (chunk){rest->file, rest->text + line.size, rest->size - line.size, rest->first_line + 1};
  return line;
}

/* `at` is the rest of the line after the prefix. */
static expectation parse_expectation(chunk line, vir_severity severity, char *at) {
  expectation e = {.severity = severity, .line = line.first_line};
  const char *name = severity_names[severity];
  at += strlen(name);
  at += strspn(at, " \t");
  if (*at == '@')
    e.distance = strtol(at + 1, &at, 10);
  at += strspn(at, " \t");
  const char *end = strstr(at, "}}");
  if (strncmp(at, "{{", 2) != 0 || !end)
    tool_fail(EXIT_REFUSED, "%s:%u: write '" PREFIX "%s {{text}}' or '" PREFIX "%s @+1 {{text}}'", line.file, e.line,
              name, name);
  e.text = tool_allocated(strndup(at + 2, (size_t)(end - at - 2)));
  return e;
}

expectations read_expectations(chunk input) {
  expectations all = {.file = input.file, .covers_remarks = true};
  while (input.size) {
    chunk line = take_line(&input);
    char *text = tool_allocated(strndup(line.text, line.size));
    const char *comment = strstr(text, "//");
    char *directive = comment ? strstr(comment, PREFIX) : NULL;
    for (size_t i = 0; directive && i < COUNT(severity_names); i++) {
      char *word = directive + strlen(PREFIX);
      if (strncmp(word, severity_names[i], strlen(severity_names[i])) != 0)
        continue;
      expectation e = parse_expectation(line, (vir_severity)i, word);
      bytes_append(&e, sizeof e, &all.list);
    }
    free(text);
  }
  return all;
}

static size_t count_of(const expectations *all) { return all->list.size / sizeof(expectation); }
static expectation *item(const expectations *all, size_t index) { return (expectation *)all->list.data + index; }

void match_diagnostic(const vir_diagnostic *diagnostic, void *data) {
  expectations *all = data;
  for (size_t i = 0; i < count_of(all); i++) {
    expectation *e = item(all, i);
    if (!e->is_met && e->severity == diagnostic->severity && (long)diagnostic->line - e->line == e->distance &&
        strstr(diagnostic->message, e->text)) {
      e->is_met = true;
      return;
    }
  }
  all->failed |= diagnostic->severity == VIR_SEVERITY_ERROR || all->covers_remarks;
  tool_print_diagnostic(diagnostic, NULL);
}

bool settle_expectations(expectations *all) {
  for (size_t i = 0; i < count_of(all); i++) {
    const expectation *e = item(all, i);
    if (!e->is_met)
      fprintf(stderr, "%s:%u: error: the expected %s did not come: %s\n", all->file, e->line,
              severity_names[e->severity], e->text);
    all->failed |= !e->is_met;
    free(e->text);
  }
  free(all->list.data);
  return !all->failed;
}
