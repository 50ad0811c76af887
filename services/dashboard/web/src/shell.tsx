// What every page has around it: the tabs, the state bar and the status line.
import { useEffect } from "preact/hooks";
import { EventContext, stateName } from "./event";
import { localTime, sentence } from "./format";
import { connected, useLive } from "./live";
import { About } from "./pages/about";
import { Boards } from "./pages/boards";
import { Front } from "./pages/front";
import { Game } from "./pages/game";
import { Race } from "./pages/race";
import { Standings } from "./pages/standings";
import { Team } from "./pages/team";
import { Trading } from "./pages/trading";
import { WhatIf } from "./pages/what-if";
import { Choices, Origin, Waiting } from "./parts/common";
import { address, here, Link, page, param, withQuery } from "./route";
import { theme, toggleTheme } from "./theme";
import type { Api } from "./types";

type Summary = Api["Summary"];

function tabsOf(event: Summary | undefined) {
  const odds = event?.title_odds ?? false;
  const entrant = event?.has_teams ? "Team" : "Player";
  return [
    { path: "/", name: "Title race", Page: Race, shown: odds },
    { path: "/boards", name: "Boards", Page: Boards, shown: event && !event.only_game },
    { path: "/game", name: "Game", Page: Game, shown: event?.only_game },
    { path: "/standings", name: "Standings", Page: Standings, shown: odds },
    { path: `/${entrant.toLowerCase()}`, name: entrant, Page: Team, shown: odds },
    { path: "/what-if", name: "What if", Page: WhatIf, shown: odds },
    { path: "/trading", name: "Trading", Page: Trading, shown: event && event.market !== "none" },
    { path: "/about", name: "About", Page: About, shown: true },
  ];
}

const ALWAYS_OPEN = ["/game", "/trading"];
const TIMELESS = ["/about", "/events", "/trading"];

export function Shell() {
  const answer = useLive<Summary>("event", { state: null });
  const event = answer.data;
  const tabs = tabsOf(event);
  const asked = address.use().pathname.replace(/team|player/, event?.has_teams ? "team" : "player");
  const open = tabs.find(
    ({ path, shown }) => path === asked && (shown || ALWAYS_OPEN.includes(path)),
  );
  const front = asked === "/events";
  const tab = front ? undefined : (open ?? (event && tabs.find(({ shown }) => shown)));
  useEffect(() => {
    const title = front ? ["Events"] : [tab?.name, event?.name];
    document.title = [...title, "plyodds"].filter(Boolean).join(" · ");
  }, [front, tab?.name, event?.name]);
  return (
    <EventContext value={event}>
      <header>
        <Link to={page("/")} class="brand">
          plyodds
        </Link>
        <span class="event">
          {event && !front && (
            <>
              <Link
                to={withQuery("/events", { theme: param("theme") })}
                title="All events and runs"
              >
                {event.name}
              </Link>
              <Origin of={event.origin} />
            </>
          )}
        </span>
        <nav aria-label="Pages">
          {tabs.map(
            ({ path, name, shown }) =>
              shown && (
                <Link key={path} to={page(path)} current={path === tab?.path}>
                  {name}
                </Link>
              ),
          )}
        </nav>
        <button class="theme" onClick={toggleTheme}>
          {theme.use() === "dark" ? "Light" : "Dark"} mode
        </button>
      </header>
      {event && !front && (
        <div class="bars">
          {!TIMELESS.includes(asked) && <StateBar event={event} />}
          <StatusLine event={event} />
        </div>
      )}
      <main>
        {front ? (
          <Front />
        ) : asked === "/about" ? (
          <About />
        ) : event && tab ? (
          <tab.Page event={event} />
        ) : (
          <Waiting for={answer} />
        )}
      </main>
    </EventContext>
  );
}

function StateBar({ event }: { event: Summary }) {
  const now = param("state") ?? "live";
  const firstAfter = event.states.find((state) => state !== "pre");
  const short = (state: string) =>
    state.startsWith("after") && state !== now && state !== firstAfter;
  if (!event.states.length) return null;
  return (
    <Choices
      label="As of"
      chosen={now}
      options={[...event.states, "live"].map((state) => ({
        value: state,
        text: short(state) ? state.replace("after-", "") : stateName(event, state),
        title: stateName(event, state),
        to: here({ state: state === "live" ? null : state, round: null }),
      }))}
    />
  );
}

function StatusLine({ event }: { event: Summary }) {
  const { pulse, market, market_origin } = event;
  if (connected.use() === false)
    return (
      <p class="status" role="alert">
        <span class="lamp bad">Connection lost: these figures are old. Reconnecting…</span>
      </p>
    );
  const recorded = market_origin !== null && market_origin !== "live";
  const named = market === "none" || Object.keys(event.venues).length > 0;
  const markets = named ? event.venues : { market: market === "connected" };
  const [lamp, text] = updater(event);
  return (
    <p class="status">
      <span class={`lamp ${lamp}`}>{text}</span>
      {pulse.last_tick !== null && pulse.updater !== "finished" && (
        <span>last heard {localTime(pulse.last_tick, "medium")}</span>
      )}
      {(param("state") ?? "live") === "live" && (
        <span>
          {pulse.games_finished} of {pulse.games} games over
        </span>
      )}
      {!pulse.feed_alive && <span class="lamp bad">Broadcast is down</span>}
      {pulse.delay_seconds > 0 && <span>{pulse.delay_seconds / 60} min behind the hall</span>}
      {Object.entries(markets).map(([name, up]) => (
        <span key={name} class={`lamp ${up ? "good" : "bad"}`}>
          {sentence(name)} {up ? "connected" : "disconnected"}
        </span>
      ))}
      {recorded && <span>{market_origin} books</span>}
    </p>
  );
}

function updater({ pulse, computing }: Summary): [string, string] {
  if (!computing) return ["", "From a saved journal"];
  if (pulse.updater === "stopped") return ["bad", "Updater stopped"];
  const behind = pulse.games_behind;
  if (behind) return ["bad", `Odds are behind on ${behind} board${behind > 1 ? "s" : ""}`];
  return [pulse.updater === "running" ? "good" : "", `Updater ${pulse.updater}`];
}
