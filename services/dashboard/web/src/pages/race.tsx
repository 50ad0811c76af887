import { roundName, stateName } from "../event";
import { localTime, NONE, percent, points, score } from "../format";
import { API, useLive } from "../live";
import { Age, Change, Panel, Table, Waiting } from "../parts/common";
import { MARKET_HEAD, marketCells } from "../parts/quote";
import { go, here, Link, page, param } from "../route";
import { reveal } from "../scroll";
import type { Api } from "../types";
import { Movers } from "./movers";
import { CHARTS, focusOn, RaceCharts } from "./race-charts";

interface Props {
  race: Api["Race"];
  event: Api["Summary"];
}

const LEADERS = 5;
const WORTH_NAMING = 0.005;

export function Race({ event }: { event: Api["Summary"] }) {
  const answer = useLive<Api["Race"]>("race");
  const movers = useLive<Api["Movers"]>("movers").data;
  const race = answer.data;
  if (!race || !movers) return <Waiting for={answer} />;
  return (
    <div class="race">
      <Leaders race={race} />
      <RaceCharts race={race} movers={movers} />
      <Movers movers={movers} round={roundName(event, movers.round)} />
      <OddsTable race={race} event={event} />
    </div>
  );
}

const PLACES = ["First", "Second", "Third", "Fourth", "Fifth"];
const place = (rank: number | null, p_win: number) =>
  p_win === 1 ? "Winner" : PLACES[(rank ?? 0) - 1];

function Leaders({ race }: { race: Api["Race"] }) {
  const leaders = race.teams
    .filter(
      (each) =>
        (race.finished && each.rank) || Math.max(each.p_win, each.p_before ?? 0) >= WORTH_NAMING,
    )
    .slice(0, LEADERS);
  return (
    <div class="leaders">
      {leaders.map(({ team, rank, p_win, p_before }) => (
        <Link
          key={team}
          class="panel"
          to={here(focusOn(team))}
          current={team === param("focus")}
          shows={CHARTS}
        >
          <span>{team}</span>
          <b>{(race.finished && place(rank, p_win)) || percent(p_win)}</b>
          {p_before !== null && Boolean(p_before || p_win) && (
            <span class="muted">
              <Change by={p_win - p_before} /> this round
            </span>
          )}
        </Link>
      ))}
    </div>
  );
}

const band = ({ low, high }: Api["FinalPoints"]) => [...new Set([low, high])].map(score).join("–");

function OddsTable({ race, event }: Props) {
  const { finished } = race;
  const market = !finished && race.teams.some((each) => each.quote);
  const final = !finished && event.has_points && race.projected_at !== null;
  const medals = !finished && race.teams.length > 3;
  const ranked =
    race.state !== "pre" && (finished || event.has_points) && race.teams.some((each) => each.rank);
  const head = [
    event.has_teams ? "Team" : "Player",
    ...(finished ? [] : ["Title"]),
    ...(ranked ? ["Rank"] : []),
    ...(event.has_points ? [event.has_teams ? "Match points" : "Points"] : []),
    ...(medals ? [event.has_teams ? "Medal" : "Top three"] : []),
    ...(final
      ? [
          <>
            Final points <Age of={race.projected_at} now={race.time} />
          </>,
          "80% band",
        ]
      : []),
    ...(market ? MARKET_HEAD : []),
  ];
  const runs = (count: number) => Math.round(count).toLocaleString();
  const notes = [
    race.state.startsWith("live") && `as of ${localTime(race.time, "medium")}`,
    Boolean(race.p_playoff) && `play-off ${percent(race.p_playoff)}`,
    `${runs(race.effective_runs)} effective runs of ${runs(race.runs)}`,
    race.overround !== null && `overround ${points(race.overround)} points`,
  ];
  const aside = (
    <span class="muted">
      {!finished && notes.map((note) => note && `${note} · `)}
      <a href={page(`${API}/race.csv`, { theme: null })} download>
        CSV
      </a>
    </span>
  );
  const focus = (team: string) => {
    go(here(focusOn(team)));
    reveal(CHARTS);
  };
  return (
    <Panel
      title={finished && ranked ? "Final standings" : stateName(event, race.state)}
      class="standings"
      aside={aside}
    >
      <Table head={head} class={finished ? "narrow" : ""}>
        {race.teams.map((row) => (
          <tr
            key={row.team}
            class={row.team === param("focus") ? "chosen" : ""}
            onClick={() => focus(row.team)}
          >
            <th scope="row">
              <Link to={here(focusOn(row.team))} shows={CHARTS}>
                {row.team}
              </Link>{" "}
              <Link
                to={page(event.has_teams ? "/team" : "/player", { name: row.team })}
                class="muted"
                title="Results and prospects"
              >
                {row.federation ?? ""} ›
              </Link>
            </th>
            {!finished && (
              <td>
                <b>{percent(row.p_win)}</b>{" "}
                <small class="muted">±{(100 * row.p_win_se).toFixed(1)}</small>
              </td>
            )}
            {ranked && <td>{row.rank ?? NONE}</td>}
            {event.has_points && <td>{score(row.points)}</td>}
            {medals && <td>{percent(row.p_medal)}</td>}
            {final && (
              <>
                <td>{row.final?.mean.toFixed(1) ?? NONE}</td>
                <td>{row.final ? band(row.final) : NONE}</td>
              </>
            )}
            {market && marketCells(row.quote).map((cell, n) => <td key={n}>{cell}</td>)}
          </tr>
        ))}
      </Table>
    </Panel>
  );
}
