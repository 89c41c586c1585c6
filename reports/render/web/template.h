/* Fills the files of reports/render/web/templates/ from JSON. The syntax is a small part of
 * Handlebars':
 *
 *   {{a.b}}                         a value, looked up from the innermost scope outwards
 *   {{helper a "text" key=b}}       what a function of helpers.c makes of its arguments
 *   {{#each a}} {{#with a}}         a new scope for each element, or for the value if it is set
 *   {{#if a}} {{#if a b c}}         whether a is set, or equals one of the others; also #unless
 *   {{else}} {{/each}} {{/if}} ...
 *   {{> file a key=b}}              another template, with its arguments in scope
 *
 * What is absent is null, so {{#if a null}} tells that from 0.
 * Every value is escaped for HTML, and a template has no way around that. Templates are ours
 * and not input, so a mistake in one aborts. */
#pragma once

#include "schema/base/json.h"

/* `name` is the file's without its ending. */
char *template_render(const char *name, json_t *view);
