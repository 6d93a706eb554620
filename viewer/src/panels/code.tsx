// Call stacks, sampled functions and scheduling, wherever they are shown.
import { omitted, type Parameters } from "../api";
import { count, counted, duration, percent } from "../format";
import { Name } from "../Name";
import { showCode } from "../navigate";
import { useQuery } from "../query";
import type { StackFrame } from "../reports";
import { placeOf, siteOf, state } from "../store";
import { sumOf, useReport } from "../tables";
import { choosable, Share } from "./parts";

const STATES = ["running", "preempted", "blocked", "unknown"] as const;
const FUNCTIONS_LISTED = 8;

type Split = Record<`${(typeof STATES)[number]}_ns`, number>;

export function whereIs(frame: StackFrame): string {
  return placeOf(frame) || (frame.module ? siteOf(frame.module).name : "");
}

export function NewerSource({ file }: { file: string }) {
  return (
    <p class="caveat">
      {file.slice(file.lastIndexOf("/") + 1)} was modified after the recording, so its lines may not be those that ran.
    </p>
  );
}

export function Frames({ frames }: { frames: StackFrame[] }) {
  return (
    <table aria-label="Call stack">
      <tbody>
        {frames.map((frame) => (
          <tr title={`${frame.name}\n${frame.file}`}>
            <td class="name">
              <Name>{frame.name}</Name> {frame.inlined && <span class="detail">inlined</span>}
            </td>
            <td class="faint">{whereIs(frame)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Of a zone or a message; nothing if it has none. */
export function CallStack({ of }: { of: { track: number; site: number; time: number } }) {
  const { answer, stale } = useQuery("stack", state.trace?.has.stacks ? of : null, false);
  if (stale || !answer?.length) return null;
  return (
    <>
      <h3>Call stack</h3>
      <Frames frames={answer} />
    </>
  );
}

export function SplitBar({ split }: { split: Split }) {
  return (
    <span class="split">
      {STATES.map((name) => (
        <i class={name} style={{ flexGrow: split[`${name}_ns`] }} title={`${name}: ${duration(split[`${name}_ns`])}`} />
      ))}
    </span>
  );
}

/** How wall time splits into running, preempted and blocked. */
export function Scheduling({ scope }: { scope: Parameters }) {
  const { answer, stale } = useReport("scheduling", state.trace?.has.scheduling ? scope : null);
  const whole = answer ? sumOf(answer.tables.rows, "wall_ns") : 0;
  if (!answer || !whole) return null;
  const threads = answer.tables.rows;
  const all = Object.fromEntries(STATES.map((name) => [`${name}_ns`, sumOf(threads, `${name}_ns`)])) as Split;
  const cores = [...new Set(answer.tables.cores.rows.map(({ core }) => core))].sort((a, b) => a - b);
  const times = (happened: number) => (happened ? `×${count(happened)}` : "");
  const lost = omitted(answer, "lost_events");
  const notes = {
    running: cores.length ? `on core${cores.length > 1 ? "s" : ""} ${cores.join(", ")}` : "",
    preempted: times(sumOf(threads, "preemptions")),
    blocked: times(sumOf(threads, "blocks")),
    unknown: "",
  };
  return (
    <div aria-busy={stale}>
      <h3>Scheduling{lost && <span class="caveat"> {lost.message}</span>}</h3>
      <SplitBar split={all} />
      <table aria-label="Scheduling">
        <tbody>
          {STATES.filter((name) => name !== "unknown" || all.unknown_ns > 0).map((name) => (
            <tr key={name}>
              <td class="name">
                <i class={`swatch ${name}`} />
                {name} <span class="detail">{notes[name]}</span>
              </td>
              <td class="number">
                {duration(all[`${name}_ns`])} <span class="percent">{percent(all[`${name}_ns`], whole)}</span>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The functions that most samples fell in. */
export function Sampled({ title, scope }: { title: string; scope: Parameters }) {
  const asked = state.trace?.has.samples ? { ...scope, limit: FUNCTIONS_LISTED } : null;
  const { answer, stale } = useReport("samples", asked);
  const all = answer ? sumOf(answer.tables.rows, "self_samples") : 0;
  if (!answer || !all) return null;
  const rows = answer.tables.rows.rows.filter((row) => row.self_samples > 0);
  const rest = answer.tables.rows.remainder.self_samples ?? 0;
  const share = (samples: number) => (
    <Share part={samples} whole={all}>
      {count(samples)} <span class="percent">{percent(samples, all)}</span>
    </Share>
  );
  return (
    <div aria-busy={stale}>
      <h3>
        {title}: {counted(all, "sample")}
      </h3>
      <table aria-label="Sampled functions">
        <tbody>
          {rows.map((row) => (
            <tr title={row.name} {...choosable(() => showCode(row.name, row.module))}>
              <td class="name">
                <Name>{row.name}</Name> <span class="detail">{row.place || row.module}</span>
              </td>
              {share(row.self_samples)}
            </tr>
          ))}
          {rest > 0 && (
            <tr>
              <td class="faint">other functions</td>
              {share(rest)}
            </tr>
          )}
        </tbody>
      </table>
    </div>
  );
}
