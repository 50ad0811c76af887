// The story of a round: the games and the single moves that changed the title odds most.
import { localTime, result, surname } from "../format";
import { Changes, Panel } from "../parts/common";
import { Link, page } from "../route";
import type { Api } from "../types";

const MOST_GAMES = 4;

export const moveText = (move: Api["Move"]) =>
  [move.move, move.result !== "*" && result(move.result)].filter(Boolean).join(", ");

export function players(game: Api["GameSwing"]): string {
  const side = (name: string, team: string | null) => surname(name) + (team ? ` (${team})` : "");
  return `${side(game.white, game.white_team)} – ${side(game.black, game.black_team)}`;
}

export function Movers({ movers, round }: { movers: Api["Movers"]; round: string }) {
  const { games, biggest, priced } = movers;
  return (
    <Panel
      title="What moved the odds"
      class="movers"
      aside={movers.round > 0 && <span class="muted">{round}</span>}
    >
      <div>
        {!biggest.length && !games.length && (
          <p class="muted">
            {priced
              ? "No move has shifted them by half a point in this round."
              : movers.round
                ? "This round's moves were not priced: only its results are known."
                : "Play has not begun."}
          </p>
        )}
        {games.length > 0 && <h3>Games, in all</h3>}
        <ol aria-label="Games">
          {games.slice(0, MOST_GAMES).map((game) => (
            <li key={game.game}>
              <Link to={page("/game", { id: game.game })}>
                <span>
                  <b>{players(game)}</b> {game.result !== "*" && result(game.result)}
                </span>
                <Changes of={game.changes} ends />
              </Link>
            </li>
          ))}
        </ol>
        {biggest.length > 0 && <h3>Biggest moves</h3>}
        <ol aria-label="Moves">
          {biggest.map((move, n) => (
            <li key={`${move.game}/${move.ply}`}>
              <Link to={page("/game", { id: move.game, ply: move.ply })}>
                <span>
                  <span class="mark">{n + 1}</span> <b>{moveText(move)}</b>{" "}
                  <span class="muted">
                    {players(move)}, {localTime(move.time)}
                  </span>
                </span>
                <Changes of={move.changes} ends />
              </Link>
            </li>
          ))}
        </ol>
      </div>
    </Panel>
  );
}
