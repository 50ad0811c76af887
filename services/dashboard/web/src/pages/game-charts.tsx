import { clock, percent } from "../format";
import { Chart } from "../parts/chart";
import { Panel } from "../parts/common";
import type { Api } from "../types";

interface Props {
  game: Api["GameReport"];
  at: number;
  show: (ply: number) => void;
}

const PLY_STEPS = [2, 4, 10, 20, 40, 100, 200, 500];
const CLOCK_STEPS = [10, 30, 60, 300, 600, 1800, 3600];
const fromZero = (_: number, high: number): [number, number] => [0, 1.05 * high || 1];

export function GameCharts({ game, at, show }: Props) {
  const each = (value: (ply: Api["Ply"]) => number | null | undefined) =>
    game.plies.map((ply) => value(ply) ?? null);
  const [white, draw, black] = [0, 1, 2].map((n) => each((ply) => ply.price?.odds[n]));
  const shared = {
    x: game.plies.map((_, n) => n),
    xText: (ply: number) => String(Math.ceil(ply / 2)),
    xSteps: PLY_STEPS,
    marker: at,
    onPoint: show,
    height: 130,
    range: fromZero,
  };
  // Drawn from the top down, each over the last.
  const stacked = [
    { name: "Black", told: black, values: each((ply) => ply.price && 1) },
    { name: "Draw", told: draw, values: each((ply) => ply.price && 1 - ply.price.odds[2]) },
    { name: "White", told: white, values: each((ply) => ply.price?.odds[0]) },
  ].map((layer) => ({ ...layer, colour: layer.name.toLowerCase(), filled: true }));
  const gaps = each((ply) => ply.verdict?.gap);
  const clocks = [
    { name: "White", values: each((ply) => ply.white_clock), colour: "c1" },
    { name: "Black", values: each((ply) => ply.black_clock), colour: "c0" },
  ];
  const whole = game.volatility === null ? "" : `${(100 * game.volatility).toFixed(1)} in all`;
  return (
    <>
      <Panel title="Win, draw and loss by move">
        <Chart
          {...shared}
          label="Win, draw and loss"
          series={stacked}
          yText={(share) => percent(share, 0)}
          range={() => [0, 1]}
          height={190}
        />
      </Panel>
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
    </>
  );
}
