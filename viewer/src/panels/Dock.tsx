// The panels under the timeline.
import { useState } from "preact/hooks";
import { isThread, TRACK_FIBER, TRACK_GPU } from "../api";
import { clamp, duration } from "../format";
import { IconButton } from "../Icon";
import { trackName, update, useStore } from "../store";
import type { ReportName } from "../tables";
import { firstPanel, panelsNow } from "./panels";

const TABS_HEIGHT = 34;

function RangeChoice() {
  const { range, limited } = useStore("range", "limited");
  if (!range) return <span class="detail hint">Shift + drag to select a range</span>;
  return (
    <>
      <label>
        <input type="checkbox" checked={limited} onChange={() => update({ limited: !limited })} />
        <span class="hint">Limit to the</span> selected {duration(range.to - range.from)}
      </label>
      <IconButton icon="close" label="Clear the range" onClick={() => update({ range: null })} />
    </>
  );
}

function ThreadChoice() {
  const { thread, trace } = useStore("thread", "trace");
  const threads =
    trace?.tracks.filter((track) => isThread(track) || track.kind === TRACK_FIBER || track.kind === TRACK_GPU) ?? [];
  if (threads.length < 2) return null;
  return (
    <select
      aria-label="Thread"
      value={thread}
      onChange={(event) => update({ thread: Number(event.currentTarget.value) })}
    >
      <option value={0}>All threads</option>
      {threads.map(({ id }) => (
        <option key={id} value={id}>
          {trackName(id)}
        </option>
      ))}
    </select>
  );
}

export function Dock() {
  const { panel } = useStore("panel", "trace");
  const panels = panelsNow();
  const [share, setShare] = useState(0.36);
  const { id, Panel, limits } = panels.find((each) => each.id === panel) ?? firstPanel();
  return (
    <aside class="dock" style={{ height: `max(${100 * share}vh, ${TABS_HEIGHT}px)` }}>
      <div
        class="grip"
        role="separator"
        aria-label="Resize the panels"
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={(event) => {
          if (event.currentTarget.hasPointerCapture(event.pointerId))
            setShare(clamp(1 - event.clientY / innerHeight, 0, 0.8));
        }}
      />
      <nav>
        <div role="tablist">
          {panels.map((each) => (
            <button
              key={each.id}
              role="tab"
              aria-selected={each.id === id}
              onClick={() => {
                update({ panel: each.id });
                setShare(share < 0.1 ? 0.36 : share);
              }}
            >
              {each.title}
            </button>
          ))}
        </div>
        <span class="spring" />
        {limits.includes("range") && <RangeChoice />}
        {limits.includes("thread") && <ThreadChoice />}
      </nav>
      <div class={`panel ${id}`} role="tabpanel">
        <Panel key={id} of={id as ReportName} />
      </div>
    </aside>
  );
}
