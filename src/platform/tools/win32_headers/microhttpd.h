/* libmicrohttpd's header brings in those of Windows, which have other meanings for two names of ours. */
#pragma GCC system_header
#define GROUP winsock_group
#include_next <microhttpd.h>
#undef GROUP
#undef OPTIONAL
