import { useEffect, useRef, useState } from "preact/hooks";
import { SITE_GPU } from "../api";
import { paintOf } from "../colors";
import { contains, count } from "../format";
import { useScope } from "../query";
import { placeOf, siteOf, state, update, useStore } from "../store";
import { useReport } from "../tables";
import { Distribution } from "./Distribution";
import { choosable, Empty, Omissions, Pending, Search, SiteName } from "./parts";

const MOST_MATCHES = 200;

/** A zone that was recoloured has a site of its own, but no row. */
function alike(...sites: [number, number]): boolean {
  const [a, b] = sites.map(siteOf);
  return a.kind === b.kind && a.name === b.name && a.file === b.file && a.line === b.line;
}

export function FindPanel() {
  const { found } = useStore("found", "dark");
  const scope = useScope();
  const [words, setWords] = useState("");
  const list = useRef<HTMLDivElement>(null);
  const query = useReport("zones", scope);
  const ofGpu = useReport("gpu", state.trace?.has.gpu ? scope : null);
  const rows = [...(query.answer?.tables.rows.rows ?? []), ...(ofGpu.answer?.tables.rows.rows ?? [])];
  const matching = (part: string) =>
    rows.filter((row) => contains(siteOf(row.site).name, part)).sort((a, b) => b.total_ns - a.total_ns);
  const matches = matching(words);
  const row =
    rows.find((each) => each.site === found) ?? rows.find((each) => found !== null && alike(each.site, found));
  const search = (part: string) => {
    setWords(part);
    update({ found: part.trim() ? (matching(part).at(0)?.site ?? null) : null });
  };
  useEffect(() => {
    if (words && found === null) search(words);
  }, [query.answer, ofGpu.answer]);
  useEffect(() => {
    list.current?.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  }, [row?.site]);
  return (
    <>
      <div class="columns">
        <div class="column matches">
          <div class="tools">
            <Search label="Find a zone" value={words} set={search} />
          </div>
          <div ref={list} class="scroll" aria-busy={query.stale}>
            <table>
              <tbody>
                {matches.slice(0, MOST_MATCHES).map(({ site, count: times }) => (
                  <tr
                    key={site}
                    title={placeOf(siteOf(site))}
                    {...choosable(() => update({ found: site }), site === found)}
                  >
                    <td class="name">
                      <SiteName site={site} /> {siteOf(site).kind === SITE_GPU && <span class="detail">GPU</span>}
                    </td>
                    <td class="number faint">{count(times)}</td>
                  </tr>
                ))}
              </tbody>
            </table>
            {matches.length > MOST_MATCHES && (
              <p class="detail">and {count(matches.length - MOST_MATCHES)} more; type to narrow them</p>
            )}
          </div>
        </div>
        {!query.answer ? (
          <Pending query={query} />
        ) : row ? (
          <Distribution key={row.site} row={row} ofFrames={false} colorOf={() => paintOf(row.site).fill} />
        ) : (
          <Empty>
            {found !== null
              ? `No ${siteOf(found).name} ends in this range. Select a wider one.`
              : matches.length
                ? "Type a name or choose one, to see how its times spread and where it was slowest."
                : "No finished zone matches. Try fewer letters, or a wider range."}
          </Empty>
        )}
      </div>
      <Omissions of={query.answer?.omissions ?? []} />
    </>
  );
}
