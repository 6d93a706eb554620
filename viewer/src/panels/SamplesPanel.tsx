import { useState } from "preact/hooks";
import { state } from "../store";
import { SplitBar } from "./code";
import { Choice, InsideChoice, useInside } from "./parts";
import { ReportPanel } from "./ReportPanel";

export function SamplesPanel() {
  const views: [string, string][] = [];
  if (state.trace?.has.samples) views.push(["", "Functions"], ["line", "Lines"], ["stack", "Stacks"]);
  if (state.trace?.has.scheduling) views.push(["threads", "Scheduling"]);
  const [by, setBy] = useState(views[0][0]);
  const inside = useInside();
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
      parameters={inside.scope}
      hooks={({ tables }) => ({ rows: { extra: (_, place) => <SplitBar split={tables.rows.rows[place]} /> } })}
    >
      {tools}
    </ReportPanel>
  ) : (
    <ReportPanel key={by} of="samples" parameters={{ ...inside.scope, by }} beside={() => []}>
      {tools}
    </ReportPanel>
  );
}
