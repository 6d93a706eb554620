// The panels under the timeline.
import { isThread, TRACK_FIBER, TRACK_GPU } from "../api";
import { clamp, duration, moment } from "../format";
import { Grip } from "../Grip";
import { IconButton } from "../Icon";
import { shorten, trackName } from "../names";
import { clearSelection, scopeOf } from "../navigate";
import { state, update, useStore } from "../store";
import type { ReportName } from "../tables";
import { panelNow, panelsNow } from "./panels";

const TABS_HEIGHT = 34;

function RangeChoice() {
  const { selection, limit } = useStore("selection", "limit");
  const selected = scopeOf(selection);
  const range = limit ?? selected;
  if (!range) return <span class="detail hint">Shift + drag to select a range</span>;
  const length = duration(range.to - range.from);
  return (
    <>
      <label>
        <input type="checkbox" checked={limit !== null} onChange={() => update({ limit: limit ? null : selected })} />
        {range.from === selected?.from && range.to === selected.to
          ? `Limit to the selected ${length}`
          : `Limit to the ${length} from ${moment(range.from, 1e3)}`}
      </label>
      <IconButton icon="close" label="Clear the selection" onClick={clearSelection} />
    </>
  );
}

function ThreadChoice() {
  const { thread, trace } = useStore("thread", "trace");
  const threads =
    trace?.tracks.filter((track) => isThread(track) || track.kind === TRACK_FIBER || track.kind === TRACK_GPU) ?? [];
  if (!thread && (threads.length < 2 || state.shared)) return null;
  return (
    <select
      aria-label="Thread"
      value={thread}
      onChange={(event) => update({ thread: Number(event.currentTarget.value) })}
    >
      <option value={0}>All threads</option>
      {threads.map(({ id }) => (
        <option key={id} value={id} title={trackName(id)}>
          {shorten(trackName(id), 48)}
        </option>
      ))}
    </select>
  );
}

export function Dock() {
  const { dockShare } = useStore("panel", "trace", "notes", "news", "dockShare");
  const { id, Panel, limits } = panelNow();
  const panels = panelsNow();
  return (
    <aside class="dock" style={{ height: `max(${100 * Math.min(dockShare, 0.8)}vh, ${TABS_HEIGHT}px)` }}>
      <Grip down label="Resize the panels" move={(y) => update({ dockShare: clamp(1 - y / innerHeight, 0, 0.8) })} />
      <nav>
        <div role="tablist">
          {panels.map((each) => (
            <button
              key={each.id}
              role="tab"
              aria-selected={each.id === id}
              onClick={() => update({ panel: each.id, ...(dockShare < 0.1 && { dockShare: 0.36 }) })}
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
