// A transparent page for a stream. Its data holds no market prices.
import { useLayoutEffect } from "preact/hooks";
import { percent } from "../format";
import { connected, useLive } from "../live";
import { BoardCard, MatchCard } from "../parts/cards";
import { Change, Origin, Panel, Waiting } from "../parts/common";
import { param } from "../route";
import type { Api } from "../types";

const SETTINGS = ["game", "team", "top", "delay"];

export function Overlay() {
  const query = Object.fromEntries(SETTINGS.map((name) => [name, param(name)]));
  const answer = useLive<Api["Overlay"]>("overlay", { ...query, state: null });
  const online = connected.use() !== false;
  useLayoutEffect(() => {
    document.documentElement.classList.add("overlay");
    return () => document.documentElement.classList.remove("overlay");
  }, []);
  const shown = answer.data;
  if (!shown) return answer.problem ? <Waiting for={answer} /> : null;
  const { board, match, race, pulse } = shown;
  const stale = !online || pulse.updater === "stopped" || !pulse.feed_alive;
  return (
    <main>
      {board && (
        <div class="panel cards">
          <BoardCard card={board} pulse={pulse} />
        </div>
      )}
      {match && <MatchCard match={match} pulse={pulse} />}
      {race && (
        <Panel title="Chance of winning" class="runners">
          {race.map(({ team, p_win, p_before }) => (
            <div key={team} style={{ "--share": `${100 * p_win}%` }}>
              <span>{team}</span>
              <Change by={p_before === null ? null : p_win - p_before} />
              <b>{percent(p_win)}</b>
            </div>
          ))}
        </Panel>
      )}
      <p>
        {shown.origin !== "live" && <Origin of={shown.origin} />}
        {stale && <span class="badge replay">Not updating</span>}
      </p>
    </main>
  );
}
