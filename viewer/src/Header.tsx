import { isThread, omitted, type Trace } from "./api";
import { deathsOf } from "./ending";
import { counted, duration } from "./format";
import { Icon, IconButton } from "./Icon";
import { switchTheme } from "./layout";
import { showAll, togglePause } from "./navigate";
import { useQuery } from "./query";
import { state, update, useStore } from "./store";

const RATES = [24, 30, 60, 90, 120, 144, 240];

const ICON = document.querySelector<HTMLLinkElement>("link[rel=icon]")?.href;

function warnings(trace: Trace, crashes: { signal: string }[]): string[] {
  const lost = omitted(trace, "lost_events");
  return [
    !trace.ended && !trace.live && (state.shared?.live ? "shared while recording" : "cut short"),
    ...deathsOf([...crashes, ...trace.processes]),
    omitted(trace, "damaged_blocks") && "damaged",
    omitted(trace, "unrecorded_processes") && "incomplete",
    lost && `${counted(lost.count, "event")} lost`,
    trace.problems > 0 && counted(trace.problems, "problem"),
  ].filter((warning) => typeof warning === "string");
}

export function Header() {
  const { trace, paused, fps, link, shared, wasLive } = useStore("trace", "paused", "fps", "link", "shared", "wasLive");
  const crashes = useQuery("crashes", trace?.has.crash ? {} : null).answer ?? [];
  const threads = trace?.tracks.filter(isThread).length ?? 0;
  return (
    <header>
      <img src={ICON} alt="" width={16} height={16} />
      <span class="brand">zonetick</span>
      {trace && (
        <>
          {trace.has.comparison && !shared && (
            <nav class="choice" aria-label="Side">
              <a href={trace.base ? "./" : "base/"} aria-current={trace.base}>
                Base
              </a>
              <a href={trace.base ? "../" : "./"} aria-current={!trace.base}>
                New
              </a>
            </nav>
          )}
          <h1 title={trace.name}>{trace.name}</h1>
          <span class="summary">
            {[
              duration(trace.to - trace.from),
              counted(trace.zones, "zone"),
              counted(threads, "thread"),
              ...(trace.frames ? [counted(trace.frames, "frame")] : []),
            ].join(" · ")}
          </span>
          {warnings(trace, crashes).map((warning) => (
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
      {wasLive && trace?.live === false && <span class="badge">Ended</span>}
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
      {trace && !shared && (
        <button disabled={link !== "open"} onClick={() => update({ dialog: "share", paused: trace.live })}>
          Share
        </button>
      )}
      {trace && <IconButton icon="fit" label="Show the whole trace" onClick={showAll} />}
      <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
      <IconButton icon="help" label="Shortcuts" onClick={() => update({ dialog: "help" })} />
    </header>
  );
}
