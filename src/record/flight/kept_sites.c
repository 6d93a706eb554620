#include "record/flight/kept_sites.h"

enum { SWEEP_AFTER_BYTES = 1 << 20 };

typedef struct kept_site {
    site_record site; /* its texts follow */
    uint64_t last_batch;
    uint32_t users;   /* batches, and sites that have it as their base */
    bool used_lately; /* since the last sweep. A GPU zone waits in the drain for a while after it was submitted. */
    char texts[];
} kept_site;

static kept_site *site_at(const kept_sites *k, uint64_t id)
{
    return id < k->by_id.count ? k->by_id.items[id] : NULL;
}

/* The drain looks these up at each use, and holds the ids of all other kinds. */
static bool can_be_forgotten(const kept_site *kept)
{
    const site_record *site = &kept->site;
    return site->base != SITE_UNKNOWN &&
           (site->kind == SITE_PLAIN || site->kind == SITE_GPU || site->kind == SITE_PROBLEM);
}

static size_t bytes_of(const site_record *site)
{
    return sizeof(kept_site) + site->name.size + site->function.size + site->file.size + site->qualified.size +
           site->inlined.size;
}

void kept_sites_add(kept_sites *k, uint32_t id, const site_record *site)
{
    if (site_at(k, id))
        return;
    kept_site *kept = ztk_heap_zeroed(bytes_of(site));
    kept->site = *site;
    kept->used_lately = true;
    char *at = kept->texts;
    text *texts[] = {&kept->site.name, &kept->site.function, &kept->site.file, &kept->site.qualified,
                     &kept->site.inlined};
    for (size_t i = 0; i < COUNT_OF(texts); at += texts[i++]->size)
        texts[i]->data = memcpy(at, texts[i]->size ? texts[i]->data : "", texts[i]->size);
    if (site_at(k, site->base))
        site_at(k, site->base)->users++;
    k->name_bytes += can_be_forgotten(kept) ? bytes_of(site) : 0;
    while (k->by_id.count <= id)
        *vec_add(&k->by_id) = NULL;
    k->by_id.items[id] = kept;
}

text kept_sites_name(const kept_sites *k, uint32_t id)
{
    return site_at(k, id) ? site_at(k, id)->site.name : text_of("");
}

typedef struct {
    kept_sites *sites;
    site_ids *used;
    uint64_t new_bytes;
} site_use;

static void use_site(void *context, uint32_t id)
{
    site_use *use = context;
    kept_site *kept = site_at(use->sites, id);
    if (!kept || kept->last_batch == use->sites->batches)
        return;
    kept->last_batch = use->sites->batches;
    if (!can_be_forgotten(kept))
        return;
    use->new_bytes += kept->users++ == 0 ? bytes_of(&kept->site) : 0;
    kept->used_lately = true;
    *vec_add(use->used) = id;
}

uint64_t kept_sites_use(kept_sites *k, const batch *b, site_ids *used)
{
    site_use use = {k, used, 0};
    k->batches++;
    if (k->name_bytes > 0)
        each_site_of(b, use_site, &use);
    return use.new_bytes;
}

void kept_sites_release(kept_sites *k, const site_ids *used)
{
    vec_each (const uint32_t, id, used)
        site_at(k, *id)->users--;
}

bool kept_sites_crowded(const kept_sites *k)
{
    return k->name_bytes > k->name_bytes_after_sweep + max_u64(SWEEP_AFTER_BYTES, k->name_bytes_after_sweep / 4);
}

/* A zone that is renamed after its begin was flushed has a name that no batch has yet. */
static void spare_zones_of(const kept_sites *k, const track_builder *b)
{
    for (uint32_t depth = 1; depth <= b->depth; depth++) {
        if (site_at(k, b->stack[depth].site))
            site_at(k, b->stack[depth].site)->used_lately = true;
    }
}

void kept_sites_spare_open_zones(kept_sites *k, const source *s)
{
    for (uint32_t i = 0; i < s->reader_count; i++)
        spare_zones_of(k, &s->readers[i].builder);
    for (uint32_t i = 0; i < s->fibers.chain_count; i++) {
        for (const fiber *f = s->fibers.chains[i]; f; f = f->next)
            spare_zones_of(k, &f->builder);
    }
}

void kept_sites_sweep(kept_sites *k, drain *d)
{
    for (uint32_t id = 0; id < k->by_id.count; id++) {
        kept_site *kept = k->by_id.items[id];
        if (!kept || kept->users > 0 || !can_be_forgotten(kept))
            continue;
        if (kept->used_lately) {
            kept->used_lately = false;
            continue;
        }
        if (site_at(k, kept->site.base))
            site_at(k, kept->site.base)->users--;
        k->name_bytes -= bytes_of(&kept->site);
        k->by_id.items[id] = NULL;
        free(kept);
        ztk_intern_forget(&d->stream.sites, id);
    }
    ztk_intern_compact(&d->stream.sites);
    if (d->recent_names)
        memset(d->recent_names, 0, RECENT_NAMES * sizeof *d->recent_names);
    k->name_bytes_after_sweep = k->name_bytes;
}

void kept_sites_copy(const kept_sites *k, bytes *records)
{
    bytes fields = {0};
    for (uint32_t id = 0; id < k->by_id.count; id++) {
        if (!site_at(k, id))
            continue;
        fields.size = 0;
        ztk_meta_fields(&fields, &(meta_record){META_SITE, id, .site = site_at(k, id)->site});
        ztk_meta_append(records, META_SITE, id, bytes_text(&fields));
    }
    ztk_bytes_free(&fields);
}

void kept_sites_free(kept_sites *k)
{
    vec_each (kept_site *, kept, &k->by_id)
        free(*kept);
    vec_free(&k->by_id);
}
