import { showCode } from "../navigate";
import { state, useChoice } from "../store";
import { SplitBar } from "./code";
import { Choice, InsideChoice, useInside } from "./parts";
import { ReportPanel } from "./ReportPanel";

export function SamplesPanel() {
  const views: [string, string][] = [];
  if (state.trace?.has.samples) views.push(["", "Functions"], ["line", "Lines"], ["stack", "Stacks"]);
  if (state.trace?.has.scheduling) views.push(["threads", "Scheduling"]);
  const [by, setBy] = useChoice("samples.by", views[0][0]);
  const inside = useInside("samples");
  const tools = (
    <>
      <Choice options={views} value={by} set={setBy} />
      <InsideChoice inside={inside} />
    </>
  );
  return by === "threads" ? (
    <ReportPanel
      key={by}
      of="scheduling"
      id="samples.threads"
      parameters={inside.scope}
      hooks={({ tables }) => ({ rows: { extra: (_, place) => <SplitBar split={tables.rows.rows[place]} /> } })}
    >
      {tools}
    </ReportPanel>
  ) : (
    <ReportPanel
      key={by}
      of="samples"
      id={by ? `samples.${by}` : "samples"}
      hooks={({ tables }) =>
        by === "stack"
          ? {}
          : { rows: { choose: (_, place) => showCode(tables.rows.rows[place].name, tables.rows.rows[place].module) } }
      }
      parameters={{ ...inside.scope, by }}
      beside={() => []}
    >
      {tools}
    </ReportPanel>
  );
}
