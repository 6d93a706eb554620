// Small things that several panels use.
import type { ComponentChildren } from "preact";
import { type Omission, SEVERITIES, SITE_FRAME, SITE_GPU } from "../api";
import { colorOfMessage, paintOf } from "../colors";
import { hasLeftHistory } from "../follow";
import { moment } from "../format";
import { Name } from "../Name";
import { culledFrom, trackName } from "../names";
import { selectedSite } from "../navigate";
import type { Query } from "../query";
import type { Fields } from "../reports";
import { siteOf, state, update, useChoice, useStore } from "../store";

export function Empty({ children }: { children: ComponentChildren }) {
  return (
    <p class="empty">
      <span>{children}</span>
    </p>
  );
}

/** For a query that has no answer yet. */
export function Pending({ query }: { query: Query<unknown> }) {
  return <Empty>{query.error ?? "Loading…"}</Empty>;
}

interface Narrowing {
  /** What there is none of, such as "finished zone". */
  what: string;
  filter?: readonly [string, (words: string) => void];
  ofFrames?: boolean;
  /** What to say if nothing narrows the question. */
  otherwise?: ComponentChildren;
}

/** Says which of the user's choices has left a panel empty, and offers to undo each. */
export function Nothing({ what, filter, ofFrames, otherwise }: Narrowing) {
  const { limit, thread } = useStore("limit", "thread");
  const causes: [string, string, () => void][] = [];
  if (filter?.[0].trim()) causes.push([`with “${filter[0].trim()}” in it`, "Clear the filter", () => filter[1]("")]);
  if (thread && !ofFrames) causes.push([`on ${trackName(thread)}`, "Show all threads", () => update({ thread: 0 })]);
  const range = hasLeftHistory(limit) ? "in that range, which has left the program's history" : "in the selected range";
  if (limit) causes.push([range, "Show all times", () => update({ limit: null })]);
  if (!causes.length) return <Empty>{otherwise ?? `There is no ${what} in this trace.`}</Empty>;
  return (
    <Empty>
      There is no {what} {causes.map(([words]) => words).join(" ")}.{" "}
      {causes.map(([, title, undo]) => (
        <button key={title} onClick={undo}>
          {title}
        </button>
      ))}
    </Empty>
  );
}

/** The last lines of the terminal that runs the viewer. */
export function Said() {
  const { news } = useStore("news");
  if (!news?.said.length) return null;
  return (
    <pre class="said" aria-label="The terminal says">
      {news.said.join("\n")}
    </pre>
  );
}

export function SiteName({ site, name = siteOf(site).name }: { site: number; name?: string }) {
  useStore("dark");
  const culled = culledFrom(site);
  return (
    <>
      <i class="swatch" style={{ background: paintOf(site).fill }} />
      {culled !== undefined && (
        <span class="severity culled" title={`Its calls from ${moment(culled, 1e3)} on are not recorded`}>
          culled
        </span>
      )}
      <Name>{name}</Name>
    </>
  );
}

/** Nothing for a plain message. */
export function Severity({ site }: { site: number }) {
  useStore("dark");
  const { color, style } = siteOf(site);
  if (!style) return color === null ? null : <i class="swatch" style={{ background: colorOfMessage(site) }} />;
  return (
    <span class="severity" style={{ "--tint": colorOfMessage(site) }}>
      {SEVERITIES.at(style)}
    </span>
  );
}

export function Choice<T>({ options, value, set }: { options: [T, string][]; value: T; set: (value: T) => void }) {
  return (
    <div class="choice">
      {options.map(([each, title]) => (
        <button key={title} aria-pressed={each === value} onClick={() => set(each)}>
          {title}
        </button>
      ))}
    </div>
  );
}

export function spellFields(fields: Fields): string {
  return fields.map(({ name, value }) => `${name}=${value}`).join(", ");
}

/** Whether the panel is to keep samples to the inside of the selected zone's name. */
export function useInside(panel: string) {
  useStore("selection");
  const [on, setOn] = useChoice(`${panel}.inside`, false);
  const { kind } = siteOf(selectedSite());
  const site = kind === SITE_FRAME || kind === SITE_GPU ? 0 : selectedSite();
  return { site, on, setOn, scope: { inside: on ? site : 0 } };
}

/** Percentiles are estimates, unless they are asked to be exact. */
export function ExactChoice({ exact, set }: { exact: boolean; set: (exact: boolean) => void }) {
  if (state.shared) return null;
  return (
    <label title="It reads every event of the range">
      <input type="checkbox" checked={exact} onChange={() => set(!exact)} />
      Exact percentiles
    </label>
  );
}

export function InsideChoice({ inside: { site, on, setOn } }: { inside: ReturnType<typeof useInside> }) {
  if (!site) return state.trace?.zones ? <span class="detail">Click a zone to look only inside it.</span> : null;
  return (
    <label>
      <input type="checkbox" checked={on} onChange={() => setOn(!on)} />
      <span class="cut">
        Only inside <Name>{siteOf(site).name}</Name>
      </span>
    </label>
  );
}

export function Search({ label, value, set }: { label: string; value: string; set: (value: string) => void }) {
  return (
    <input
      type="search"
      placeholder={label}
      aria-label={label}
      value={value}
      onInput={(event) => set(event.currentTarget.value)}
    />
  );
}

type Fact = [string, ComponentChildren];

export function Facts({ facts, class: kind }: { facts: (Fact | false)[]; class: "facts" | "figures" }) {
  return (
    <dl class={kind}>
      {facts
        .filter((fact) => fact !== false)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

/** What makes a row of a table work as a button. */
export function choosable(choose: () => void, chosen = false) {
  return {
    class: chosen ? "choosable chosen" : "choosable",
    tabIndex: 0,
    onClick: choose,
    onKeyDown: (event: KeyboardEvent) => {
      if (event.key === "Enter") choose();
    },
  };
}

export function Share({ part, whole, children }: { part: number; whole: number; children: ComponentChildren }) {
  return (
    <td class="number share" style={{ backgroundSize: `${whole ? (100 * part) / whole : 0}% 2px` }}>
      {children}
    </td>
  );
}

/** The foot of a panel: its notes, and what its figures leave out or bend. */
export function Omissions({ of, notes = [] }: { of: Omission[]; notes?: string[] }) {
  // A table tells of its own rows, and a live trace has no end yet.
  const told = of.filter(({ kind }) => kind !== "rows_not_shown" && !(kind === "cut_short" && state.trace?.live));
  if (!told.length && !notes.length) return null;
  return (
    <p class="omissions">
      {told.map(({ chosen, message }) => (
        <span class={chosen ? "detail" : "caveat"}>{message}. </span>
      ))}
      <span class="detail">{notes.join(" ")}</span>
    </p>
  );
}

/** A column whose title starts with # holds numbers. */
export function Table(given: {
  class: string;
  columns: string[];
  children?: ComponentChildren;
  body?: ComponentChildren;
}) {
  return (
    <table class={given.class}>
      <thead>
        <tr>
          {given.columns.map((title, i) => (
            <th key={i} class={title.startsWith("#") ? "number" : ""}>
              {title.replace("#", "")}
            </th>
          ))}
        </tr>
      </thead>
      {given.body ?? <tbody>{given.children}</tbody>}
    </table>
  );
}

export function ZoneCell({ site }: { site: number }) {
  return <td class={site ? "cell" : "faint"}>{site ? <SiteName site={site} /> : "(no zone)"}</td>;
}
