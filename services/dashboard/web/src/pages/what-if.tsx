import { useEffect, useState } from "preact/hooks";
import { roundName, stateName } from "../event";
import { localTime, percent } from "../format";
import { ask, useLive, type Answer } from "../live";
import { Change, Choices, Panel, Table, TeamLink, Waiting } from "../parts/common";
import { go, here, Link, param, withQuery } from "../route";
import "../styles/what-if.css";
import type { Api } from "../types";
import { inWords, pinOf, pinsBut, pinsNow, withPins } from "./what-if-pins";

const RESULTS = ["win", "draw", "loss"];
const WORTH_SHOWING = 0.001;
const SETTLE_MS = 200; // so that a quick run of clicks makes one question

export function WhatIf({ event }: { event: Api["Summary"] }) {
  const past = param("state") === "live" ? null : param("state");
  const [kind, number] = (past ?? event.state ?? "pre").split("-");
  const first = Number(number ?? 0) + Number(kind !== "live");
  const last = Math.max(event.rounds ?? 0, event.round);
  if (!event.computing) return <NoSimulator after={first - 1} last={last} />;
  if (first > last)
    return (
      <p class="waiting">
        The event is over, so nothing is left to pin. Choose an earlier moment above.
      </p>
    );
  return (
    <div class="grid wide what-if">
      <div class="stack">
        <Matches round={first} name={roundName(event, first)} />
        <AnyRound first={first} last={last} who={event.has_teams ? "team" : "player"} />
      </div>
      <Outcome pins={pinsNow()} moment={past && stateName(event, past)} />
    </div>
  );
}

function NoSimulator({ after, last }: { after: number; last: number }) {
  const pins = pinsNow().length ? pinsNow() : ["NAME=win"];
  const quoted = pins.map((pin) => `--pin '${pin.replaceAll("'", "'\\''")}'`).join(" ");
  return (
    <Panel title="A what-if needs the simulator" class="what-if">
      <p>
        This is a saved run, and nothing is being computed, so results cannot be pinned here. The
        other pages show the odds as they were. In a terminal, this gives the odds with your pins:
      </p>
      <code>
        plyodds simulate EVENT --after-round {Math.min(after, last - 1)} {quoted}
      </code>
    </Panel>
  );
}

function Matches({ round, name }: { round: number; name: string }) {
  const all = param("all");
  const answer = useLive<Api["Boards"]>("boards", { round, all });
  const aside = <Link to={here({ all: all ? null : 1 })}>{all ? "Contenders" : "Show all"}</Link>;
  return (
    <Panel title={`Pin results: ${name.toLowerCase()}`} aside={aside}>
      {!answer.data && <Waiting for={answer} />}
      {answer.data?.matches.map(
        (match) => !match.finished && <Match key={match.table} round={round} match={match} />,
      )}
    </Panel>
  );
}

function Match({ round, match }: { round: number; match: Api["MatchCard"] }) {
  const [top, bottom] = [match.top.team, match.bottom.team];
  const others = pinsBut(round, [top, bottom]);
  // Each result can be pinned from either side, and the first names what its button says.
  const results = [
    { text: top, pins: [pinOf(round, top, "win"), pinOf(round, bottom, "loss")] },
    { text: "Draw", pins: [pinOf(round, top, "draw"), pinOf(round, bottom, "draw")] },
    { text: bottom, pins: [pinOf(round, bottom, "win"), pinOf(round, top, "loss")] },
  ];
  const chosen = results.findIndex(({ pins }) => pins.some((pin) => pinsNow().includes(pin)));
  const options = results.map(({ text, pins }, n) => ({
    value: String(n),
    to: withPins(n === chosen ? others : [...others, ...pins.slice(0, 1)]),
    text: (
      <>
        {text} {match.odds && <small>{percent(match.odds[n], 0)}</small>}
      </>
    ),
  }));
  return (
    <div class="pins">
      <Choices
        label={`${top} against ${bottom}`}
        chosen={String(chosen)}
        options={options.filter((_, n) => n === chosen || match.odds?.[n] !== 0)}
      />
    </div>
  );
}

function AnyRound({ first, last, who }: { first: number; last: number; who: string }) {
  const teams = useLive<Api["TeamReport"]>("team").data?.teams ?? [];
  const fields = {
    round: Array.from({ length: last - first + 1 }, (_, n) => String(first + n)),
    [who]: teams.toSorted(),
    result: RESULTS,
  };
  const add = (submit: SubmitEvent) => {
    submit.preventDefault();
    const form = new FormData(submit.target as HTMLFormElement);
    const value = (name: string) => form.get(name) as string;
    const [round, name] = [value("round"), value(who)];
    go(withPins([...pinsBut(round, [name]), pinOf(round, name, value("result"))]));
  };
  return (
    <Panel title="Pin a result in any round">
      <form onSubmit={add}>
        {Object.entries(fields).map(([name, values]) => (
          <label key={name}>
            {name}
            <select name={name}>
              {values.map((value) => (
                <option key={value} value={value}>
                  {value}
                </option>
              ))}
            </select>
          </label>
        ))}
        <button>Pin</button>
      </form>
    </Panel>
  );
}

function Outcome({ pins, moment }: { pins: string[]; moment: string | null }) {
  const [answer, setAnswer] = useState<Answer<Api["Answer"]>>({});
  const [attempt, setAttempt] = useState(0);
  const path = withQuery("what-if", {
    event: param("event"),
    run: param("run"),
    state: param("state"),
  });
  const body = JSON.stringify({ pins });
  useEffect(() => {
    setAnswer({});
    if (!pins.length) return;
    let wanted = true;
    const timer = setTimeout(() => {
      const options = { method: "POST", body, headers: { "Content-Type": "application/json" } };
      void ask<Api["Answer"]>(path, options).then((reply) => wanted && setAnswer(reply));
    }, SETTLE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [path, body, attempt]);

  const title = "The odds with these results";
  if (!pins.length)
    return (
      <Panel title={title} class="outcome">
        <p class="muted">Pin a result, and the rest of the event is simulated around it.</p>
      </Panel>
    );
  const found = answer.data;
  const again = <button onClick={() => setAttempt(attempt + 1)}>Work it out again</button>;
  return (
    <Panel title={title} aside={again} class="outcome">
      <p class="controls">
        {pins.map((pin) => (
          <Link key={pin} class="button" title="Unpin" to={withPins(pins.filter((p) => p !== pin))}>
            {inWords(pin)} ×
          </Link>
        ))}
      </p>
      {found ? <Shifts answer={found} moment={moment} /> : <Waiting for={answer} />}
    </Panel>
  );
}

const Shifts = ({ answer, moment }: { answer: Api["Answer"]; moment: string | null }) => (
  <>
    <Table head={["", "P(win)", "If so", "Change", "Error", "Medal if so"]}>
      {answer.teams
        .filter((row) => Math.max(row.p_win, row.p_win_now) >= WORTH_SHOWING)
        .toSorted((a, b) => Math.abs(b.change) - Math.abs(a.change))
        .map((row) => (
          <tr key={row.team}>
            <th scope="row">
              <TeamLink team={row.team} />
            </th>
            <td>{percent(row.p_win_now)}</td>
            <td>
              <b>{percent(row.p_win)}</b>
            </td>
            <td>
              <Change by={row.change} />
            </td>
            <td class="muted">±{(100 * row.change_se).toFixed(1)}</td>
            <td>{percent(row.p_medal)}</td>
          </tr>
        ))}
    </Table>
    <p class="muted">
      Both columns are of one moment:{" "}
      {moment?.toLowerCase() ?? `the boards at ${localTime(answer.time)}`}. Each is from{" "}
      {answer.runs.toLocaleString()} runs.
    </p>
  </>
);
