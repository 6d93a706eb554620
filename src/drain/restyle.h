/* A zone that is given another name or colour while it is open. It becomes a zone of another site. */
#ifndef ZTK_DRAIN_RESTYLE_H
#define ZTK_DRAIN_RESTYLE_H

#include "drain/drain.h"

/* For the innermost open zone of the pool's site `key`. A name with no data leaves the name, and sets the colour. */
void ztk_restyle_zone(source *s, track_builder *b, uint32_t key, text name, uint32_t color, uint64_t time_ns);

#endif
