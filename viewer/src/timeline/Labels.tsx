// The names beside the rows.
import { Icon } from "../Icon";
import { state, update } from "../store";
import { wheelPixels } from "./gestures";
import type { PlacedRow } from "./rows";

function toggled(keys: string[], key: string): string[] {
  return keys.includes(key) ? keys.filter((each) => each !== key) : [...keys, key];
}

function Label({ row }: { row: PlacedRow }) {
  const name = (
    <>
      <span class="name">{row.title}</span>
      <span class="detail">{row.detail}</span>
    </>
  );
  return (
    <div
      class={`label${row.heading ? " heading" : ""}${row.pinned ? " pinned" : ""}${row.height >= 40 && !row.lanes ? " tall" : ""}`}
      style={{ top: `${row.top}px`, height: `${row.height}px` }}
      title={`${row.title} ${row.detail}`}
    >
      {row.lanes?.map((lane) => (
        <span key={lane.top} class="lane detail" style={{ top: `${lane.top}px` }}>
          {lane.name}
        </span>
      ))}
      {row.folded !== undefined ? (
        <button
          class="plain title"
          aria-expanded={!row.folded}
          onClick={() => update({ folded: toggled(state.folded, row.key) })}
        >
          <Icon name="chevron" />
          {name}
        </button>
      ) : (
        <span class="title">{name}</span>
      )}
      {!row.heading && (
        <button
          class="plain pin"
          aria-label={`Pin ${row.title}`}
          aria-pressed={row.pinned}
          onClick={() => update({ pinned: toggled(state.pinned, row.key) })}
        >
          <Icon name="pin" />
        </button>
      )}
    </div>
  );
}

export function Labels({ rows }: { rows: PlacedRow[] }) {
  return (
    <div class="labels" onWheel={(event) => update({ scroll: state.scroll + wheelPixels(event, event.deltaY) })}>
      {rows.map((row) => (
        <Label key={row.key} row={row} />
      ))}
    </div>
  );
}
