// A shared page holds its answers, and stands in for the server. src/serve/share.c is the other side.
import { type Answers, type Parameters, Refusal, server, spellQuestion, type Trace } from "../api";
import { areAlike } from "../store";
import type { SentReport } from "../tables";
import { messagesOf, viewOf, zoneOf } from "./answers";
import { type Layer, Layers } from "./layers";

export interface Shared {
  address: string;
  /** It has every zone. */
  whole: boolean;
  withSource: boolean;
  /** The options that cut it from a larger trace, if any did. */
  part: string | null;
  /** The recording was still going on. */
  live: boolean;
  layers: Layers;
  /** Those that it has any answer of. */
  routes: Set<string>;
}

/** These make no difference to an answer that a shared page holds. */
const IGNORED = ["edition", "in", "parts", "sites", "live", "problems", "run"];
/** And these the page sees to itself, in a report. */
const OF_VIEW = ["name", "site", "sort", "reverse", "limit"];

const LACKING: Partial<Record<string, string>> = {
  source: "This shared page holds no source for it. Whoever has the trace can share it again with source.",
  code: "This shared page holds no source for it. Whoever has the trace can share it again with source.",
  zone: "This shared page has only an outline here. Its Trace panel lists where it has full detail.",
};
const LACKS =
  "This shared page does not hold that. It has the figures of the whole trace, and of the view that was shared.";

async function readLines(base64: string): Promise<string[]> {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  const parts = [];
  for (let part = await reader.read(); !part.done; part = await reader.read()) parts.push(part.value);
  return parts.join("").split("\n");
}

export async function openShared(base64: string): Promise<{ shared: Shared; trace: Trace }> {
  const lines = await readLines(base64);
  const own = (question: string): unknown => JSON.parse(lines[lines.indexOf(question) + 1]);
  const trace = own("trace?sites=0") as Trace;
  const layers = new Layers(own("layers") as Layer[]);

  const keyOf = (route: string, parameters: Parameters, without: string[] = []) => {
    const { from, to } = parameters;
    const isAllTime = Number(from) <= trace.from && Number(to) > trace.to;
    const skipped = [...IGNORED, ...without, ...(isAllTime ? ["from", "to"] : [])];
    const counts = ([name, value]: [string, string | number]) =>
      !skipped.includes(name) && value !== "" && !(name === "inside" && !Number(value));
    return spellQuestion(route, Object.fromEntries(Object.entries(parameters).filter(counts).sort()));
  };
  const answers = new Map<string, string>();
  const reports = new Map<string, SentReport>();
  const routes = new Set<string>();
  const sitesAsked = new Set<number>();
  for (let i = 0; i + 1 < lines.length; i += 2) {
    const [route, query] = lines[i].split("?");
    const parameters: Partial<Record<string, string>> & Parameters = Object.fromEntries(new URLSearchParams(query));
    const ofAllRows = route === "stats" && !parameters.name && !parameters.site && keyOf(route, parameters, OF_VIEW);
    if (ofAllRows && !reports.has(ofAllRows)) reports.set(ofAllRows, JSON.parse(lines[i + 1]) as SentReport);
    if (route !== "layers") answers.set(keyOf(route, parameters), lines[i + 1]);
    if (parameters.site) sitesAsked.add(Number(parameters.site));
    routes.add(route);
  }
  const allMessages = JSON.parse(answers.get("messages?last=0&limit=0") ?? "") as Answers["messages"];

  const held = (route: string, parameters: Parameters): unknown => {
    const alike = "site" in parameters ? [...sitesAsked].filter((site) => areAlike(site, Number(parameters.site))) : [];
    for (const each of [parameters, ...alike.map((site) => ({ ...parameters, site }))]) {
      const answer = answers.get(keyOf(route, each));
      if (answer !== undefined) return JSON.parse(answer);
    }
    // A report with estimates says that it has them.
    const report =
      reports.get(keyOf(route, parameters, OF_VIEW)) ?? reports.get(keyOf(route, parameters, [...OF_VIEW, "exact"]));
    const [track, depth, begin] = [parameters.track, parameters.depth, parameters.begin].map(Number);
    if (route === "zone") return zoneOf(layers, { track, depth, begin });
    return route === "messages" ? messagesOf(layers, allMessages, parameters) : report && viewOf(report, parameters);
  };
  server.tile = (route, parameters) => Promise.resolve(layers.tile(route, parameters));
  server.answer = (route, parameters) => {
    const answer = held(route, parameters);
    return answer === undefined ? Promise.reject(new Refusal(404, LACKING[route] ?? LACKS)) : Promise.resolve(answer);
  };
  return { shared: { ...(own("shared") as Omit<Shared, "layers" | "routes">), layers, routes }, trace };
}
