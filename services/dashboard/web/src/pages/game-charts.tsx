import { clock, percent, points } from "../format";
import { Chart } from "../parts/chart";
import { Changes, Panel } from "../parts/common";
import { reveal } from "../scroll";
import type { Api } from "../types";

interface Props {
  game: Api["GameReport"];
  at: number;
  show: (ply: number) => void;
}

const PLY_STEPS = [2, 4, 10, 20, 40, 100, 200, 500];
const CLOCK_STEPS = [10, 30, 60, 300, 600, 1800, 3600];
const fromZero = (_: number, high: number): [number, number] => [0, 1.05 * high || 1];

export const OUTCOMES = {
  white: { short: "White", long: "White wins" },
  draw: { short: "Draw", long: "Draw" },
  black: { short: "Black", long: "Black wins" },
};

const byPly =
  (game: Api["GameReport"]) => (value: (ply: Api["Ply"]) => number | null | undefined) =>
    game.plies.map((ply) => value(ply) ?? null);

const plyAxis = ({ game, at, show }: Props) => ({
  x: game.plies.map((_, n) => n),
  xText: (ply: number) => String(Math.ceil(ply / 2)),
  xSteps: PLY_STEPS,
  marker: at,
  onPoint: show,
});

/** The odds through the game, and its turning points. */
export function GameStory(props: Props) {
  const { game, at, show } = props;
  const each = byPly(game);
  const [white, draw, black] = [0, 1, 2].map((n) => each((ply) => ply.price?.odds[n]));
  const edges = { white: white ?? [], black: each((ply) => ply.price && 1 - ply.price.odds[2]) };
  // Drawn from the top down, each over the last.
  const stacked = [
    { name: "Black", told: black, values: each((ply) => ply.price && 1) },
    { name: "Draw", told: draw, values: edges.black },
    { name: "White", told: white, values: edges.white },
  ].map((layer) => ({ ...layer, colour: layer.name.toLowerCase(), filled: true }));
  const turns = game.turning_points.map(({ ply, outcome, before, after }, n) => ({
    index: ply,
    y: edges[outcome === "black" ? "black" : "white"][ply] ?? 0,
    number: n + 1,
    move: game.plies[ply]?.move,
    title: `${OUTCOMES[outcome].long} ${percent(before, 0)} → ${percent(after, 0)}`,
    change: points(after - before, 0),
    onPick: () => {
      show(ply);
      reveal(".board.large");
    },
  }));
  return (
    <Panel title="Win, draw and loss by move">
      <Chart
        {...plyAxis(props)}
        label="Win, draw and loss"
        series={stacked}
        marks={turns}
        yText={(share) => percent(share, 0)}
        range={() => [0, 1]}
        height={200}
      />
      {turns.length > 0 && (
        <h3>Turning points{game.title?.moved.length ? ", and their effect on the title" : ""}</h3>
      )}
      <div class="turns">
        {turns.map(({ index, number, move, title, change, onPick }) => (
          <button key={index} aria-current={index === at || undefined} onClick={onPick}>
            <span class="mark">{number}</span> <b>{move}</b>
            <span>
              {title} <b>({change})</b>
            </span>
            <Changes of={game.title?.by_ply[index] ?? []} ends />
          </button>
        ))}
      </div>
    </Panel>
  );
}

export function GameCharts(props: Props) {
  const { game } = props;
  const each = byPly(game);
  const shared = { ...plyAxis(props), height: 130, range: fromZero };
  const gaps = each((ply) => ply.verdict?.gap);
  const clocks = [
    { name: "White", values: each((ply) => ply.white_clock), colour: "c1" },
    { name: "Black", values: each((ply) => ply.black_clock), colour: "c0" },
  ];
  const whole = game.volatility === null ? "" : `${(100 * game.volatility).toFixed(1)} in all`;
  return (
    <div class="grid">
      <Panel title="Best move's lead">
        <Chart
          {...shared}
          label="Gap between the two best moves"
          series={[{ name: "Pawns", values: gaps, colour: "c3" }]}
          yText={(centipawns) => (centipawns / 100).toFixed(1)}
        />
      </Panel>
      {clocks.some(({ values }) => values.some(Boolean)) && (
        <Panel title="Clocks">
          <Chart {...shared} label="Clocks" series={clocks} yText={clock} ySteps={CLOCK_STEPS} />
        </Panel>
      )}
      <Panel title="Volatility" aside={<span class="muted">{whole}</span>}>
        <Chart
          {...shared}
          label="Volatility"
          series={[{ name: "Points a ply", values: each((ply) => ply.volatility), colour: "c2" }]}
          yText={(share) => (100 * share).toFixed(1)}
        />
      </Panel>
    </div>
  );
}
