import { render } from "preact";
import { keepAddress } from "./address";
import { App } from "./App";
import { follow, take } from "./follow";
import { listenToKeys } from "./keys";
import { keepLayout } from "./layout";
import { openShared } from "./shared/open";
import { update } from "./store";
import "./style.css";
import "./timeline/timeline.css";
import "./panels/panels.css";
import "./panels/reports.css";

async function showShared(data: string): Promise<void> {
  try {
    const { shared, trace } = await openShared(data);
    if (!location.hash) history.replaceState(null, "", `#${shared.address}`);
    update({ shared });
    take(trace, keepAddress());
  } catch (cause) {
    update({ link: "refused", error: `This page is damaged, or was cut short on its way (${String(cause)})` });
  }
}

const data = document.getElementById("shared");
data?.remove();
keepLayout();
listenToKeys();
void (data ? showShared(data.textContent) : follow(keepAddress()));
render(<App />, document.body);
