// A board and a match, at a glance.
import { clock, percent, result, score, words } from "../format";
import { Link, page } from "../route";
import type { Api } from "../types";
import { Board } from "./board";
import { TeamLink, WdlBar } from "./common";

type Card = Api["Card"];
type Pulse = Api["Pulse"];

/** Seconds that the side to move has used, if its clock is running. */
export function thinking(card: Card, pulse: Pulse): number | null {
  if (card.result !== "*" || card.moved_at === null || pulse.now === null || !card.ply) return null;
  return Math.max(pulse.now - card.moved_at, 0);
}

export const mover = (fen: string) => (fen.split(" ")[1] === "b" ? "black" : "white");

export function Seat({ seat, used }: { seat: Api["Seat"]; used: number | null }) {
  return (
    <div class="seat">
      <span class="who">
        <span class="name">
          {seat.title && <abbr>{seat.title}</abbr>} {seat.name}
        </span>
        <span class="muted">
          {[seat.federation ?? seat.team, seat.rating].filter(Boolean).join(" · ")}
        </span>
      </span>
      {seat.clock !== null && (
        <span class={`clock ${used === null ? "" : "running"}`}>
          {clock(seat.clock - (used ?? 0))}
        </span>
      )}
    </div>
  );
}

export function doubts(card: Card, pulse: Pulse): string[] {
  return [
    ...(pulse.suspect.includes(card.game) ? ["suspect move"] : []),
    ...(pulse.disputed.includes(card.game) ? ["disputed result"] : []),
    ...card.flags.filter((flag) => flag !== "partial_history").map(words),
  ];
}

export function BoardCard({ card, pulse }: { card: Card; pulse: Pulse }) {
  const used = (side: string) => (mover(card.fen) === side ? thinking(card, pulse) : null);
  const stake = `${percent(card.leverage)} of the title is expected to change hands here`;
  return (
    <Link to={page("/game", { id: card.game })} class={`card ${card.key ? "key" : ""}`}>
      <Seat seat={card.black} used={used("black")} />
      <Board fen={card.fen} move={card.last_move} />
      <Seat seat={card.white} used={used("white")} />
      {card.odds ? (
        <WdlBar odds={card.odds} faded={card.tier === "ratings"} />
      ) : (
        <div class="result">{result(card.result)}</div>
      )}
      <div class="notes">
        <span>{card.board ? `Board ${card.board}` : `Game ${card.game}`}</span>
        <span class="down">{doubts(card, pulse).join(", ")}</span>
        {card.key && <strong title={stake}>★ Key board</strong>}
      </div>
    </Link>
  );
}

function Side({ side, started }: { side: Api["Side"]; started: boolean }) {
  const odds = [side.p_before, side.p_after].filter((each) => each !== null);
  const given = side.p_win_if?.map((each) => percent(each, 0)).join(" / ");
  return (
    <div class="side">
      <span>
        <TeamLink team={side.team} /> <span class="muted">{side.rating}</span>
      </span>
      <span class="odds" title="Chance of winning the event">
        {odds.map((each) => percent(each)).join(" → ")}
        {given && <span class="muted"> · if won/drawn/lost: {given}</span>}
      </span>
      <b>{started && score(side.score)}</b>
    </div>
  );
}

export function MatchCard({ match, pulse }: { match: Api["MatchCard"]; pulse: Pulse }) {
  const { top, bottom, boards } = match;
  const started = match.finished || boards.length > 0;
  return (
    <section class="panel match" aria-label={`${top.team} against ${bottom.team}`}>
      <Side side={top} started={started} />
      <Side side={bottom} started={started} />
      {match.forfeit && <p class="muted">Forfeited</p>}
      {match.odds && boards.length !== 1 && (
        <WdlBar
          odds={match.odds}
          names={[top.team, "Drawn", bottom.team]}
          faded={boards.every((card) => card.tier === "ratings")}
        />
      )}
      <div class="cards">
        {boards.map((card) => (
          <BoardCard key={card.game} card={card} pulse={pulse} />
        ))}
      </div>
    </section>
  );
}
