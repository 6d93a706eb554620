import { useChoice } from "../store";
import { ReportPanel } from "./ReportPanel";

const GROUPINGS = { "": "By call", stack: "By stack", thread: "By thread", zone: "By zone", text: "By what it was on" };

export function WaitsPanel() {
  const [by, setBy] = useChoice("waits.by", "", "waits.sort", "waits.top");
  return (
    <ReportPanel of="waits" parameters={{ by }}>
      <select aria-label="Group by" value={by} onChange={(event) => setBy(event.currentTarget.value)}>
        {Object.entries(GROUPINGS).map(([value, words]) => (
          <option value={value}>{words}</option>
        ))}
      </select>
    </ReportPanel>
  );
}
