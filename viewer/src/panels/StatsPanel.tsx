import { useState } from "preact/hooks";
import { update, useStore } from "../store";
import type { Row } from "../tables";
import { Choice } from "./parts";
import { ReportPanel } from "./ReportPanel";

type Subject = "zones" | "gpu" | "spans";

export function StatsPanel() {
  const { trace } = useStore("trace");
  const [of, setOf] = useState<Subject>("zones");
  const subjects: [Subject, string][] = [["zones", "Zones"]];
  if (trace?.has.gpu) subjects.push(["gpu", "GPU"]);
  if (trace?.has.spans) subjects.push(["spans", "Spans"]);
  const choose = of === "spans" ? undefined : (row: Row) => update({ found: row.site, panel: "find" });
  return (
    <ReportPanel key={of} of={of} sort={of === "spans" ? "total_ns" : "self_ns"} hooks={() => ({ rows: { choose } })}>
      {subjects.length > 1 && <Choice options={subjects} value={of} set={setOf} />}
    </ReportPanel>
  );
}
