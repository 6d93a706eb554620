// The names beside the rows.
import { clamp } from "../format";
import { Icon } from "../Icon";
import { scrollRows } from "../keys";
import { Name } from "../Name";
import { state, update } from "../store";
import { wheelPixels } from "./gestures";
import { type PlacedRow, toggled } from "./rows";

const NAME_HEIGHT = 26;

/** `edge` is where its part of the timeline begins. The name stays in sight for as long as the row has room for it. */
function Label({ row, edge }: { row: PlacedRow; edge: number }) {
  const sunk = clamp(edge - row.top, 0, row.height - NAME_HEIGHT);
  const name = (
    <>
      <span class="name">
        <Name>{row.title}</Name>
      </span>
      <span class="detail">{row.detail}</span>
    </>
  );
  return (
    <div
      class={`label${row.heading ? " heading" : ""}${row.pinned ? " pinned" : ""}${row.height >= 40 && !row.lanes ? " tall" : ""}`}
      style={{ top: `${row.top}px`, height: `${row.height}px`, "--sunk": `${sunk}px` }}
      title={`${row.title} ${row.detail}`}
    >
      {row.lanes
        ?.filter((lane) => !sunk || lane.top >= sunk + NAME_HEIGHT / 2)
        .map((lane) => (
          <span key={lane.top} class="lane detail" title={lane.name} style={{ top: `${lane.top}px` }}>
            <Name>{lane.name}</Name>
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

export function Labels({ rows, pinnedRoom }: { rows: PlacedRow[]; pinnedRoom: number }) {
  const labels = (pinned: boolean) =>
    rows
      .map((row) => row.pinned === pinned && <Label key={row.key} row={row} edge={pinned ? 0 : pinnedRoom} />)
      .filter(Boolean);
  return (
    <div class="labels" onWheel={(event) => scrollRows(wheelPixels(event, event.deltaY))}>
      {labels(false)}
      <div class="pinned-labels" style={{ height: `${pinnedRoom}px` }}>
        {labels(true)}
      </div>
    </div>
  );
}
