import { localTime, points } from "../format";
import { useLive } from "../live";
import { Chart, type Mark, type Series } from "../parts/chart";
import { Bars, Choices, Panel, Waiting } from "../parts/common";
import { go, here, Link, page, param } from "../route";
import type { Api } from "../types";
import { moveText, players } from "./movers";

type History = Api["History"];

const WINDOWS = {
  "15m": "15 min",
  "1h": "1 h",
  "3h": "3 h",
  round: "Round",
  tournament: "Tournament",
};
const SHORT = ["15m", "1h", "3h"];
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 360, 1440].map((minutes) => 60 * minutes);
const COLOURS = 8;
const OUTSIDERS_TOP = 0.1;
const FIRST_NAMED = 12;

export const CHARTS = ".race-charts";
export const focusOn = (team: string) => ({ focus: param("focus") === team ? null : team });

/** By starting number, so that a line keeps its colour when it overtakes another. */
function coloured(lines: Api["Line"][], first = 0): Series[] {
  const seeded = lines.toSorted((a, b) => a.number - b.number);
  return lines.map((line) => ({
    name: line.team,
    values: line.p_win,
    colour: `c${(first + seeded.indexOf(line)) % COLOURS}`,
  }));
}

function withBook(line: Api["Focused"]): Series[] {
  const book = Object.entries({ Bid: line.bid, Ask: line.ask })
    .filter(([, values]) => values.some((price) => price !== null))
    .map(([name, values]) => ({ name, values, colour: "muted", dashed: true, stepped: true }));
  return [...coloured([line]), ...book];
}

function sinceStart(series: Series): Series {
  const first = series.values.find((value) => value !== null) ?? 0;
  return {
    ...series,
    values: series.values.map((value) => (value === null ? null : value - first)),
  };
}

function padded(low: number, high: number): [number, number] {
  const margin = Math.max((high - low) / 10, 0.002);
  return [low - margin, high + margin];
}

function withinCertainty(low: number, high: number): [number, number] {
  const [from, to] = padded(low, high);
  return [Math.max(from, 0), Math.min(to, 1)];
}

/** Each of the biggest moves, on the line that it moved most. */
function marksOn(series: Series[], { x, times, axis }: History, movers: Api["Movers"]): Mark[] {
  return movers.biggest.flatMap((move, n) => {
    const inRound = (at: number) => axis === "time" || (x[at] ?? 0) > movers.round - 1;
    const index = times.findIndex((time, at) => inRound(at) && time >= move.time);
    const y = move.changes
      .toSorted((a, b) => Math.abs(b.change) - Math.abs(a.change))
      .map(({ team }) => series.find((each) => each.name === team)?.values[index])
      .find((value) => value != null);
    if (index < 1 || y == null) return [];
    const onPick = () => go(page("/game", { id: move.game, ply: move.ply }));
    return { index, y, number: n + 1, title: `${moveText(move)} in ${players(move)}`, onPick };
  });
}

export function RaceCharts({ race, movers }: { race: Api["Race"]; movers: Api["Movers"] }) {
  if (race.state !== "pre")
    return <OverTime inPlay={race.state.startsWith("live")} movers={movers} />;
  const bars = race.teams.slice(0, FIRST_NAMED).map((t) => ({ label: t.team, share: t.p_win }));
  return (
    <Panel title="Chance of winning" class="race-charts">
      <Bars bars={bars} />
    </Panel>
  );
}

function OverTime({ inPlay, movers }: { inPlay: boolean; movers: Api["Movers"] }) {
  const offered = Object.entries(WINDOWS).filter(
    ([each]) => movers.priced || !SHORT.includes(each),
  );
  const usual = movers.priced ? "round" : "tournament";
  const window = offered.find(([each]) => each === param("window"))?.[0] ?? usual;
  const answer = useLive<History>("history", { window, focus: param("focus") });
  const history = answer.data;
  // Lines that each start from nought could not be compared with the market's.
  const switchable = inPlay && SHORT.includes(window) && !history?.focus;
  const change = switchable && param("show") !== "levels";
  const controls = (
    <div class="controls">
      {switchable && (
        <Choices
          label="Scale"
          chosen={change ? "change" : "levels"}
          options={[
            { value: "change", text: "Change", to: here({ show: null }) },
            { value: "levels", text: "Levels", to: here({ show: "levels" }) },
          ]}
        />
      )}
      <Choices
        label="Window"
        chosen={window}
        options={offered.map(([value, text]) => ({
          value,
          text,
          to: here({ window: value }),
        }))}
      />
    </div>
  );

  function chart(shown: History, label: string, series: Series[], top?: number) {
    const { x, axis } = shown;
    const drawn = change ? series.map(sinceStart) : series;
    const byRound = (round: number) =>
      Number.isInteger(round) ? (round ? `R${round}` : "Start") : `During R${Math.ceil(round)}`;
    return (
      <Chart
        label={label}
        x={x}
        series={drawn}
        marks={top ? [] : marksOn(drawn, shown, movers)}
        xText={axis === "time" ? (time) => localTime(time) : byRound}
        xSteps={axis === "time" ? TIME_STEPS : undefined}
        yText={
          change ? (share) => points(share) : (share) => `${Number((100 * share).toFixed(1))}%`
        }
        range={change ? padded : top ? () => [0, top] : withinCertainty}
        xRoom={70}
        height={top ? 140 : 320}
        onSeries={(name) => go(here(focusOn(history?.focus?.team ?? name)))}
      />
    );
  }

  const title = change ? "Change in the chance of winning, in points" : "Chance of winning";
  return (
    <Panel title={title} class="race-charts" aside={controls}>
      {!history ? (
        <Waiting for={answer} />
      ) : (
        <>
          {history.focus ? (
            <>
              <h3>
                {history.focus.team} <Link to={here({ focus: null })}>show all</Link>
              </h3>
              {chart(history, history.focus.team, withBook(history.focus))}
            </>
          ) : (
            <>
              <h3>Favourites</h3>
              {chart(history, "Favourites", coloured(history.favourites))}
            </>
          )}
          {!history.focus && history.outsiders.length > 0 && (
            <>
              <h3>Outsiders</h3>
              {chart(
                history,
                "Outsiders",
                coloured(history.outsiders, history.favourites.length),
                OUTSIDERS_TOP,
              )}
            </>
          )}
        </>
      )}
    </Panel>
  );
}
