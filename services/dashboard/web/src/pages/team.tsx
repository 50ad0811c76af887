import { NONE, percent, score } from "../format";
import { useLive } from "../live";
import { Chart } from "../parts/chart";
import { Bars, Figures, Panel, Table, TeamLink, Waiting } from "../parts/common";
import { go, here, Link, page, param } from "../route";
import type { Api } from "../types";
import { Opponents } from "./boards";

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

export function Team({ event }: { event: Api["Summary"] }) {
  const answer = useLive<Report>("team", { name: param("name") });
  const report = answer.data;
  if (!report) return <Waiting for={answer} />;
  const { standing, projection } = report;
  const unit = event.format === "olympiad" ? "match points" : "points";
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
      <Panel title={standing.team} aside={chooser}>
        <Figures
          of={{
            "Wins the event": `${percent(standing.p_win)} ± ${(100 * standing.p_win_se).toFixed(1)}`,
            "Top on points, or level": percent(standing.p_top_shared),
            Medal: percent(standing.p_medal),
            "Points so far": score(standing.points),
            "Expected in the end": standing.final?.mean.toFixed(1) ?? NONE,
          }}
        />
        {report.squad.length > 1 && (
          <p class="muted">{report.squad.map((p) => `${p.name} ${p.rating ?? ""}`).join(" · ")}</p>
        )}
      </Panel>
      {!projection && (
        <p class="waiting">The journal has only the headline odds for this moment.</p>
      )}
      <div class="grid">
        {projection && (
          <>
            <Panel title={`At least so many ${unit}`}>
              <Bars bars={bars(projection.p_mp_at_least, "≥ ")} />
            </Panel>
            <Panel title={`Final ${unit}`}>
              <Bars bars={bars(projection.p_mp, "")} />
            </Panel>
            <Panel title="Expected path and 80% band">
              <Path path={projection.path} />
            </Panel>
          </>
        )}
        {report.opponents.length > 0 && (
          <Panel title={`Likely opponents in round ${report.opponents_round ?? ""}`}>
            <Opponents opponents={report.opponents} />
          </Panel>
        )}
      </div>
      <div class="grid wide">
        {report.leaders.length > 0 && (
          <Panel title={`The leaders' final ${unit}`}>
            <HeatMap report={report} />
          </Panel>
        )}
        {report.meetings.length > 0 && <Results meetings={report.meetings} />}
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
    <Table head={["", "P(win)", ...places.map((n) => score(n * report.points_step))]}>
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

const Results = ({ meetings }: { meetings: Api["Meeting"][] }) => (
  <Panel title="Results">
    <Table head={["Opponent", "Round", "Score"]}>
      {meetings.map(({ round, opponent, score: own, conceded }) => (
        <tr key={round}>
          <th scope="row">{opponent ? <TeamLink team={opponent} /> : "Bye"}</th>
          <td>
            <Link to={page("/boards", { round })}>{round}</Link>
          </td>
          <td>{own === null || conceded === null ? NONE : `${score(own)}–${score(conceded)}`}</td>
        </tr>
      ))}
    </Table>
  </Panel>
);
