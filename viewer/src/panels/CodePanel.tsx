// A sampled function's source and instructions, with the samples of each line.
import type { RefObject } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Parameters } from "../api";
import { count, counted, percent } from "../format";
import { Name } from "../Name";
import { showCode } from "../navigate";
import { useQuery, useScope } from "../query";
import type { Code, SampleCounts } from "../reports";
import { placeOf, useChoice } from "../store";
import { useReport } from "../tables";
import { NewerSource } from "./code";
import { choosable, Empty, InsideChoice, Nothing, Omissions, Pending, Search, Share, Table, useInside } from "./parts";
import { LongBody, ROW_HEIGHT, Scroll } from "./scrolling";

const MOST_FUNCTIONS = 200;

/** A line of source, an instruction, or without a label the heading of some. */
interface Line extends SampleCounts {
  label: string;
  text: string;
  place: string;
  remark?: string;
}

function heading(text: string): Line {
  return { label: "", text, place: "", self: 0, total: 0 };
}

function sourceLines({ files }: Code): Line[] {
  return files.flatMap(({ file, lines, source }) => {
    const counts = new Map(lines.map((each) => [each.line, each]));
    const shown = source?.lines.map((text, i) => ({ line: source.first + i, text })) ?? [];
    const beyond = lines.filter(({ line, total }) => total > 0 && line > (shown.at(-1)?.line ?? 0));
    return [
      heading(source ? file : `${file} is not under the viewer's working folder or --source-root`),
      ...[...shown, ...beyond.map(({ line }) => ({ line, text: "" }))].map(({ line, text }) => ({
        ...(counts.get(line) ?? { self: 0, total: 0 }),
        label: String(line),
        text,
        place: `${file}:${line}`,
      })),
    ];
  });
}

function instructionLines({ instructions }: Code, name: string): Line[] {
  return instructions.flatMap((each, i) => [
    ...(each.host === (i ? instructions[i - 1].host : name)
      ? []
      : [heading(each.host === name ? name : `Inlined into ${each.host}`)]),
    {
      ...each,
      label: each.address.toString(16),
      place: each.line ? `${each.file}:${each.line}` : "",
      remark: [placeOf(each), each.inlined].filter(Boolean).join(" "),
    },
  ]);
}

/** Brings the hottest row of the chosen line into sight, unless one of its rows is. */
function useScrollToChosen(box: RefObject<HTMLDivElement | null>, lines: Line[], chosen: string): void {
  useLayoutEffect(() => {
    const places = lines.flatMap((line, i) => (chosen && line.place === chosen ? [i] : []));
    const top = (i: number) => (i + 1) * ROW_HEIGHT - (box.current?.scrollTop ?? 0);
    const height = box.current?.clientHeight ?? 0;
    if (
      !places.length ||
      places.some((i) => top(i) >= ROW_HEIGHT && top(i) < height - ROW_HEIGHT && lines[i].total > 0)
    )
      return;
    const [hottest] = places.sort((a, b) => lines[b].total - lines[a].total);
    if (top(hottest) < ROW_HEIGHT || top(hottest) > height - ROW_HEIGHT)
      box.current?.scrollBy(0, top(hottest) - height / 2);
  }, [chosen, lines.length]);
}

function Listing(given: {
  class: string;
  titles: string[];
  lines: Line[];
  chosen: string;
  choose: (place: string) => void;
}) {
  const { lines, chosen, choose } = given;
  const box = useRef<HTMLDivElement>(null);
  const most = lines.reduce((found, { total }) => Math.max(found, total), 0);
  useScrollToChosen(box, lines, chosen);
  const row = ({ label, text, place, remark, self, total }: Line, i: number) =>
    label ? (
      <tr key={i} {...(place && choosable(() => choose(place), place === chosen))}>
        {[self, total].map((samples) => (
          <Share part={samples} whole={most}>
            {samples > 0 && count(samples)}
          </Share>
        ))}
        <td class="number faint">{label}</td>
        <td class="text">
          {text} {remark && <span class="faint"> {remark}</span>}
        </td>
      </tr>
    ) : (
      <tr key={i}>
        <td class="name faint" colSpan={4} title={text}>
          {text}
        </td>
      </tr>
    );
  return (
    <div ref={box} class="column wide scroll">
      <Table
        class={`listing ${given.class}`}
        columns={["#Self", "#Total", ...given.titles]}
        body={<LongBody items={lines} row={row} />}
      />
    </div>
  );
}

function FunctionCode({ scope, name, module }: { scope: Parameters; name: string; module: string }) {
  const query = useQuery("code", { ...scope, function: name, module });
  const code = query.answer;
  const [source, instructions] = useMemo(
    () => (code ? [sourceLines(code), instructionLines(code, name)] : [[], []]),
    [code],
  );
  const hottest = source.reduce<Line | undefined>(
    (best, line) => (line.total > (best?.total ?? 0) ? line : best),
    undefined,
  );
  const [chosen, choose] = useChoice("code.line", hottest?.place ?? "");
  if (!code) return <Pending query={query} />;
  if (!code.total) return <Nothing what={`sample of ${name}`} />;
  return (
    <div class="column wide" aria-busy={query.stale}>
      <div class="tools">
        <h2>
          <Name>{name}</Name>
        </h2>
        <span class="detail">
          {counted(code.self, "sample")} of its own and {count(code.total)} in all, {percent(code.total, code.all)}
        </span>
      </div>
      <div class="columns">
        {source.length ? (
          <Listing class="lines" titles={["#Line", "Source"]} lines={source} {...{ chosen, choose }} />
        ) : (
          <Empty>{module} has no line numbers for it. Build it with -g, and record again.</Empty>
        )}
        {instructions.length > 0 && (
          <Listing
            class="instructions"
            titles={["#Address", "Instruction"]}
            lines={instructions}
            {...{ chosen, choose }}
          />
        )}
      </div>
      {code.files.map(({ file, source }) => source?.newer && <NewerSource key={file} file={file} />)}
      {code.unlisted && (
        <p class="caveat">
          {instructions.length ? "Instructions are missing" : "No disassembly"}: {code.unlisted}.
        </p>
      )}
      <Omissions
        of={code.omissions}
        notes={instructions.length ? ["A sample often lands on the instruction after the slow one."] : []}
      />
    </div>
  );
}

export function CodePanel() {
  const inside = useInside("code");
  const scope = { ...useScope(), ...inside.scope };
  const filter = useChoice("code.filter", "", "code.top");
  const query = useReport("samples", { ...scope, name: filter[0].trim(), limit: MOST_FUNCTIONS });
  const table = query.answer?.tables.rows;
  const [name] = useChoice("code", table?.rows.at(0)?.name ?? "");
  const [module] = useChoice("code.module", table?.rows.at(0)?.module ?? "");
  return (
    <div class="columns">
      <div class="column matches">
        <div class="tools">
          <Search label="Find a function" value={filter[0]} set={filter[1]} />
          <InsideChoice inside={inside} />
        </div>
        {table && (
          <Scroll id="code.top" busy={query.stale}>
            <Table class="functions" columns={["Function", "#Self"]}>
              {table.rows.map((row) => (
                <tr
                  title={`${row.name}\n${row.module}`}
                  {...choosable(() => showCode(row.name, row.module), row.name === name && row.module === module)}
                >
                  <td class="name">
                    <Name>{row.name}</Name>
                  </td>
                  <td class="number faint">{count(row.self_samples)}</td>
                </tr>
              ))}
            </Table>
            {table.notShown > 0 && <p class="detail">and {count(table.notShown)} more; type to narrow them</p>}
          </Scroll>
        )}
      </div>
      {name ? (
        <FunctionCode key={`${module} ${name}`} {...{ scope, name, module }} />
      ) : table ? (
        <Nothing what="sampled function" filter={filter} />
      ) : (
        <Pending query={query} />
      )}
    </div>
  );
}
