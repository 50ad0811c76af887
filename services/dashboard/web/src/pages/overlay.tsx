// A transparent page for a stream. Its data holds no market prices.
import { useLayoutEffect } from "preact/hooks";
import { percent, sentence } from "../format";
import { connected, useLive } from "../live";
import { BoardCard, MatchCard, TieCard } from "../parts/cards";
import { Change, Legend, Origin, Panel } from "../parts/common";
import { param } from "../route";
import type { Api } from "../types";

const SETTINGS = ["game", "team", "player", "top", "delay"];

export function Overlay() {
  const query = Object.fromEntries(SETTINGS.map((name) => [name, param(name)]));
  const { data: shown, problem } = useLive<Api["Overlay"]>("overlay", { ...query, state: null });
  const online = connected.use() !== false;
  useLayoutEffect(() => {
    document.documentElement.classList.add("overlay");
    return () => document.documentElement.classList.remove("overlay");
  }, []);
  // A stream shows the page and not its title, so that is where a fault is told.
  useLayoutEffect(() => {
    document.title = problem ? sentence(problem) : "Overlay · plyodds";
  }, [problem]);
  if (!shown) return null;
  const { board, match, race, pulse } = shown;
  const stale = !online || pulse.updater === "stopped" || !pulse.feed_alive;
  const Meeting = shown.has_teams ? MatchCard : TieCard;
  return (
    <main>
      {board && (
        <div class="panel tie">
          <BoardCard card={board} pulse={pulse}>
            {board.odds && <Legend />}
          </BoardCard>
        </div>
      )}
      {match && (
        <Meeting match={match} pulse={pulse}>
          {match.boards.some((card) => card.odds) && <Legend />}
        </Meeting>
      )}
      {race && (
        <Panel
          title="Chance of winning"
          class="runners"
          aside={<span class="muted">{shown.round_name}</span>}
        >
          {race
            .filter((each) => each.p_win || each.p_before)
            .map(({ team, p_win, p_before }) => (
              <div key={team} style={{ "--share": `${100 * p_win}%` }}>
                <span>{team}</span>
                <span>{p_before !== null && <Change by={p_win - p_before} />}</span>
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
