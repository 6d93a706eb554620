// What a shared page says of what it holds and leaves out.
import { counted, duration, moment } from "../format";
import { trackName } from "../names";
import { jumpTo } from "../navigate";
import { choosable, Table } from "../panels/parts";
import { update, useStore } from "../store";
import type { Shared } from "./open";

function detailed({ layers }: Shared) {
  return layers.extents.filter(({ grain }) => grain === 0).sort((a, b) => a.from - b.from);
}

export function SharedBanner({ shared }: { shared: Shared }) {
  return (
    <div class="banner shared" role="note">
      A shared page{shared.part && ` of part of a trace (${shared.part})`}
      {shared.whole
        ? shared.part
          ? "."
          : ", with the whole timeline."
        : `. Its statistics are of the whole ${shared.part ? "part" : "trace"}, but its timeline leaves out the small zones, except in ${counted(detailed(shared).length, "range")}.`}{" "}
      {!shared.withSource && "It holds no source. "}
      <button class="link" onClick={() => update({ panel: "info" })}>
        What it leaves out
      </button>
    </div>
  );
}

/** For the corner of the timeline, while the view is closer than the page has detail for. */
export function OutlineNote({ shared, width }: { shared: Shared; width: number }) {
  const { view } = useStore("view");
  const { grain } = shared.layers.extentOver(view);
  if (grain <= (4 * (view.to - view.from)) / width) return null;
  return (
    <p class="note caveat">
      Outside the ranges with full detail, close zones are drawn as one band: here, those within {duration(grain)}
    </p>
  );
}

export function SharedContents({ shared }: { shared: Shared }) {
  const { extents } = shared.layers;
  const lacks = [
    shared.part && `all of the trace that is outside ${shared.part}`,
    !shared.whole &&
      `zones within ${duration(extents[0].grain)} of each other, or in places less, with their texts and values, outside the ranges below`,
    extents.some(({ grain, allNotes }) => grain === 0 && !allNotes) && "some texts and values",
    !extents[0].allMessages && "later messages",
    !shared.withSource && "source and disassembly",
    "the histograms and explanations of the less costly zones",
    "but for the view that was shared, figures of other ranges and threads, exact percentiles, SQL, arrows and single call stacks",
  ].filter(Boolean);
  return (
    <section aria-label="Left out">
      <h3>What this shared page leaves out</h3>
      <ul>
        {lacks.map((words) => (
          <li>{words}</li>
        ))}
      </ul>
      {!shared.whole && (
        <Table class="detailed" columns={["#Full detail from", "#For", "Of"]}>
          {detailed(shared).map((range) => (
            <tr {...choosable(() => jumpTo(range, 0))}>
              <td class="number">{moment(range.from, 1e3)}</td>
              <td class="number">{duration(range.to - range.from)}</td>
              <td class="name">{range.track ? trackName(range.track) : "all tracks"}</td>
            </tr>
          ))}
        </Table>
      )}
    </section>
  );
}
