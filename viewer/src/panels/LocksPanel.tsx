import { useState } from "preact/hooks";
import { ReportPanel } from "./ReportPanel";

export function LocksPanel() {
  const [chosen, setChosen] = useState<number | null>(null);
  return (
    <ReportPanel
      of="locks"
      hooks={() => ({
        rows: {
          choose: (row) => setChosen(row.site === chosen ? null : row.site),
          isChosen: (row) => row.site === chosen,
        },
      })}
      beside={({ tables: { blocking, deadlocks } }) => [
        ...(deadlocks.rows.length ? [deadlocks] : []),
        { ...blocking, rows: blocking.rows.filter((row) => chosen === null || row.site === chosen) },
      ]}
    />
  );
}
