/* The page's files. The build bundles viewer/ and defines these. */
#ifndef ZTK_SERVE_PAGE_H
#define ZTK_SERVE_PAGE_H

#include "format/bytes.h"

extern const text page_index_html, page_main_js, page_main_css, page_icon_svg;

#endif
