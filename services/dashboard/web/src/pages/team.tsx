import { roundName } from "../event";
import { NONE, percent, score } from "../format";
import { useLive } from "../live";
import { Chart } from "../parts/chart";
import { Age, Bars, Figures, Panel, Table, TeamLink, Waiting } from "../parts/common";
import { go, here, Link, page, param } from "../route";
import type { Api } from "../types";
import { Opponents } from "./boards";
import { OwnGames, outcomeClass } from "./crosstable";

type Report = Api["TeamReport"];

const WORTH_SHOWING = 0.002;

/** The places of a distribution, from the first to the last at which any has weight. */
function span(...distributions: number[][]): number[] {
  const places = distributions.flatMap((all) =>
    all.flatMap((p, n) => (p >= WORTH_SHOWING ? n : [])),
  );
  const low = Math.min(...places);
  return Array.from({ length: Math.max(...places) - low + 1 }, (_, n) => low + n);
}

const stageReached = (left: number) =>
  ({ 2: "Final", 4: "Semi-finals", 8: "Quarter-finals" })[left] ?? `Last ${left}`;

export function Team({ event }: { event: Api["Summary"] }) {
  const answer = useLive<Report>("team", { name: param("name") });
  const report = answer.data;
  if (!report) return <Waiting for={answer} />;
  const { standing, finished } = report;
  const projection = finished ? null : report.projection;
  const unit = event.has_teams ? "match points" : "points";
  const age = <Age of={report.projected_at} now={report.time} />;
  const player = event.has_teams ? undefined : report.squad[0];
  const reach = Object.entries(projection?.p_reach ?? {}).reverse();
  const bars = (chances: number[], prefix: string) =>
    span(projection?.p_mp ?? []).map((n) => ({
      label: prefix + score(n * report.points_step),
      share: chances[n] ?? 0,
    }));
  const chooser = (
    <select
      aria-label="Show another"
      value={standing.team}
      onChange={(e) => go(here({ name: e.currentTarget.value }))}
    >
      {report.teams.map((team) => (
        <option key={team} value={team}>
          {team}
        </option>
      ))}
    </select>
  );
  return (
    <>
      <section class="panel" aria-label={standing.team}>
        <div class="heading">
          <h1>
            {standing.team}{" "}
            <span class="muted">
              {[player?.title, player?.rating, standing.federation].filter(Boolean).join(" · ")}
            </span>
          </h1>
          {chooser}
        </div>
        <Figures
          of={{
            [finished ? "Final rank" : "Rank"]: report.meetings.length > 0 && standing.rank,
            [finished ? "Points" : "Points so far"]: event.has_points && score(standing.points),
            ...(!finished && {
              "Wins the event": `${percent(standing.p_win)} ± ${(100 * standing.p_win_se).toFixed(1)}`,
              "Top on points, or level": event.has_points && percent(standing.p_top_shared),
              [event.has_teams ? "Medal" : "Top three"]:
                report.teams.length > 3 && percent(standing.p_medal),
            }),
          }}
        />
        {report.squad.length > 1 && (
          <p class="muted">{report.squad.map((p) => `${p.name} ${p.rating ?? ""}`).join(" · ")}</p>
        )}
      </section>
      {!projection && !finished && (
        <p class="muted">
          {report.projected_at === null
            ? "The journal has only the headline odds for this moment."
            : "A result has just come in, and the final points are being worked out again."}
        </p>
      )}
      <div class="grid">
        {reach.length > 0 && (
          <Panel title="Chance of reaching" aside={age}>
            <Bars bars={reach.map(([left, share]) => ({ label: stageReached(+left), share }))} />
          </Panel>
        )}
        {projection && event.has_points && (
          <>
            <Panel title={`At least so many ${unit}`} aside={age}>
              <Bars bars={bars(projection.p_mp_at_least, "≥ ")} />
            </Panel>
            <Panel title={`Final ${unit}`} aside={age}>
              <Bars bars={bars(projection.p_mp, "")} />
              <p class="muted">{projection.mean_mp.toFixed(1)} expected</p>
            </Panel>
            <Panel title="Expected path and 80% band" aside={age}>
              <Path path={projection.path} />
            </Panel>
          </>
        )}
        {report.opponents.length > 0 && (
          <Panel title={`Likely opponents in round ${report.opponents_round ?? ""}`} aside={age}>
            <Opponents opponents={report.opponents} />
          </Panel>
        )}
      </div>
      <div class="grid wide">
        {report.meetings.length > 0 && <Results meetings={report.meetings} event={event} />}
        {report.leaders.length > 0 && event.has_points && !finished && (
          <Panel title={`The leaders' final ${unit}`} aside={age}>
            <HeatMap report={report} />
          </Panel>
        )}
      </div>
    </>
  );
}

const Path = ({ path }: { path: Api["PathPoint"][] }) => (
  <Chart
    label="Expected points after each round"
    x={path.map((point) => point.round)}
    series={[
      { name: "High", values: path.map((point) => point.high), colour: "band" },
      { name: "Low", values: path.map((point) => point.low), colour: "band" },
      { name: "Mean", values: path.map((point) => point.mean), colour: "c0" },
    ]}
    band={[0, 1]}
    xText={(round) => `R${round}`}
    yText={(value) => String(Number(value.toFixed(1)))}
    height={190}
  />
);

function HeatMap({ report }: { report: Report }) {
  const places = span(...report.leaders.map((leader) => leader.p_mp));
  return (
    <Table head={["", "Title", ...places.map((n) => score(n * report.points_step))]}>
      {report.leaders.map(({ team, p_win, p_mp }) => (
        <tr key={team} class={team === report.standing.team ? "chosen" : ""}>
          <th scope="row">
            <TeamLink team={team} />
          </th>
          <td>{percent(p_win)}</td>
          {places.map((n) => (
            <td key={n} class="heat" style={{ "--heat": Math.sqrt(p_mp[n] ?? 0) }}>
              {(p_mp[n] ?? 0) >= 0.005 && percent(p_mp[n], 0)}
            </td>
          ))}
        </tr>
      ))}
    </Table>
  );
}

const Results = ({ meetings, event }: { meetings: Api["Meeting"][]; event: Api["Summary"] }) => (
  <Panel title="Results">
    <Table head={["Opponent", "Round", ...(event.has_teams ? [] : ["Games"]), "Score"]}>
      {meetings.map((meeting) => {
        const { round, opponent, score: own, conceded, unplayed } = meeting;
        return (
          <tr key={round}>
            <th scope="row">
              {opponent && <TeamLink team={opponent} />} <span class="muted">{unplayed}</span>
            </th>
            <td>
              <Link to={page("/boards", { round })}>{roundName(event, round)}</Link>
            </td>
            {!event.has_teams && (
              <td>
                <OwnGames games={meeting.games} />
              </td>
            )}
            <td class={outcomeClass(meeting)}>
              {own === null || conceded === null ? NONE : `${score(own)}–${score(conceded)}`}
            </td>
          </tr>
        );
      })}
    </Table>
  </Panel>
);
