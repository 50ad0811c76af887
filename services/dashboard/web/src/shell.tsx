// What every page has around it: the tabs, the state bar and the status line.
import { useEffect } from "preact/hooks";
import { localTime, stateName } from "./format";
import { connected, useLive } from "./live";
import { About } from "./pages/about";
import { Boards } from "./pages/boards";
import { Game } from "./pages/game";
import { Race } from "./pages/race";
import { Team } from "./pages/team";
import { WhatIf } from "./pages/what-if";
import { Choices, Origin, Waiting } from "./parts/common";
import { address, go, here, Link, page, param, withQuery } from "./route";
import { theme, toggleTheme } from "./theme";
import type { Api } from "./types";

type Summary = Api["Summary"];

const TABS = [
  { path: "/", name: "Probabilities", needsOdds: true },
  { path: "/boards", name: "Key boards", needsOdds: false },
  { path: "/team", name: "Team", needsOdds: true },
  { path: "/what-if", name: "What if", needsOdds: true },
  { path: "/about", name: "About", needsOdds: false },
];

export function Shell() {
  const answer = useLive<Summary>("event", { state: null });
  const event = answer.data;
  const asked = address.use().pathname;
  const tabs = TABS.filter((tab) => !tab.needsOdds || (event?.title_odds ?? true));
  const path = asked === "/game" || tabs.some((tab) => tab.path === asked) ? asked : "/boards";
  const nameOf = (name: string) =>
    name === "Team" && event?.format && event.format !== "olympiad" ? "Player" : name;
  useEffect(() => {
    const name = tabs.find((tab) => tab.path === path)?.name ?? "Game";
    document.title = [nameOf(name), event?.name, "plyodds"].filter(Boolean).join(" · ");
  }, [path, event?.name]);
  return (
    <>
      <header>
        <Link to={page("/")} class="brand">
          plyodds
        </Link>
        {event && <EventName event={event} />}
        <nav aria-label="Pages">
          {tabs.map((tab) => (
            <Link key={tab.path} to={page(tab.path)} current={tab.path === path}>
              {nameOf(tab.name)}
            </Link>
          ))}
        </nav>
        <button class="theme" onClick={toggleTheme}>
          {theme.use() === "dark" ? "Light" : "Dark"} mode
        </button>
      </header>
      {event && (
        <div class="bars">
          {path !== "/about" && path !== "/what-if" && <StateBar event={event} />}
          <StatusLine event={event} />
        </div>
      )}
      <main>
        {path === "/about" ? <About /> : event ? content(path, event) : <Waiting for={answer} />}
      </main>
    </>
  );
}

function content(path: string, event: Summary) {
  if (path === "/") return <Race event={event} />;
  if (path === "/game") return <Game event={event} />;
  if (path === "/team") return <Team event={event} />;
  if (path === "/what-if") return <WhatIf event={event} />;
  return <Boards event={event} />;
}

function EventName({ event }: { event: Summary }) {
  return (
    <span class="event">
      {event.events.length > 1 ? (
        <select
          aria-label="Event"
          value={event.event}
          onChange={(e) => go(withQuery("/", { event: e.currentTarget.value }))}
        >
          {event.events.map((each) => (
            <option key={each.event} value={each.event}>
              {each.name} ({each.origin})
            </option>
          ))}
        </select>
      ) : (
        event.name
      )}
      <Origin of={event.origin} />
    </span>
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
        text: short(state) ? state.replace("after-", "") : stateName(state),
        title: stateName(state),
        to: here({ state: state === "live" ? null : state, round: null }),
      }))}
    />
  );
}

function StatusLine({ event: { pulse, market, market_origin } }: { event: Summary }) {
  if (connected.use() === false)
    return (
      <p class="status" role="alert">
        <span class="lamp bad">Connection lost: these figures are old. Reconnecting…</span>
      </p>
    );
  const lamps = { running: "good", finished: "", stopped: "bad" };
  const recorded = market_origin !== null && market_origin !== "live";
  return (
    <p class="status">
      <span class={`lamp ${lamps[pulse.updater]}`}>Updater {pulse.updater}</span>
      {pulse.last_tick !== null && <span>last tick {localTime(pulse.last_tick, "medium")}</span>}
      <span>
        {pulse.games_finished} of {pulse.games} boards finished
      </span>
      {!pulse.feed_alive && <span class="lamp bad">Broadcast is down</span>}
      {pulse.delay_seconds > 0 && <span>{pulse.delay_seconds / 60} min behind the hall</span>}
      <span class={`lamp ${{ connected: "good", disconnected: "bad", none: "" }[market]}`}>
        {market === "none" ? "No market" : `Market ${market}`}
        {recorded && ` (${market_origin} books)`}
      </span>
    </p>
  );
}
