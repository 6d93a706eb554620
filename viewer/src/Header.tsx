import { isThread, omitted, type Trace } from "./api";
import { setDark } from "./colors";
import { counted, duration } from "./format";
import { Icon, IconButton } from "./Icon";
import { showAll, togglePause } from "./navigate";
import { update, useStore } from "./store";

const RATES = [24, 30, 60, 90, 120, 144, 240];

function warnings(trace: Trace): string[] {
  const lost = omitted(trace, "lost_events");
  return [
    !trace.ended && !trace.live && "cut short",
    (trace.has.crash || omitted(trace, "killed_processes")) && (trace.has.crash ? "crashed" : "killed"),
    omitted(trace, "damaged_blocks") && "damaged",
    omitted(trace, "unrecorded_processes") && "incomplete",
    lost && `${counted(lost.count, "event")} lost`,
    trace.problems > 0 && counted(trace.problems, "problem"),
  ].filter((warning) => typeof warning === "string");
}

export function Header() {
  const { trace, paused, fps, dark, link } = useStore("trace", "paused", "fps", "dark", "link");
  const threads = trace?.tracks.filter(isThread).length ?? 0;
  return (
    <header>
      <img src="icon.svg" alt="" width={16} height={16} />
      <span class="brand">zonetick</span>
      {trace && (
        <>
          {trace.has.comparison && (
            <nav class="choice" aria-label="Side">
              <a href={trace.base ? "./" : "base/"} aria-current={trace.base}>
                Base
              </a>
              <a href={trace.base ? "../" : "./"} aria-current={!trace.base}>
                New
              </a>
            </nav>
          )}
          <h1>{trace.name}</h1>
          <span class="summary">
            {[
              duration(trace.to - trace.from),
              counted(trace.zones, "zone"),
              counted(threads, "thread"),
              ...(trace.frames ? [counted(trace.frames, "frame")] : []),
            ].join(" · ")}
          </span>
          {warnings(trace).map((warning) => (
            <button key={warning} class="badge warning" onClick={() => update({ panel: "info" })}>
              {warning}
            </button>
          ))}
        </>
      )}
      <span class="spring" />
      {trace?.live && link === "open" && (
        <>
          <span class={paused ? "badge" : "badge live"}>{paused ? "Paused" : "Live"}</span>
          <button onClick={togglePause}>
            <Icon name={paused ? "play" : "pause"} />
            {paused ? "Resume" : "Pause"}
          </button>
        </>
      )}
      {trace && trace.frames > 0 && (
        <select
          aria-label="Target frame rate"
          title="Target frame rate"
          value={fps}
          onChange={(event) => update({ fps: Number(event.currentTarget.value) })}
        >
          {[...new Set([...RATES, fps])].map((rate) => (
            <option key={rate} value={rate}>
              {rate} fps
            </option>
          ))}
        </select>
      )}
      {trace && <IconButton icon="fit" label="Show the whole trace" onClick={showAll} />}
      <IconButton icon="theme" label="Switch between light and dark" onClick={() => setDark(!dark)} />
      <IconButton icon="help" label="Shortcuts" onClick={() => update({ help: true })} />
    </header>
  );
}
