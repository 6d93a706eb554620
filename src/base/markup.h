/* Users' text in Markdown and XML. Both spell out what escape_terminal does, so the text stays on one line. */
#ifndef ZTK_BASE_MARKUP_H
#define ZTK_BASE_MARKUP_H

#include "base/vec.h"

/* For a sentence or a table's cell. Nothing in it becomes emphasis, a link, HTML or a mention. */
void escape_markdown(bytes *out, text t);

/* For an element's content or an attribute in double quotes. */
void escape_xml(bytes *out, text t);

#endif
