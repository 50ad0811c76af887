// What a commentator reads out: the odds and why, the likely moves, and the stakes.
import { clock, NONE, percent, signed, surname } from "../format";
import { AsOf, mover, outcome } from "../parts/cards";
import { Age, Change, Changes, Legend, Panel, Table, TeamLink, WdlBar } from "../parts/common";
import type { Api, Wdl } from "../types";

type Card = Api["Card"];

const TIERS = {
  full: "Stockfish, a network and the model",
  light: "Stockfish and the model",
  ratings: "ratings only",
  result: "the result",
};

const results = (card: Card) => [
  `${surname(card.white.name)} wins`,
  "Draw",
  `${surname(card.black.name)} wins`,
];

const Headline = ({ odds, card, faded }: { odds: Wdl; card: Card; faded: boolean }) => (
  <div class="headline">
    <p>
      {odds.map((share, n) => (
        <b key={n}>{percent(share, 0)}</b>
      ))}
    </p>
    <WdlBar odds={odds} faded={faded} />
    <Legend names={results(card)} />
  </div>
);

interface PriceProps {
  game: Api["GameReport"];
  at: number;
  /** Whether the board has an arrow for Stockfish's move. */
  arrowed: boolean;
}

export function Price({ game: { plies, card }, at, arrowed }: PriceProps) {
  const ply = plies[at];
  const ending = card.result !== "*" && at >= plies.length - 1 ? `: ${outcome(card)}` : "";
  const title = (ply?.move ? `After ${ply.move}` : "Before the first move") + ending;
  const priced = plies.slice(0, at + 1).findLast((each) => each.price);
  if (!priced?.price)
    return (
      <Panel title={title} aside={card.odds && <span class="muted">From ratings only</span>}>
        {card.odds && card.tier === "ratings" && <Headline odds={card.odds} card={card} faded />}
        <p class="muted">
          {ply ? "This position has no price yet." : "No moves have been relayed."}
        </p>
      </Panel>
    );
  const { price } = priced;
  if (priced !== ply)
    return (
      <Panel title={title} aside={<AsOf move={parseInt(priced.move ?? "0")} />}>
        <Headline odds={price.odds} card={card} faded />
        <p class="muted">This position has no price yet, so these are the last odds before it.</p>
      </Panel>
    );
  const nodes = price.nodes ? `, ${price.nodes.toLocaleString()} nodes` : "";
  const thought = price.thinking ? `, after ${clock(price.thinking)} of thought` : "";
  const reasons = price.factors.filter((factor) => factor.name !== "other"); // it is no reason
  const three = (odds: Wdl) => odds.map((share) => percent(share, 0)).join(" / ");
  return (
    <Panel
      title={title}
      aside={<span class="muted">From {TIERS[price.tier] + nodes + thought}</span>}
    >
      <Headline odds={price.odds} card={card} faded={price.tier === "ratings"} />
      <ul class="factors">
        {reasons.map((factor) => (
          <li key={factor.name}>{factor.text}</li>
        ))}
        {!reasons.length && <li>Nothing stands out beyond the position itself.</li>}
      </ul>
      <dl class="details">
        {Object.entries({
          ...(ply.verdict && verdictOf(ply.verdict, arrowed)),
          "Engine and ratings alone": three(price.anchor),
          ...(price.lc0 && { Lc0: three(price.lc0) }),
        }).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt> <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </Panel>
  );
}

function verdictOf({ mate, centipawns, best, second, gap }: Api["Verdict"], arrowed: boolean) {
  const worse = gap === null ? "" : `, ${(gap / 100).toFixed(2)} worse`;
  return {
    Stockfish: mate === null ? signed((centipawns ?? 0) / 100, 2) : `Mate ${signed(mate, 0)}`,
    [arrowed ? "Best move (arrow)" : "Best move"]: best ?? NONE,
    "Second best": second ? second + worse : NONE,
  };
}

const expectedScore = (odds: Wdl) => odds[0] + odds[1] / 2;

interface CandidatesProps {
  moves: Api["Candidate"][];
  fen: string;
  now: Wdl | undefined;
}

export function Candidates({ moves, fen, now }: CandidatesProps) {
  const side = mover(fen) === "white" ? "White" : "Black";
  return (
    <Panel title={`What ${side} may play`} aside={<Legend />}>
      <Table head={["Move", "Likely", "Odds after it", `For ${side}`]} class="candidates">
        {moves.map(({ uci, move, likelihood, white, draw, black }, n) => {
          const odds = [white, draw, black] as const;
          const gain = now && expectedScore(odds) - expectedScore(now);
          return (
            <tr key={uci}>
              <th scope="row">
                <span class="number">{n + 1}</span> <b>{move}</b>
              </th>
              <td>{percent(likelihood, 0)}</td>
              <td>
                <WdlBar odds={odds} />
              </td>
              <td title="The change in expected score, in points of a hundred">
                <Change by={gain && (side === "White" ? gain : -gain)} />
              </td>
            </tr>
          );
        })}
      </Table>
    </Panel>
  );
}

interface StakeProps {
  title: Api["TitleStake"];
  card: Card;
  now: number | null;
}

export function TitleStake({ title: { stakes, moved, time }, card, now }: StakeProps) {
  const over = card.result !== "*";
  if (!stakes.length && !moved.length) return null;
  return (
    <Panel title="What it means for the title" aside={<Age of={time} now={now} />}>
      {stakes.length > 0 && (
        <Table head={["Title odds", ...results(card)]} class="stakes">
          {stakes.map(({ team, p_win_if }) => (
            <tr key={team}>
              <th scope="row">
                <TeamLink team={team} />
              </th>
              {p_win_if.map((share, n) => (
                <td key={n} class="heat" style={{ "--heat": share }}>
                  {percent(share)}
                </td>
              ))}
            </tr>
          ))}
        </Table>
      )}
      {moved.length > 0 && (
        <p>
          <span class="muted">{over ? "This game moved" : "So far it has moved"} the odds:</span>{" "}
          <Changes of={moved} />
        </p>
      )}
    </Panel>
  );
}
