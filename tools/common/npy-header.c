/* The magic is followed by two bytes of version, the length of the header's text, and that text: a Python dict. */
#include "common/npy-header.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define ZIP_MAGIC "PK"
#define MALFORMED "is not a .npy file: "

enum { VERSION_AT = sizeof NPY_MAGIC - 1, LENGTH_AT = VERSION_AT + 2 };

typedef struct text {
  const char *at, *end;
} text;

typedef struct parser {
  text rest;
  npy_array *array;
  npy_fault *fault;
  bool is_fortran;
  size_t long_axes; /* Those of more than one item. */
} parser;

__attribute__((format(printf, 2, 3))) static bool refuse(const parser *p, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(p->fault->text, sizeof p->fault->text, format, arguments);
  va_end(arguments);
  return false;
}

static size_t length_of(text t) { return (size_t)(t.end - t.at); }

static bool starts_with(text t, const char *prefix) {
  return length_of(t) >= strlen(prefix) && memcmp(t.at, prefix, strlen(prefix)) == 0;
}

static void skip_space(text *t) {
  while (t->at < t->end && isspace((unsigned char)*t->at))
    t->at++;
}

static bool accept(text *t, const char *token) {
  skip_space(t);
  bool is_next = starts_with(*t, token);
  t->at += is_next ? strlen(token) : 0;
  return is_next;
}

static bool accept_string(text *t, text *content) {
  const char *end = accept(t, "'") || accept(t, "\"") ? memchr(t->at, t->at[-1], length_of(*t)) : NULL;
  if (!end)
    return false;
  *content = (text){t->at, end};
  t->at = end + 1;
  return true;
}

static size_t saturated_product(size_t a, size_t b) { return b && a > SIZE_MAX / b ? SIZE_MAX : a * b; }

/* One that is too large is SIZE_MAX. */
static bool accept_number(text *t, size_t *number) {
  skip_space(t);
  const char *first = t->at;
  for (*number = 0; t->at < t->end && isdigit((unsigned char)*t->at); t->at++)
    *number = *number >= SIZE_MAX / 10 ? SIZE_MAX : *number * 10 + (size_t)(*t->at - '0');
  return t->at != first;
}

static bool take_dtype(parser *p) {
  npy_array *a = p->array;
  text dtype;
  if (accept(&p->rest, "["))
    return refuse(p, "holds records\nnote: save one field of them");
  if (!accept_string(&p->rest, &dtype))
    return refuse(p, MALFORMED "its dtype is not a string");
  for (size_t i = 0; i < length_of(dtype) && i + 1 < sizeof a->dtype; i++)
    a->dtype[i] = isprint((unsigned char)dtype.at[i]) ? dtype.at[i] : '?';

  bool is_big_endian = accept(&dtype, ">");
  if (!is_big_endian && !accept(&dtype, "<") && !accept(&dtype, "|"))
    accept(&dtype, "=");
  if (accept(&dtype, "O"))
    return refuse(p, "holds pickled Python objects\nnote: save an array of numbers, with rows of one length");
  a->kind = length_of(dtype) ? *dtype.at++ : '?';
  if (!a->kind || !strchr("biufcV", a->kind) || !accept_number(&dtype, &a->item_size) || length_of(dtype))
    return refuse(p, "holds '%s', which is no type of number", a->dtype);
  if (is_big_endian && a->item_size > 1)
    return refuse(p, "is big-endian ('%s')\nnote: save array.astype('<%c%zu')", a->dtype, a->kind, a->item_size);
  return true;
}

static bool take_order(parser *p) {
  p->is_fortran = accept(&p->rest, "True");
  return p->is_fortran || accept(&p->rest, "False") || refuse(p, MALFORMED "its order is neither True nor False");
}

static bool take_shape(parser *p) {
  npy_array *a = p->array;
  if (!accept(&p->rest, "("))
    return refuse(p, MALFORMED "its shape is not a tuple");
  for (bool may_go_on = true; !accept(&p->rest, ")"); may_go_on = accept(&p->rest, ",")) {
    if (!may_go_on || !accept_number(&p->rest, &a->row_length))
      return refuse(p, MALFORMED "its shape is not a tuple of numbers");
    accept(&p->rest, "L"); /* As under Python 2. */
    a->count = saturated_product(a->count, a->row_length);
    a->rank++;
    p->long_axes += a->row_length > 1;
  }
  return true;
}

static const struct field {
  const char *key;
  bool (*take)(parser *p);
} fields[] = {{"descr", take_dtype}, {"fortran_order", take_order}, {"shape", take_shape}};
enum { FIELD_COUNT = sizeof fields / sizeof *fields };

static size_t find_field(text key) {
  size_t i = 0;
  while (i < FIELD_COUNT && !(length_of(key) == strlen(fields[i].key) && starts_with(key, fields[i].key)))
    i++;
  return i;
}

static bool take_dict(parser *p) {
  bool is_taken[FIELD_COUNT] = {false};
  text key;
  for (bool may_go_on = accept(&p->rest, "{"); may_go_on && accept_string(&p->rest, &key) && accept(&p->rest, ":");
       may_go_on = accept(&p->rest, ",")) {
    size_t i = find_field(key);
    if (i == FIELD_COUNT || is_taken[i])
      break;
    if (!fields[i].take(p))
      return false;
    is_taken[i] = true;
  }
  for (size_t i = 0; i < FIELD_COUNT; i++)
    if (!is_taken[i])
      return refuse(p, MALFORMED "its header has no '%s'", fields[i].key);
  return accept(&p->rest, "}") || refuse(p, MALFORMED "its header does not end after its three keys");
}

/* Narrows the parser from the whole file to the header's text. */
static bool find_text(parser *p) {
  const char *file = p->rest.at;
  size_t size = length_of(p->rest);
  if (starts_with(p->rest, ZIP_MAGIC))
    return refuse(p, "is an archive, such as a .npz file\nnote: save one array with numpy.save");
  if (size < LENGTH_AT || !starts_with(p->rest, NPY_MAGIC))
    return refuse(p, MALFORMED "its magic is missing\nnote: a file of raw bytes needs another suffix");
  unsigned version = (unsigned char)file[VERSION_AT];
  if (version < 1 || version > 3)
    return refuse(p, "is in .npy version %u; versions 1 to 3 are known", version);
  size_t text_at = LENGTH_AT + (version == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
  uint32_t length = 0;
  if (size >= text_at)
    memcpy(&length, file + LENGTH_AT, text_at - LENGTH_AT);
  p->array->start = text_at + length;
  if (p->array->start > size)
    return refuse(p, MALFORMED "it ends inside its header");
  p->rest = (text){file + text_at, file + p->array->start};
  return true;
}

bool npy_parse(npy_array *array, npy_fault *fault, const char *file, size_t size) {
  *array = (npy_array){.row_length = 1, .count = 1};
  parser p = {.rest = {file, file + size}, .array = array, .fault = fault};
  if (!find_text(&p) || !take_dict(&p))
    return false;
  /* Along one axis, the two orders are the same. */
  if (p.is_fortran && p.long_axes > 1)
    return refuse(&p, "is in Fortran order\nnote: save numpy.ascontiguousarray(array)");
  if (saturated_product(array->count, array->item_size) != size - array->start)
    return refuse(&p, "has %zu bytes of data, but its shape is that of %zu items of %zu bytes", size - array->start,
                  array->count, array->item_size);
  return true;
}
