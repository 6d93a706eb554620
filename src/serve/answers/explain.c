/* Answers why a zone or a set of frames took its time. */
#include "query/explain/explain.h"
#include "query/replay/lock_replay.h"
#include "serve/request.h"

#include <microhttpd.h>

enum { WORST_LISTED = 10, WAITS_LISTED = 10 };

static void reply_account(json_writer *j, const explanation *x)
{
    const account_totals *totals = &x->account.totals;
    json_members(j, JSON("calls", totals->whole.calls), JSON("total", totals->whole.total_ns),
                 JSON("max", totals->whole.max_ns), JSON("accounted", totals->accounted_ns),
                 JSON("unexplained", account_unexplained_ns(totals)),
                 JSON("cost", x->cost_known ? DURATION_CELL(x->profiler_cost_ns) : NO_CELL),
                 JSON("slow", x->account.slow_ns), JSON("slowCalls", totals->whole.slow_calls),
                 JSON("slowTotal", totals->slow_total_ns), JSON("slowUnexplained", account_slow_unexplained(totals)),
                 JSON("thread", x->thread), JSON("cutCalls", x->cut_calls));
    json_begin_array(j, "phases");
    for (uint32_t i = 0; i < x->account.phase_count; i++) {
        const account_phase *phase = &x->account.phases[i];
        const account_sums *sums = &phase->sums;
        json_object(j, NULL, JSON("site", x->sites.items[i]), JSON("name", ((text){phase->name, phase->name_size})),
                    JSON("calls", sums->calls), JSON("total", sums->total_ns), JSON("max", sums->max_ns),
                    JSON("dominated", sums->slow_calls));
    }
    json_end(j);
}

static void reply_excess(page_request *r, const explanation *x)
{
    const catalog *c = &r->trace->catalog;
    json_writer *j = &r->json;
    json_members(j, JSON("typicalCalls", x->typical_calls), JSON("culprit", x->culprit));
    json_begin_array(j, "steps");
    vec_each (const excess_step, step, &x->steps) {
        json_object(j, NULL, JSON("kind", (uint32_t)step->kind), JSON("depth", step->depth), JSON("site", step->site),
                    JSON("name", step->name), JSON("slow", mean_if_ran(step->slow_count, step->slow_ns)),
                    JSON("typical", mean_if_ran(step->typical_count, step->typical_ns)));
    }
    json_end(j);
    json_begin_array(j, "holders");
    vec_each (const lock_holder, holder, &x->holders) {
        text doing = holder->doing_waits ? lock_name(c, holder->doing) : qualified_name(catalog_site(c, holder->doing));
        json_object(j, NULL, JSON("lock", lock_name(c, holder->lock)), JSON("track", holder->track),
                    JSON("zone", holder->zone), JSON("wait", holder->wait_ns),
                    JSON("doing", holder->doing == SITE_UNKNOWN ? text_of("") : doing),
                    JSON("doingWaits", holder->doing_waits));
    }
    json_end(j);
    json_begin_array(j, "worst");
    vec_each (const worst_call, call, &x->worst) {
        json_object(j, NULL, JSON("track", call->track), JSON("depth", call->depth),
                    JSON("begin", page_time(r, call->begin_ns)), JSON("duration", call->duration_ns),
                    JSON("phase", call->phase));
    }
    json_end(j);
}

static void reply_waits(page_request *r, const waits_result *waits)
{
    json_begin_array(&r->json, "waits");
    for (uint32_t i = 0; i < min_u64(waits->parties.rows.count, WAITS_LISTED); i++) {
        const wait_row *row = &waits->parties.rows.items[i];
        json_object(&r->json, NULL, JSON("call", wait_call_name(&r->trace->catalog, row->key.call)),
                    JSON("on", waited_name(waits, row->key.name)), JSON("track", row->key.waker),
                    JSON("outcome", text_of(wait_outcome_name((wait_outcome)row->key.outcome))),
                    JSON("zone", row->key.waker_zone), JSON("total", row->total_ns));
    }
    json_end(&r->json);
}

void answer_explain(page_request *r)
{
    explain_request asked = {
        .range = request_range(r), .slow_ns = request_number(r, "slow", TIME_LIMIT_NS), .worst = WORST_LISTED};
    uint32_t id = (uint32_t)request_number(r, "site", SITE_LIMIT - 1);
    if (r->status)
        return;
    const site_record *site = catalog_site(&r->trace->catalog, id);
    asked.name = qualified_name(site);
    asked.kind = timed_kind_of(site);
    explanation x;
    if (explain_query(r->trace, &asked, &x, &r->why)) {
        bytes verdict = {0};
        explain_verdict(&verdict, r->trace, &x);
        json_open(&r->json, NULL, JSON("site", id), JSON("verdict", bytes_text(&verdict)));
        reply_account(&r->json, &x);
        reply_excess(r, &x);
        reply_waits(r, &x.waits);
        reply_omissions(r, &asked.range, &x.caveats);
        json_end(&r->json);
        ztk_bytes_free(&verdict);
    } else {
        r->status = MHD_HTTP_NOT_FOUND;
    }
    explanation_free(&x);
}
