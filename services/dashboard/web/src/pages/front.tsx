// The front page: every event in the journal, and each run of it.
import { NONE, percent } from "../format";
import { useLive } from "../live";
import { Origin, Panel, Table, Waiting } from "../parts/common";
import { Link, page } from "../route";
import type { Api } from "../types";

export function Front() {
  const answer = useLive<Api["Runs"]>("runs", { event: null, run: null, state: null });
  if (!answer.data) return <Waiting for={answer} />;
  if (!answer.data.events.length) return <p class="waiting">This journal is empty so far.</p>;
  return (
    <div class="stack">
      {answer.data.events.map(({ event, name, origin, runs }) => (
        <Panel key={event} title={name} aside={<Origin of={origin} />}>
          <Table head={["Run", "Favourite"]}>
            {runs.map((run) => (
              <Run key={run.run} event={event} run={run} />
            ))}
          </Table>
        </Panel>
      ))}
    </div>
  );
}

function Run({ event, run }: { event: string; run: Api["ListedRun"] }) {
  const { updater, games, games_finished } = run.pulse;
  const started = new Date(1000 * run.started);
  return (
    <tr>
      <th scope="row">
        <Link to={page("/", { event, run: run.run, state: null })}>{roundsOf(run)}</Link>
        <div class="muted">
          {games_finished} of {games} games over, {updater}
        </div>
        <div class="muted">
          Started {started.toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}
        </div>
      </th>
      <td>
        {run.favourite ?? NONE}
        {run.favourite && <div>{percent(run.p_win, 0)}</div>}
      </td>
    </tr>
  );
}

function roundsOf({ rounds }: Api["ListedRun"]): string {
  if (rounds.length > 1) return `Rounds ${rounds[0]} to ${rounds.at(-1)}`;
  return rounds.length ? `Round ${rounds[0]}` : "Before play";
}
