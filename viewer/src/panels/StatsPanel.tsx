import { find } from "../navigate";
import { useChoice, useStore } from "../store";
import type { Row } from "../tables";
import { Choice } from "./parts";
import { ReportPanel } from "./ReportPanel";

type Subject = "zones" | "gpu" | "spans";

export function StatsPanel() {
  const { trace } = useStore("trace");
  const subjects: [Subject, string][] = [["zones", "Zones"]];
  if (trace?.has.gpu) subjects.push(["gpu", "GPU"]);
  if (trace?.has.spans) subjects.push(["spans", "Spans"]);
  const [chosen, setOf] = useChoice("stats.of", trace?.has.spans && !trace.zones ? "spans" : "zones");
  const of = subjects.find(([each]) => each === chosen)?.[0] ?? "zones";
  const choose = (row: Row) => find(row.site, of === "spans");
  return (
    <ReportPanel
      key={of}
      of={of}
      id={of === "zones" ? "stats" : `stats.${of}`}
      sort={of === "spans" ? "total_ns" : "self_ns"}
      hooks={() => ({ rows: { choose } })}
    >
      {subjects.length > 1 && <Choice<string> options={subjects} value={of} set={setOf} />}
    </ReportPanel>
  );
}
