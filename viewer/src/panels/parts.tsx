// Small things that several panels use.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { type Omission, SEVERITIES, SITE_FRAME, SITE_GPU } from "../api";
import { colorOfMessage, paintOf } from "../colors";
import type { Query } from "../query";
import type { Fields } from "../reports";
import { siteOf, state, useStore } from "../store";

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

export function SiteName({ site, name = siteOf(site).name }: { site: number; name?: string }) {
  useStore("dark");
  return (
    <>
      <i class="swatch" style={{ background: paintOf(site).fill }} />
      {name}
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

/** Whether to keep samples to the inside of the zone that was last chosen. */
export function useInside() {
  const { explained } = useStore("explained");
  const [on, setOn] = useState(false);
  const site = siteOf(explained).kind === SITE_FRAME || siteOf(explained).kind === SITE_GPU ? 0 : explained;
  return { site, on, setOn, scope: { inside: on ? site : 0 } };
}

export function InsideChoice({ inside: { site, on, setOn } }: { inside: ReturnType<typeof useInside> }) {
  if (!site) return state.trace?.zones ? <span class="detail">Click a zone to look only inside it.</span> : null;
  return (
    <label>
      <input type="checkbox" checked={on} onChange={() => setOn(!on)} />
      Only inside {siteOf(site).name}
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
export function Table(given: { class: string; columns: string[]; children: ComponentChildren }) {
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
      <tbody>{given.children}</tbody>
    </table>
  );
}

export function ZoneCell({ site }: { site: number }) {
  return <td class={site ? "" : "faint"}>{site ? <SiteName site={site} /> : "(no zone)"}</td>;
}
