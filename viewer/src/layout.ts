// The theme and the sizes, which last from run to run. Each run has another port, and only cookies are shared among ports.
import { setDark } from "./colors";
import { state, subscribe, update } from "./store";

const NAME = "zonetick-layout";
const YEAR_SECONDS = 365 * 24 * 3600;
const inFile = location.protocol === "file:";

function load(): URLSearchParams {
  try {
    const cookie = document.cookie.split("; ").find((each) => each.startsWith(`${NAME}=`));
    return new URLSearchParams((inFile ? localStorage.getItem(NAME) : cookie?.slice(NAME.length + 1)) ?? "");
  } catch {
    return new URLSearchParams();
  }
}

function save(name: string, value: string | number): void {
  const fields = load();
  fields.set(name, String(value));
  try {
    if (inFile) localStorage.setItem(NAME, fields.toString());
    else document.cookie = `${NAME}=${fields.toString()}; path=/; max-age=${YEAR_SECONDS}; samesite=strict`;
  } catch {
    // The browser keeps nothing for this page, so the layout lasts until it is closed.
  }
}

export function switchTheme(): void {
  setDark(!state.dark);
  save("theme", state.dark ? "dark" : "light");
}

export function keepLayout(): void {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const applyTheme = () => setDark(load().has("theme") ? load().get("theme") === "dark" : prefersDark.matches);
  prefersDark.addEventListener("change", applyTheme);
  applyTheme();
  for (const key of ["namesWidth", "dockShare"] as const) {
    const kept = Number(load().get(key) ?? NaN);
    if (kept >= 0) update({ [key]: kept });
    subscribe((changes) => {
      if (key in changes) save(key, state[key]);
    });
  }
}
