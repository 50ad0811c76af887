// One socket for the whole page: it names the answers on show, and is sent each when it changes.
import { useLayoutEffect, useRef } from "preact/hooks";
import { param, withQuery, type Query } from "./route";
import { Signal } from "./signal";

export const API = "/api/v1";
const SILENT_MS = 10_000; // three heartbeats, and no longer than a signal's lease
const QUIET_MS = 5000; // one heartbeat missed
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

export interface Answer<T> {
  data?: T;
  problem?: string;
}

interface Watched {
  answer: Signal<Answer<unknown>>;
  users: number;
}

/** Null until the first attempt has ended. */
export const connected = new Signal<boolean | null>(null);
/** Whether all on show has come over a connection that is answering. Advice needs that. */
export const upToDate = new Signal(false);
const watched = new Map<string, Watched>();
let socket: WebSocket | undefined;

const answerOf = (status: number, body: unknown): Answer<unknown> =>
  status === 200 ? { data: body } : { problem: (body as { detail: string }).detail };

export async function ask<T>(path: string, options?: RequestInit): Promise<Answer<T>> {
  try {
    const reply = await fetch(`${API}/${path}`, options);
    return answerOf(reply.status, await reply.json()) as Answer<T>;
  } catch {
    return { problem: "the dashboard cannot be reached" };
  }
}

function announce(): void {
  if (socket?.readyState === WebSocket.OPEN)
    socket.send(JSON.stringify({ watch: [...watched.keys()] }));
}

export function connect(pause = FIRST_PAUSE_MS): void {
  const own = new WebSocket(`${location.origin.replace(/^http/, "ws")}${API}/live`);
  const lost = () => {
    clearTimeout(watchdog);
    clearTimeout(doubt);
    own.onclose = own.onmessage = own.onopen = null;
    own.close();
    connected.set(false);
    upToDate.set(false);
    setTimeout(() => connect(Math.min(2 * pause, LONGEST_PAUSE_MS)), pause * (0.5 + Math.random()));
  };
  let watchdog = setTimeout(lost, SILENT_MS);
  let doubt: number | undefined;
  const unconfirmed = new Set(watched.keys());
  socket = own;
  own.onopen = announce;
  own.onclose = lost;
  own.onmessage = (message: MessageEvent<string>) => {
    clearTimeout(watchdog);
    watchdog = setTimeout(lost, SILENT_MS);
    pause = FIRST_PAUSE_MS;
    if (!connected.value) connected.set(true);
    const news = JSON.parse(message.data) as { path?: string; status: number; body: unknown };
    watched.get(news.path ?? "")?.answer.set(answerOf(news.status, news.body));
    for (const path of unconfirmed)
      if (path === news.path || !watched.has(path)) unconfirmed.delete(path);
    if (!upToDate.value && !unconfirmed.size) upToDate.set(true);
    clearTimeout(doubt);
    doubt = setTimeout(() => upToDate.set(false), QUIET_MS);
  };
}

function watch(path: string): Watched {
  const known = watched.get(path);
  if (known) return known;
  const answer = new Signal<Answer<unknown>>({});
  const fresh = { answer, users: 0 };
  watched.set(path, fresh);
  // Asked for directly too, so that the first paint waits for no socket.
  void ask(path).then((first) => {
    if (!answer.value.data) answer.set(first);
  });
  return fresh;
}

/** An answer of the API, kept current. While a new query loads, the last one stays on show. */
export function useLive<T>(route: string, query: Query = {}): Answer<T> {
  const moment = { event: param("event"), run: param("run"), state: param("state") };
  const path = withQuery(route, { ...moment, ...query });
  const entry = watch(path);
  const answer = entry.answer.use() as Answer<T>;
  useLayoutEffect(() => {
    entry.users += 1;
    watched.set(path, entry);
    queueMicrotask(announce);
    return () => {
      entry.users -= 1;
      if (!entry.users) watched.delete(path);
    };
  }, [entry]);
  const shown = useRef(answer);
  if (answer.data ?? answer.problem) shown.current = answer;
  return shown.current;
}
