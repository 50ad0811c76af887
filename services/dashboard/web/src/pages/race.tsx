import { localTime, NONE, percent, points, result, score, stateName } from "../format";
import { API, useLive } from "../live";
import { Change, Panel, Table, Waiting } from "../parts/common";
import { QUOTE_HEAD, QuoteCells } from "../parts/quote";
import { go, here, Link, page, param } from "../route";
import type { Api } from "../types";
import { focusOn, RaceCharts } from "./race-charts";

export function Race({ event }: { event: Api["Summary"] }) {
  const race = useLive<Api["Race"]>("race");
  if (!race.data) return <Waiting for={race} />;
  return (
    <div class="race">
      <RaceCharts inPlay={race.data.state.startsWith("live")} />
      <Movers />
      <Standings race={race.data} teams={event.format === "olympiad"} />
    </div>
  );
}

function Movers() {
  const moves = useLive<Api["Movers"]>("movers").data?.moves ?? [];
  return (
    <Panel title="What moved the odds" class="movers">
      {!moves.length && (
        <p class="muted">No move has shifted them by half a point in this round.</p>
      )}
      <ol>
        {moves.map((move) => (
          <li key={`${move.game}/${move.ply}`}>
            <Link to={page("/game", { id: move.game, ply: move.ply })}>
              <span class="muted">
                {localTime(move.time)} · {move.white} – {move.black}
              </span>
              <span>
                <b>{move.result === "*" ? move.move : result(move.result)}</b>
                {move.changes.slice(0, 3).map(({ team, change }) => (
                  <span key={team} class="shift">
                    {team} <Change by={change} />
                  </span>
                ))}
              </span>
            </Link>
          </li>
        ))}
      </ol>
    </Panel>
  );
}

function Standings({ race, teams }: { race: Api["Race"]; teams: boolean }) {
  const market = race.other_quotes.length > 0 || race.teams.some((each) => each.quote);
  const focus = param("focus");
  const head = [teams ? "Team" : "Player", "P(win)", "Error", "Medal"];
  const final = [teams ? "Match points" : "Points", "Final mean", "Median", "80% band"];
  const runs = (count: number) => Math.round(count).toLocaleString();
  const aside = (
    <span class="muted">
      {runs(race.effective_runs)} effective runs of {runs(race.runs)}
      {race.overround !== null && ` · overround ${points(race.overround)} points`} ·{" "}
      <a href={page(`${API}/race.csv`, { theme: null })} download>
        CSV
      </a>
    </span>
  );
  return (
    <Panel title={stateName(race.state)} class="standings" aside={aside}>
      <Table head={[...head, ...(market ? QUOTE_HEAD : []), ...final]}>
        {race.teams.map((row) => (
          <tr
            key={row.team}
            class={row.team === focus ? "chosen" : ""}
            onClick={() => go(here(focusOn(row.team)))}
          >
            <th scope="row">
              <Link to={here(focusOn(row.team))}>{row.team}</Link>{" "}
              <Link to={page("/team", { name: row.team })} class="muted" title="Its prospects">
                {row.federation ?? ""} ›
              </Link>
            </th>
            <td>
              <b>{percent(row.p_win)}</b>
            </td>
            <td class="muted">±{(100 * row.p_win_se).toFixed(1)}</td>
            <td>{percent(row.p_medal)}</td>
            {market && <QuoteCells quote={row.quote} />}
            <td>{score(row.points)}</td>
            <td>{row.final?.mean.toFixed(1) ?? NONE}</td>
            <td>{row.final ? score(row.final.median) : NONE}</td>
            <td>{row.final ? `${score(row.final.low)}–${score(row.final.high)}` : NONE}</td>
          </tr>
        ))}
        {race.other_quotes.map((quote) => (
          <tr key={quote.outcome}>
            <th scope="row">{quote.outcome}</th>
            <td>{percent(quote.model)}</td>
            <td colSpan={2} />
            <QuoteCells quote={quote} />
            <td colSpan={4} />
          </tr>
        ))}
      </Table>
      {race.unmatched.length > 0 && (
        <p class="muted">Contracts that match no one: {race.unmatched.join(", ")}</p>
      )}
    </Panel>
  );
}
