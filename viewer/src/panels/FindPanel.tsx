import { useEffect, useRef } from "preact/hooks";
import { SITE_GPU } from "../api";
import { paintOf } from "../colors";
import { count } from "../format";
import { find } from "../navigate";
import { useScope } from "../query";
import { areAlike, placeOf, siteOf, state, useChoice } from "../store";
import { useReport } from "../tables";
import { Distribution } from "./Distribution";
import { choosable, Empty, Nothing, Omissions, Pending, Search, SiteName } from "./parts";
import { Scroll } from "./scrolling";

const MOST_MATCHES = 200;

function Found({ site, ofSpans }: { site: number; ofSpans: boolean }) {
  const [exact] = useChoice("find.exact", false);
  const of = ofSpans ? "spans" : siteOf(site).kind === SITE_GPU ? "gpu" : "zones";
  const query = useReport(of, { ...useScope(), site, exact: exact ? 1 : "" });
  const rows = query.answer?.tables.rows.rows ?? [];
  const row = rows.find((each) => each.site === site) ?? rows.find((each) => ofSpans || areAlike(each.site, site));
  if (!query.answer) return <Pending query={query} />;
  if (!row) return <Nothing what={`finished ${siteOf(site).name}`} />;
  return <Distribution id="find" of={of} row={row} query={query} colorOf={() => paintOf(row.site).fill} />;
}

export function FindPanel() {
  const [found] = useChoice("find", 0);
  const [ofSpans] = useChoice("find.spans", false);
  const filter = useChoice("find.words", "", "find", "find.top");
  const [words, setWords] = filter;
  const asked = { ...useScope(), name: words.trim(), sort: "total_ns", limit: MOST_MATCHES };
  const queries = [
    useReport("zones", asked),
    useReport("gpu", state.trace?.has.gpu ? asked : null),
    useReport("spans", state.trace?.has.spans ? asked : null),
  ];
  const tables = queries.map(({ answer }) => answer?.tables.rows);
  const all = tables.flatMap((table, i) => (table?.rows ?? []).map((row) => ({ row, kind: ["", "GPU", "spans"][i] })));
  const matches = all.sort((a, b) => b.row.total_ns - a.row.total_ns).slice(0, MOST_MATCHES);
  const more = tables.reduce((sum, table) => sum + (table?.notShown ?? 0), all.length - matches.length);
  const stale = queries.some((query) => query.stale);
  const list = useRef<HTMLTableElement>(null);
  useEffect(() => {
    if (words.trim() && !found && !stale && matches.length) find(matches[0].row.site, matches[0].kind === "spans");
  });
  useEffect(() => {
    list.current?.querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
  }, [found, !tables[0]]);
  const omissions = queries[ofSpans ? 2 : 0].answer?.omissions ?? [];
  return (
    <>
      <div class="columns">
        <div class="column matches">
          <div class="tools">
            <Search label="Find a zone" value={words} set={setWords} />
          </div>
          {tables[0] && (
            <Scroll id="find.top" busy={stale}>
              <table ref={list}>
                <tbody>
                  {matches.map(({ row: { site, count: times }, kind }) => (
                    <tr
                      key={`${kind} ${site}`}
                      title={`${siteOf(site).name}\n${placeOf(siteOf(site))}`}
                      {...choosable(
                        () => find(site, kind === "spans"),
                        site === found && ofSpans === (kind === "spans"),
                      )}
                    >
                      <td class="name">
                        <SiteName site={site} />
                      </td>
                      <td class="number faint">
                        {kind && <span class="detail">{kind}</span>} {count(times)}
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
              {more > 0 && <p class="detail">and {count(more)} more; type to narrow them</p>}
            </Scroll>
          )}
        </div>
        {found ? (
          <Found key={`${found} ${String(ofSpans)}`} site={found} ofSpans={ofSpans} />
        ) : !tables[0] ? (
          <Pending query={queries[0]} />
        ) : matches.length ? (
          <Empty>Type a name or choose one, to see how its times spread and where it was slowest.</Empty>
        ) : (
          <Nothing what="finished zone" filter={filter} />
        )}
      </div>
      <Omissions of={omissions.filter(({ kind }) => kind !== "other_names" && kind !== "estimated_percentiles")} />
    </>
  );
}
