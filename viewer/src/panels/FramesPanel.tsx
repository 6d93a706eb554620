import { frameGrade, theme } from "../colors";
import { count } from "../format";
import { useScope } from "../query";
import { siteOf, useChoice, useStore } from "../store";
import { useReport } from "../tables";
import { Distribution } from "./Distribution";
import { choosable, Empty, Nothing, Omissions, Pending } from "./parts";

export function FramesPanel() {
  const { trace, shared } = useStore("trace", "shared", "fps", "dark");
  const [chosen, setChosen] = useChoice("frames", "frame", "frames.band");
  const [exact] = useChoice("frames.exact", false);
  const query = useReport("frames", { ...useScope(true), exact: exact ? 1 : "" });
  if (!query.answer) return <Pending query={query} />;
  const { rows } = query.answer.tables.rows;
  const row = rows.find((each) => siteOf(each.site).name === chosen) ?? rows.at(0);
  if (!row && trace?.frames) return <Nothing what="frame that ends" ofFrames />;
  if (!row && shared?.part)
    return <Empty>This page has only part of a trace ({shared.part}), with no frames in it.</Empty>;
  if (!row)
    return (
      <Empty>
        This trace has no frames. End each pass of your main loop with <code>ZTK_FRAME()</code>.
      </Empty>
    );
  return (
    <>
      <div class="columns">
        {rows.length > 1 && (
          <div class="column matches scroll">
            <table>
              <tbody>
                {rows.map((each) => (
                  <tr key={each.site} {...choosable(() => setChosen(siteOf(each.site).name), each === row)}>
                    <td class="name">{siteOf(each.site).name}</td>
                    <td class="number faint">{count(each.count)}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        )}
        <Distribution
          key={row.site}
          id="frames"
          of="frames"
          row={row}
          query={query}
          colorOf={(ns) => theme[frameGrade(ns)]}
        />
      </div>
      <Omissions of={query.answer.omissions.filter(({ kind }) => kind !== "estimated_percentiles")} />
    </>
  );
}
