import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { clock, NONE, percent, result, signed } from "../format";
import { useLive } from "../live";
import { Board } from "../parts/board";
import { doubts, mover, Seat, thinking } from "../parts/cards";
import { Figures, Origin, Panel, Table, Waiting, WdlBar } from "../parts/common";
import { QUOTE_HEAD, QuoteCells } from "../parts/quote";
import { go, here, Link, page, param } from "../route";
import type { Api } from "../types";
import { GameCharts } from "./game-charts";

type Ply = Api["Ply"];

const TIERS = {
  full: "Stockfish, a network and the model",
  light: "Stockfish and the model",
  ratings: "ratings only",
  result: "the result",
};

export function Game({ event }: { event: Api["Summary"] }) {
  const answer = useLive<Api["GameReport"]>("game", { id: param("id") });
  if (!answer.data) return <Waiting for={answer} />;
  return <Report game={answer.data} event={event} />;
}

function Report({ game, event }: { game: Api["GameReport"]; event: Api["Summary"] }) {
  const { card, plies } = game;
  const last = Math.max(plies.length - 1, 0);
  const within = (ply: number) => Math.min(Math.max(Math.trunc(ply) || 0, 0), last);
  const asked = () => within(Number(param("ply") ?? last));
  // With no ply in the address, the page follows the game.
  const show = (ply: number) => go(here({ ply: ply >= last ? null : within(ply) }), true);
  const flip = () => go(here({ flip: param("flip") ? null : 1 }), true);

  // A plain effect runs only after the page is painted, and would miss a key pressed at once.
  useLayoutEffect(() => {
    const keys: Record<string, (() => void) | undefined> = {
      ArrowLeft: () => show(asked() - 1),
      ArrowRight: () => show(asked() + 1),
      Home: () => show(0),
      End: () => show(last),
      f: flip,
    };
    const onKey = (key: KeyboardEvent) => {
      if (key.altKey || key.ctrlKey || key.metaKey || key.target instanceof HTMLSelectElement)
        return;
      if (keys[key.key]) key.preventDefault();
      keys[key.key]?.();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [last]);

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
  return (
    <div class="game">
      <section class="panel" aria-label="Board">
        <div class="heading">
          <h2>
            <Link to={page("/boards", { round: game.round })}>Round {game.round}</Link>
            {card.board && `, board ${card.board}`}
            {card.result !== "*" && ` · ${result(card.result)}`}
          </h2>
          {game.priced_origin && game.priced_origin !== event.origin && (
            <Origin of={game.priced_origin} />
          )}
          <span class="down">{doubts(card, event.pulse).join(", ")}</span>
        </div>
        {seat(flipped ? "white" : "black")}
        <Board fen={fen} move={ply?.uci ?? null} flipped={flipped} large />
        {seat(flipped ? "black" : "white")}
        <div class="stepper">
          <button onClick={() => show(0)}>Start</button>
          <button onClick={() => show(at - 1)}>← Back</button>
          <button onClick={() => show(at + 1)}>Next →</button>
          <button onClick={() => show(last)}>Latest</button>
          <button onClick={flip}>Flip</button>
        </div>
        <Moves plies={plies} at={at} show={show} />
      </section>
      <div class="stack">
        <Price ply={ply} card={card} />
        {game.quotes.length > 0 && <Market quotes={game.quotes} />}
        {last > 0 && <GameCharts game={game} at={at} show={show} />}
      </div>
    </div>
  );
}

function Moves({ plies, at, show }: { plies: Ply[]; at: number; show: (ply: number) => void }) {
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const current = list.current?.querySelector<HTMLElement>("[aria-current]");
    list.current?.scrollTo(0, (current?.offsetTop ?? 0) - list.current.clientHeight / 2);
  }, [at]);
  return (
    <div class="moves" ref={list}>
      {plies.map(
        ({ move }, n) =>
          move && (
            <button
              key={n}
              tabIndex={-1}
              aria-current={n === at || undefined}
              onClick={() => show(n)}
            >
              {n > 1 ? move.replace(/^\d+\.\.\. ?/, "") : move}
            </button>
          ),
      )}
    </div>
  );
}

function Price({ ply, card }: { ply: Ply | undefined; card: Api["Card"] }) {
  const price = ply?.price;
  const title = ply?.move ? `After ${ply.move}` : "Before the first move";
  if (!price)
    return (
      <Panel title={title}>
        {!ply && card.odds && <WdlBar odds={card.odds} faded />}
        <p class="muted">
          {ply ? "This position has no price yet." : "No moves have been relayed."}
        </p>
      </Panel>
    );
  const rows = { Price: price.odds, Anchor: price.anchor, Lc0: price.lc0 };
  const nodes = price.nodes ? `, ${price.nodes.toLocaleString()} nodes` : "";
  const thought = price.thinking ? `, after ${clock(price.thinking)} of thought` : "";
  return (
    <Panel
      title={title}
      aside={<span class="muted">From {TIERS[price.tier] + nodes + thought}</span>}
    >
      <dl class="compared">
        {Object.entries(rows).map(
          ([name, odds]) =>
            odds && (
              <div key={name}>
                <dt>{name}</dt>
                <dd>
                  <WdlBar odds={odds} faded={price.tier === "ratings"} />
                </dd>
                <dd title="White, draw, Black">
                  {odds.map((share) => (100 * share).toFixed(1)).join(" / ")}
                </dd>
              </div>
            ),
        )}
      </dl>
      <h3>Why the price differs from the anchor</h3>
      <ul class="factors">
        {price.factors.map((factor) => (
          <li key={factor.name}>{factor.text}</li>
        ))}
        {!price.factors.length && <li class="muted">Nothing moves it by much.</li>}
      </ul>
      {ply.verdict && <Verdict verdict={ply.verdict} />}
    </Panel>
  );
}

function Verdict({
  verdict: { mate, centipawns, best, second, gap },
}: {
  verdict: Api["Verdict"];
}) {
  return (
    <Figures
      of={{
        Stockfish: mate === null ? signed((centipawns ?? 0) / 100, 2) : `Mate ${signed(mate, 0)}`,
        "Best move": best ?? NONE,
        "Second best": second ?? NONE,
        "Gap, in pawns": gap === null ? NONE : (gap / 100).toFixed(2),
      }}
    />
  );
}

const Market = ({ quotes }: { quotes: Api["Quote"][] }) => (
  <Panel title="This game's market, now">
    <Table head={["Contract", "Model", ...QUOTE_HEAD]}>
      {quotes.map((quote) => (
        <tr key={quote.outcome}>
          <th scope="row">{quote.result ? result(quote.result) : quote.outcome}</th>
          <td>{percent(quote.model)}</td>
          <QuoteCells quote={quote} />
        </tr>
      ))}
    </Table>
  </Panel>
);
