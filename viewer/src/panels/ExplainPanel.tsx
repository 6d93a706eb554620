import { isReplayed, SITE_FRAME, SITE_GPU, Step } from "../api";
import { count, counted, duration, moment, parseDuration, percent, signedDuration } from "../format";
import { lookUpZone } from "../lookup";
import { trackName } from "../names";
import { explain, explainedPath, goToZone, isSelected, selectedSite } from "../navigate";
import { useQuery, useScope } from "../query";
import type { Explanation } from "../reports";
import { siteOf, state, useChoice, useStore } from "../store";
import { Sampled, Scheduling } from "./code";
import { choosable, Empty, Nothing, Omissions, Share, SiteName, Table, ZoneCell } from "./parts";

function Phases({ x, path }: { x: Explanation; path: number[] }) {
  const share = (ns: number) => (
    <Share part={ns} whole={x.total}>
      {duration(ns)} <span class="percent">{percent(ns, x.total)}</span>
    </Share>
  );
  return (
    <>
      <h3>
        {counted(x.calls, "call")}: accounted for {duration(x.accounted)} of {duration(x.total)} (
        {percent(x.accounted, x.total)}){x.thread > 0 && `, on ${trackName(x.thread)}`}
      </h3>
      <Table class="account" columns={["Phase", "#Calls", "#Total", "#Max", "#Slow calls"]}>
        {x.phases.map((phase) => (
          <tr key={phase.site} {...choosable(() => explain(...path, phase.site))}>
            <td class="name">
              <SiteName site={phase.site} />
            </td>
            <td class="number">{count(phase.calls)}</td>
            {share(phase.total)}
            <td class="number">{duration(phase.max)}</td>
            <td class="number" title="The slow calls of which it took more than half">
              {count(phase.dominated)}
            </td>
          </tr>
        ))}
        <tr>
          <td class="warning" colSpan={2}>
            unexplained
          </td>
          {share(x.unexplained)}
          <td />
          <td class="number" title="The slow calls of which no phase took more than half">
            {count(x.slowUnexplained)}
          </td>
        </tr>
      </Table>
      <p class="detail">
        The profiler's own cost{" "}
        {x.cost === null ? "was not measured" : `is about ${duration(x.cost)}, inside these times`}.
        {x.cutCalls > 0 && ` Left out: ${counted(x.cutCalls, "call")} that began before the trace.`}
      </p>
    </>
  );
}

function StepName({ step }: { step: Explanation["steps"][number] }) {
  if (step.kind === Step.Zone) return <SiteName site={step.site} />;
  if (step.kind === Step.LockWait)
    return (
      <>
        <i class="swatch waiting" />
        waiting for {step.name}
      </>
    );
  const names = { [Step.OwnTime]: "its own time", [Step.Stall]: "waiting for the recorder", [Step.Others]: "others" };
  return <span class="faint">{names[step.kind]}</span>;
}

function Excess({ x }: { x: Explanation }) {
  const excessOf = (step: Explanation["steps"][number]) => (step.slow ?? 0) - (step.typical ?? 0);
  return (
    <>
      <h3>
        {counted(x.slowCalls, "slow call")}, from {duration(x.slow)} up, beside {count(x.typicalCalls)} typical
      </h3>
      {x.steps.length > 0 && (
        <Table class="excess" columns={["Mean for one call", "#Slow", "#Typical", "#Excess"]}>
          {x.steps.map((step, i) => (
            <tr class={i === x.culprit ? "chosen" : ""}>
              <td class="name" style={{ paddingLeft: `${12 + 12 * step.depth}px` }}>
                <StepName step={step} />
              </td>
              {[step.slow, step.typical].map((ns) =>
                ns === null ? <td class="number faint">never ran</td> : <td class="number">{duration(ns)}</td>,
              )}
              <Share part={Math.max(excessOf(step), 0)} whole={Math.max(...x.steps.map(excessOf))}>
                {signedDuration(excessOf(step))}
              </Share>
            </tr>
          ))}
        </Table>
      )}
      {x.holders.length > 0 && (
        <Table class="holders" columns={["Lock", "Held by", "In zone", "Mostly", "#Wait"]}>
          {x.holders.map((holder) => (
            <tr>
              <td class="cell narrow" title={holder.lock}>
                {holder.lock}
              </td>
              <td>{holder.track ? trackName(holder.track) : "(being handed over)"}</td>
              <ZoneCell site={holder.zone} />
              <td class="faint">{holder.doing && `${holder.doingWaits ? "waiting for" : "in"} ${holder.doing}`}</td>
              <td class="number">{duration(holder.wait)}</td>
            </tr>
          ))}
        </Table>
      )}
    </>
  );
}

function Waits({ x }: { x: Explanation }) {
  if (!x.waits.length) return null;
  return (
    <Table class="waits" columns={["Blocked in", "On", "Ended by", "In zone", "#Time"]}>
      {x.waits.map((wait) => (
        <tr>
          <td>{wait.call}</td>
          <td class="cell narrow faint" title={wait.on}>
            {wait.on}
          </td>
          <td>{wait.track ? trackName(wait.track) : wait.outcome}</td>
          <ZoneCell site={wait.zone} />
          <td class="number">{duration(wait.total)}</td>
        </tr>
      ))}
    </Table>
  );
}

function Worst({ x }: { x: Explanation }) {
  useStore("selection");
  return (
    <Table class="worst" columns={["#Slowest", "#Begins", "Mostly in"]}>
      {x.worst.map((call) => (
        <tr
          {...choosable(() => goToZone({ ...call, end: call.begin + call.duration, site: x.site }), isSelected(call))}
        >
          <td class="number">{duration(call.duration)}</td>
          <td class="number faint">{moment(call.begin, 1e6)}</td>
          <td class="name">{call.phase ? <SiteName site={call.phase} /> : <span class="faint">no one phase</span>}</td>
        </tr>
      ))}
    </Table>
  );
}

/** To the zone that this one was reached from; or else to the one round the selected zone. */
function Up({ path }: { path: number[] }) {
  const { selection } = useStore("selection");
  const inner = selection?.kind === "zone" && selection.site === path[0] && selection.depth > 0 && selection;
  const go = () => {
    if (path.length > 1) explain(...path.slice(0, -1));
    else if (inner) lookUpZone({ ...inner, begin: inner.from }, null, 1);
  };
  return (
    <button disabled={path.length < 2 && !inner} title={path.map((site) => siteOf(site).name).join(" › ")} onClick={go}>
      Up
    </button>
  );
}

function Explained({ path }: { path: number[] }) {
  const site = path[path.length - 1];
  const [slow, setSlow] = useChoice(`explain.slow${site}`, "");
  const scope = useScope();
  const slowNs = slow.trim() ? parseDuration(slow) : 0;
  const query = useQuery("explain", { ...scope, site, slow: slowNs ?? 0 });
  const x = query.answer;
  const ranCode = siteOf(site).kind !== SITE_FRAME && siteOf(site).kind !== SITE_GPU;
  return (
    <>
      <div class="tools">
        <Up path={path} />
        <h2>
          <SiteName site={site} />
        </h2>
        <p class="verdict">{!query.stale && x?.verdict}</p>
        <input
          type="search"
          class="short"
          aria-label="Slow from"
          aria-invalid={slowNs === null}
          title="From how long a call counts as slow, such as 250us or 1.5ms"
          placeholder="Slow from: p99"
          value={slow}
          onInput={(event) => setSlow(event.currentTarget.value)}
        />
      </div>
      {!x ? (
        <Empty>
          {query.error ?? "Reading every event of the range. In a large trace, limit it to a selected range."}
        </Empty>
      ) : !x.calls ? (
        <Nothing what="call that ran to its end" />
      ) : (
        <div class="columns" aria-busy={query.stale}>
          <div class="column wide scroll">
            <Phases x={x} path={path} />
            {ranCode && <Sampled title="In the unexplained time" scope={{ ...scope, inside: site, self: 1 }} />}
            {ranCode && <Scheduling scope={{ ...scope, inside: site }} />}
          </div>
          <div class="column wide scroll">
            <Excess x={x} />
            <Waits x={x} />
          </div>
          <div class="column scroll calls">
            <Worst x={x} />
          </div>
        </div>
      )}
      {x && <Omissions of={x.omissions} />}
    </>
  );
}

export function ExplainPanel() {
  const { selection } = useStore("selection");
  useChoice("explain", "");
  const frames = [...state.sites.values()].filter((each) => each.kind === SITE_FRAME);
  const site = selectedSite() || (frames.find((each) => each.name === "frame") ?? frames.at(0))?.id;
  const chosen = explainedPath();
  if (!chosen.length && selection?.kind === "zone" && isReplayed(selection.track))
    return <Empty>A span has no phases to explain. Click a zone or a frame.</Empty>;
  const path = chosen.length ? chosen : site ? [site] : [];
  if (!path.length)
    return <Empty>Click a zone on the timeline, to see where its time goes and why its slow calls are slow.</Empty>;
  return <Explained key={path.at(-1)} path={path} />;
}
