/* Answers why a zone or a set of frames took its time. */
#include "query/explain/explain.h"
#include "query/replay/lock_replay.h"
#include "serve/request.h"

#include <microhttpd.h>

enum { WORST_LISTED = 10 };

static void reply_account(page_request *r, const explanation *x)
{
    const account_totals *totals = &x->account.totals;
    reply(r,
          "'calls':%u,'total':%u,'max':%u,'accounted':%u,'unexplained':%u,'cost':%r,'slow':%u,'slowCalls':%u,"
          "'slowTotal':%u,'slowUnexplained':%u,'thread':%i,'cutCalls':%u,'phases':[",
          totals->whole.calls, totals->whole.total_ns, totals->whole.max_ns, totals->accounted_ns,
          account_unexplained_ns(totals), x->cost_known ? (double)x->profiler_cost_ns : (double)NAN, x->account.slow_ns,
          totals->whole.slow_calls, totals->slow_total_ns, account_slow_unexplained(totals), x->thread, x->cut_calls);
    for (uint32_t i = 0; i < x->account.phase_count; i++) {
        const account_phase *phase = &x->account.phases[i];
        reply(r, "{'site':%i,'name':%s,'calls':%u,'total':%u,'max':%u,'dominated':%u},", x->sites.items[i],
              (text){phase->name, phase->name_size}, phase->sums.calls, phase->sums.total_ns, phase->sums.max_ns,
              phase->sums.slow_calls);
    }
    reply(r, "],");
}

static void reply_excess(page_request *r, const explanation *x)
{
    const catalog *c = &r->trace->catalog;
    reply(r, "'typicalCalls':%u,'culprit':%i,'steps':[", x->typical_calls, x->culprit);
    vec_each (const excess_step, step, &x->steps) {
        reply(r, "{'kind':%i,'depth':%i,'site':%i,'name':%s,'slow':%r,'typical':%r,'ran':[%b,%b]},",
              (uint32_t)step->kind, step->depth, step->site, step->name.data ? step->name : text_of(""), step->slow_ns,
              step->typical_ns, step->slow_count > 0, step->typical_count > 0);
    }
    reply(r, "],'holders':[");
    vec_each (const lock_holder, holder, &x->holders) {
        text doing = holder->doing_waits ? lock_name(c, holder->doing) : catalog_site(c, holder->doing)->name;
        reply(r, "{'lock':%s,'track':%i,'zone':%i,'wait':%u,'doing':%s,'doingWaits':%b},", lock_name(c, holder->lock),
              holder->track, holder->zone, holder->wait_ns, holder->doing == SITE_UNKNOWN ? text_of("") : doing,
              holder->doing_waits);
    }
    reply(r, "],'worst':[");
    vec_each (const worst_call, call, &x->worst) {
        reply(r, "{'track':%i,'depth':%i,'begin':%t,'duration':%u,'phase':%i},", call->track, call->depth,
              call->begin_ns, call->duration_ns, call->phase);
    }
    reply(r, "]");
}

void answer_explain(page_request *r)
{
    explain_request asked = {
        .range = request_range(r), .slow_ns = request_number(r, "slow", TIME_LIMIT_NS), .worst = WORST_LISTED};
    uint32_t id = (uint32_t)request_number(r, "site", SITE_LIMIT - 1);
    if (r->status)
        return;
    const site_record *site = catalog_site(&r->trace->catalog, id);
    asked.name = site->name;
    asked.kind = timed_kind_of(site);
    explanation x;
    if (explain_query(r->trace, &asked, &x, &r->why)) {
        bytes verdict = {0};
        explain_verdict(&verdict, r->trace, &x);
        reply(r, "{'site':%i,'verdict':%s,'lost':%u,'unfinished':%u,'flagged':%u,", id, bytes_text(&verdict),
              x.caveats.lost_events, x.caveats.unfinished_zones, x.caveats.flagged_zones);
        reply_account(r, &x);
        reply_excess(r, &x);
        reply(r, "}");
        ztk_bytes_free(&verdict);
    } else {
        r->status = MHD_HTTP_NOT_FOUND;
    }
    explanation_free(&x);
}
