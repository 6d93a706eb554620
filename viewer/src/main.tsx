import { render } from "preact";
import { keepAddress } from "./address";
import { App } from "./App";
import { setDark } from "./colors";
import { follow } from "./follow";
import { listenToKeys } from "./keys";
import "./style.css";
import "./timeline/timeline.css";
import "./panels/panels.css";
import "./panels/reports.css";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setDark(prefersDark.matches));
setDark(prefersDark.matches);
listenToKeys();
void follow(keepAddress());
render(<App />, document.body);
