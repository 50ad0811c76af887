import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { roundName } from "../event";
import { points, result } from "../format";
import { useLive } from "../live";
import { Board, type Arrow } from "../parts/board";
import { doubts, mover, Seat, Situation, thinking, TieGames } from "../parts/cards";
import { Origin, Panel, Waiting, WdlBar } from "../parts/common";
import { Contracts } from "../parts/quote";
import { go, here, Link, page, param } from "../route";
import type { Api } from "../types";
import { GameCharts, GameStory, OUTCOMES } from "./game-charts";
import { Candidates, Price, TitleStake } from "./game-odds";

type Report = Api["GameReport"];

const MOST_ARROWS = 4;

export function Game({ event }: { event: Api["Summary"] }) {
  const answer = useLive<Report>("game", { id: param("id") ?? event.only_game });
  if (!answer.data) return <Waiting for={answer} />;
  return <GamePage game={answer.data} event={event} />;
}

function useKeys(keys: Record<string, (() => void) | undefined>): void {
  // A plain effect runs only after the page is painted, and would miss a key pressed at once.
  useLayoutEffect(() => {
    const onKey = (key: KeyboardEvent) => {
      if (key.altKey || key.ctrlKey || key.metaKey || key.target instanceof HTMLSelectElement)
        return;
      if (keys[key.key]) key.preventDefault();
      keys[key.key]?.();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}

function GamePage({ game, event }: { game: Report; event: Api["Summary"] }) {
  const { card, plies } = game;
  const last = Math.max(plies.length - 1, 0);
  const within = (ply: number) => Math.min(Math.max(Math.trunc(ply) || 0, 0), last);
  const asked = () => within(Number(param("ply") ?? last));
  // With no ply in the address, the page follows the game.
  const show = (ply: number) => go(here({ ply: ply >= last ? null : within(ply) }), true);
  const flip = () => go(here({ flip: param("flip") ? null : 1 }), true);
  useKeys({
    ArrowLeft: () => show(asked() - 1),
    ArrowRight: () => show(asked() + 1),
    Home: () => show(0),
    End: () => show(last),
    f: flip,
  });

  const at = asked();
  const ply = plies[at];
  const fen = ply?.fen ?? card.fen;
  const seat = (side: "white" | "black") => (
    <Seat
      seat={{ ...card[side], clock: ply?.[`${side}_clock`] ?? null }}
      used={at === last && mover(fen) === side ? thinking(card, event.pulse) : null}
    />
  );
  const flipped = param("flip") !== null;
  const candidates = at === last ? game.candidates.slice(0, MOST_ARROWS) : [];
  const arrows: Arrow[] = candidates.map((each, n) => ({
    uci: each.uci,
    number: n + 1,
    weight: each.likelihood,
  }));
  const best = at < last || card.result === "*" ? ply?.verdict?.best_uci : null;
  if (best && !arrows.length) arrows.push({ uci: best, weight: 0.3 });
  return (
    <div class="game">
      <section class="panel" aria-label="Board">
        <div class="heading">
          <h2>
            {!event.only_game && (
              <>
                <Link to={page("/boards", { round: game.round })}>
                  {roundName(event, game.round)}
                </Link>{" "}
                · {card.label}{" "}
              </>
            )}
            {card.result !== "*" && <span class="result">{result(card.result)}</span>}
          </h2>
          {game.priced_origin && game.priced_origin !== event.origin && (
            <Origin of={game.priced_origin} />
          )}
          <span class="muted">{doubts(card, event.pulse).join(", ")}</span>
        </div>
        {seat(flipped ? "white" : "black")}
        <Board fen={fen} move={ply?.uci ?? null} flipped={flipped} arrows={arrows} large />
        {seat(flipped ? "black" : "white")}
        {ply?.price && <WdlBar odds={ply.price.odds} />}
        <div class="stepper">
          <button onClick={() => show(0)}>Start</button>
          <button onClick={() => show(at - 1)}>← Back</button>
          <button onClick={() => show(at + 1)}>Next →</button>
          <button onClick={() => show(last)}>Latest</button>
          <button onClick={flip}>Flip</button>
        </div>
        <Moves game={game} at={at} show={show} />
        <Situation card={card} />
        {game.tie.length > 0 && <TieGames games={game.tie} shown={card.game} />}
      </section>
      <div class="stack">
        <Price game={game} at={at} arrowed={!candidates.length && Boolean(best)} />
        {candidates.length > 0 && (
          <Candidates moves={candidates} fen={fen} now={ply?.price?.odds} />
        )}
        {last > 0 && <GameStory game={game} at={at} show={show} />}
        {game.title && (
          <TitleStake
            // What each result would bring is known only of the present.
            title={at < last ? { ...game.title, stakes: [], time: null } : game.title}
            card={card}
            now={event.pulse.now}
          />
        )}
        {game.quotes.length > 0 && (
          <Panel title="This game's market, now">
            <Contracts quotes={game.quotes} />
          </Panel>
        )}
        {last > 0 && <GameCharts game={game} at={at} show={show} />}
      </div>
    </div>
  );
}

function Moves({ game, at, show }: { game: Report; at: number; show: (ply: number) => void }) {
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const current = list.current?.querySelector<HTMLElement>("[aria-current]");
    list.current?.scrollTo(0, current ? current.offsetTop - current.offsetHeight : 0);
  }, [at]);
  return (
    <div class="moves" ref={list}>
      {game.plies.map(({ move }, n) => {
        const turn = game.turning_points.find((point) => point.ply === n);
        return (
          move && (
            <button
              key={n}
              tabIndex={-1}
              class={turn ? "turn" : ""}
              aria-current={n === at || undefined}
              onClick={() => show(n)}
            >
              {n > 1 ? move.replace(/^\d+\.\.\. ?/, "") : move}
              {turn && (
                <small>
                  {OUTCOMES[turn.outcome].short} {points(turn.after - turn.before, 0)}
                </small>
              )}
            </button>
          )
        );
      })}
    </div>
  );
}
