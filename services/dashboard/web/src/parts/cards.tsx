// A board, a match of teams and a tie of two players, at a glance.
import type { ComponentChildren } from "preact";
import { clock, percent, result, score, sentence, surname, words } from "../format";
import { Link, page } from "../route";
import type { Api } from "../types";
import { Board } from "./board";
import { Legend, TeamLink, WdlBar } from "./common";

type Card = Api["Card"];
type Pulse = Api["Pulse"];

/** Seconds that the side to move has used, if its clock is running. */
export function thinking(card: Card, pulse: Pulse): number | null {
  if (card.result !== "*" || card.moved_at === null || pulse.now === null || !card.ply) return null;
  return Math.max(pulse.now - card.moved_at, 0);
}

export const mover = (fen: string) => (fen.split(" ")[1] === "b" ? "black" : "white");

export function Seat({ seat, used }: { seat: Api["Seat"]; used: number | null }) {
  const from = seat.federation ?? (seat.team === seat.name ? null : seat.team);
  return (
    <div class="seat">
      <span class="who">
        <span class="name">
          {seat.title && <abbr>{seat.title}</abbr>} {seat.name}
        </span>
        <span class="muted">{[from, seat.rating].filter(Boolean).join(" · ")}</span>
      </span>
      {seat.clock !== null && (
        <span class={`clock ${used === null ? "" : "running"}`}>
          {clock(seat.clock - (used ?? 0))}
        </span>
      )}
    </div>
  );
}

/** Flags that are no news to a viewer, or that `situation` puts in words. */
const UNTOLD = ["partial_history", "must_win", "draw_is_enough"];

export const Situation = ({ card }: { card: Card }) =>
  card.situation && <p class="situation">{sentence(card.situation)}</p>;

export function doubts(card: Card, pulse: Pulse): string[] {
  return [
    ...(pulse.suspect.includes(card.game) ? ["suspect move"] : []),
    ...(pulse.disputed.includes(card.game) ? ["disputed result"] : []),
    ...card.flags.filter((flag) => !UNTOLD.includes(flag)).map(words),
  ];
}

export const AsOf = ({ move }: { move: number }) => (
  <span class="as-of">{move ? `as of move ${move}` : "as of the start"}</span>
);

function BoardFace({ card, pulse }: { card: Card; pulse: Pulse }) {
  const used = (side: string) => (mover(card.fen) === side ? thinking(card, pulse) : null);
  const stake = `${percent(card.leverage)} of the title is expected to change hands here`;
  return (
    <Link to={page("/game", { id: card.game })} class="face">
      <div class="notes">
        <span>{card.label}</span>
        {card.key && <strong title={stake}>★ Key board</strong>}
      </div>
      <Seat seat={card.black} used={used("black")} />
      {(card.ply > 0 || card.result === "*") && <Board fen={card.fen} move={card.last_move} />}
      <Seat seat={card.white} used={used("white")} />
      {card.odds ? (
        <WdlBar odds={card.odds} faded={card.tier === "ratings" || card.as_of_move !== null} />
      ) : (
        <div class="result">{result(card.result)}</div>
      )}
      <div class="notes">
        {card.as_of_move !== null ? (
          <AsOf move={card.as_of_move} />
        ) : (
          <span>{card.tier === "ratings" && "from ratings only"}</span>
        )}
        <span>{doubts(card, pulse).join(", ")}</span>
      </div>
      <Situation card={card} />
    </Link>
  );
}

export const BoardCard = (props: { card: Card; pulse: Pulse; children?: ComponentChildren }) => (
  <div class={`card ${props.card.key ? "key" : ""}`}>
    <BoardFace {...props} />
    {props.children}
  </div>
);

function TitleOdds({ side }: { side: Api["Side"] }) {
  const odds = [side.p_before, side.p_after].filter((each) => each !== null);
  const texts = new Set(odds.map((each) => percent(each)));
  return <span class="odds">{odds.some(Boolean) && `Title ${[...texts].join(" → ")}`}</span>;
}

function Side({ side, started }: { side: Api["Side"]; started: boolean }) {
  return (
    <div class="side">
      <span>
        <TeamLink team={side.team} /> <span class="muted">{side.rating}</span>
      </span>
      <TitleOdds side={side} />
      <b>{started && score(side.score)}</b>
    </div>
  );
}

function MatchOdds({ match, names }: { match: Api["MatchCard"]; names: [string, string] }) {
  if (match.forfeit) return <p class="muted">Forfeited</p>;
  if (!match.odds) return null;
  const running = match.boards.filter((card) => card.odds);
  const faded =
    running.every((card) => card.tier === "ratings") ||
    running.some((card) => card.as_of_move !== null);
  const level = match.odds[1] ? "Drawn" : "";
  return (
    <>
      <WdlBar odds={match.odds} names={[names[0], "Drawn", names[1]]} faded={faded} />
      <Legend names={[names[0], level, names[1]]} sides />
    </>
  );
}

interface MeetingProps {
  match: Api["MatchCard"];
  pulse: Pulse;
  /** What goes under the boards. */
  children?: ComponentChildren;
}

export function MatchCard({ match, pulse, children }: MeetingProps) {
  const { top, bottom, boards } = match;
  const started = match.finished || boards.length > 0;
  return (
    <section class="panel match" aria-label={`${top.team} against ${bottom.team}`}>
      <Side side={top} started={started} />
      <Side side={bottom} started={started} />
      <MatchOdds match={match} names={[top.team, bottom.team]} />
      <div class="cards">
        {boards.map((card) => (
          <BoardCard key={card.game} card={card} pulse={pulse} />
        ))}
      </div>
      {children}
    </section>
  );
}

/** The games of a tie, each with its result and the name of whoever had White. */
export const TieGames = ({ games, shown }: { games: Card[]; shown: string }) => (
  <nav class="tie-games" aria-label="Games">
    {games.map((card) => (
      <Link key={card.game} to={page("/game", { id: card.game })} current={card.game === shown}>
        <span>{card.label}</span> <b>{outcome(card)}</b>
      </Link>
    ))}
  </nav>
);

export function outcome(card: Card): string {
  const winner = { "1-0": card.white, "0-1": card.black }[card.result as string];
  if (winner) return `${surname(winner.name)} won`;
  return { "*": "in play", "1/2-1/2": "drawn" }[card.result as string] ?? result(card.result);
}

/** Two players' meeting: the game in hand, and the tie's score where it takes several. */
export function TieCard({ match, pulse, children }: MeetingProps) {
  const { top, bottom, boards, series } = match;
  const current = boards.find((card) => card.result === "*") ?? boards.at(-1);
  const started = match.finished || boards.length > 0;
  return (
    <section class="panel tie" aria-label={`${top.team} against ${bottom.team}`}>
      {(series || !current) && (
        <div>
          <Side side={top} started={started} />
          <Side side={bottom} started={started} />
          <MatchOdds match={match} names={[surname(top.team), surname(bottom.team)]} />
        </div>
      )}
      {current && (
        <BoardCard card={current} pulse={pulse}>
          {children}
          {!series &&
            [top, bottom].map(
              (side) =>
                Boolean(side.p_before ?? side.p_after) && (
                  <p key={side.team} class="contender">
                    <span>{surname(side.team)}</span> <TitleOdds side={side} />
                  </p>
                ),
            )}
          {boards.length > 1 && <TieGames games={boards} shown={current.game} />}
        </BoardCard>
      )}
    </section>
  );
}
