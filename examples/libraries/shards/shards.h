/* Sums that many threads add to, each behind its own lock. */
#ifndef SHARDS_H
#define SHARDS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the new sum of the key's shard. */
long shards_add(unsigned key, long amount);

#ifdef __cplusplus
}
#endif

#endif
