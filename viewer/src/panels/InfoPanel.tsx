import { omitted, ProcessEnding, SITE_GPU_NOTE, type Trace } from "../api";
import { deathsOf, endingOf } from "../ending";
import { count, duration, moment, size } from "../format";
import { trackName } from "../names";
import { useQuery } from "../query";
import { SharedContents } from "../shared/Contents";
import { placeOf, state, useChoice, useStore } from "../store";
import { Frames } from "./code";
import { Empty, Facts, Omissions, Said } from "./parts";

/** A larger trace takes seconds to check, so it waits to be asked. */
const CHECK_UNASKED_BYTES = 64 << 20;

function stateOf(trace: Trace): string {
  const { live, ended, processes, has } = trace;
  if (state.shared?.live) return "being recorded when it was shared";
  if (live) return state.link === "open" ? "being recorded" : "not known, since the page is disconnected";
  const failed = processes.slice(0, 1).filter(({ ending, status }) => ending === ProcessEnding.Exited && status !== 0);
  const deaths = deathsOf(processes);
  const troubles = [
    ...(ended ? [] : ["cut short"]),
    ...(deaths.length || !has.crash ? deaths : ["crashed"]),
    ...failed.map((process) => endingOf(process, false)),
  ];
  return troubles.join(", ") || (omitted(trace, "later_history") ? "its end is left out" : "ended cleanly");
}

function Problems({ trace }: { trace: Trace }) {
  const query = useQuery("check", { live: Number(trace.live), problems: Math.min(trace.problems, 1) }, false);
  if (!query.answer) return <Empty>{query.error ?? "Checking every block…"}</Empty>;
  const problems = query.answer.filter((problem) => !(trace.live && problem.kind === "cut_short"));
  const dead = trace.processes.filter(({ signal }) => signal);
  const hintOf = ({ kind, hint }: (typeof problems)[number]) =>
    kind === "cut_short" && state.news?.said.length ? "see what the terminal says, below" : hint;
  if (!problems.length && !dead.length && !trace.has.crash)
    return <p class="detail">None. Every block {trace.live ? "so far " : ""}passed its check.</p>;
  return (
    <table aria-label="Problems">
      <tbody>
        {dead.map((process) => (
          <tr key={process.id}>
            <td class="number">1×</td>
            <td>{endingOf(process, false)}</td>
            <td class="faint">
              {process.name} ({process.pid})
            </td>
            <td class="words">
              its open zones are unfinished
              {!trace.has.crash && "; zonetick record --crash-stack stores the stack of a crash"}
            </td>
          </tr>
        ))}
        {problems.map((problem) => (
          <tr>
            <td class="number">{count(problem.count)}×</td>
            <td>{problem.kind}</td>
            <td class="faint" title={problem.file}>
              {problem.name} {placeOf(problem)}
            </td>
            <td class="words">{hintOf(problem)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Crashes() {
  return (
    <>
      {useQuery("crashes", {}).answer?.map(({ track, time, signal, address, frames }) => (
        <>
          <h3 class="caveat">
            {trackName(track)} crashed at {moment(time, 1e3)}, by {signal} at address 0x
            {BigInt(address).toString(16)}
          </h3>
          <Frames frames={frames} />
        </>
      ))}
    </>
  );
}

export function InfoPanel() {
  const { trace, shared, news } = useStore("trace", "shared", "news", "link");
  const [asked, setAsked] = useChoice("info.check", shared !== null || (trace?.bytes ?? 0) < CHECK_UNASKED_BYTES);
  if (!trace) return null;
  const stalled = omitted(trace, "stalls")?.duration_ns;
  const measured = (ns: number | null) => (ns === null ? "not measured" : duration(ns));
  return (
    <>
      <div class="columns">
        <div class="column scroll about">
          <h3>{trace.name}</h3>
          {trace.note && <p class="detail">{trace.note}</p>}
          <Facts
            class="facts"
            facts={[
              ["State", stateOf(trace)],
              ["Duration", duration(trace.to - trace.from)],
              ["Size", size(trace.bytes)],
              ["Zones", count(trace.zones)],
              ["Unfinished", count(omitted(trace, "unfinished_zones")?.count ?? 0)],
              ["Frames", count(trace.frames)],
              ["Messages", count(trace.messages)],
              ["Lost events", count(omitted(trace, "lost_events")?.count ?? 0)],
              ["Stalls", stalled ? duration(stalled) : "none"],
            ]}
          />
        </div>
        <div class="column wide scroll">
          {shared && <SharedContents shared={shared} />}
          {trace.has.crash && <Crashes />}
          <h3>Problems</h3>
          {asked ? (
            <Problems trace={trace} />
          ) : (
            <p>
              <button onClick={() => setAsked(true)}>Check all {size(trace.bytes)}</button>
            </p>
          )}
          {[...state.sites.values()]
            .filter((site) => site.kind === SITE_GPU_NOTE)
            .map((note) => (
              <p key={note.id} class="caveat">
                GPU {note.function}: {note.name}
              </p>
            ))}
          {Boolean(news?.said.length) && <h3>The terminal says</h3>}
          <Said />
          <h3>Processes</h3>
          <table aria-label="Processes">
            <thead>
              <tr>
                <th>Name</th>
                <th class="number">Id</th>
                <th>Ending</th>
                <th class="number">Timer resolution</th>
                <th class="number">Cost of a zone</th>
              </tr>
            </thead>
            <tbody>
              {trace.processes.map((process) => (
                <tr key={process.id}>
                  <td class="name">{process.name}</td>
                  <td class="number">{process.pid}</td>
                  <td>{endingOf(process, trace.live)}</td>
                  <td class="number">{measured(process.resolution)}</td>
                  <td class="number">{measured(process.zoneCost)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      </div>
      <Omissions of={trace.omissions} />
    </>
  );
}
