import { useEffect, useState } from "preact/hooks";
import { localTime, percent } from "../format";
import { ask, useLive, type Answer } from "../live";
import { Change, Choices, Panel, Table, TeamLink, Waiting } from "../parts/common";
import { address, go, here, Link, param, withQuery } from "../route";
import type { Api } from "../types";

const RESULTS = ["win", "draw", "loss"];
const WORTH_SHOWING = 0.001;
const SETTLE_MS = 200; // so that a quick run of clicks makes one question

function withPins(pins: string[]): string {
  const params = new URLSearchParams(address.value.searchParams);
  params.delete("pin");
  for (const pin of pins) params.append("pin", pin);
  return withQuery("/what-if", {}, params);
}

/** The pins with this one in place of any other on the same match, or without it if it is there. */
function toggled(pins: string[], subject: string, result: string): string {
  const pin = `${subject}=${result}`;
  const others = pins.filter((each) => !each.startsWith(`${subject}=`));
  return withPins(pins.includes(pin) ? others : [...others, pin]);
}

export function WhatIf({ event }: { event: Api["Summary"] }) {
  const pins = address.value.searchParams.getAll("pin");
  const first = event.round + Number(!event.state?.startsWith("live"));
  if (first > (event.rounds ?? 0))
    return <p class="waiting">The event is over: nothing is left to pin.</p>;
  return (
    <div class="grid wide">
      <div class="stack">
        <Matches round={first} pins={pins} />
        <AnyRound first={first} last={event.rounds ?? first} pins={pins} />
      </div>
      <Outcome pins={pins} />
    </div>
  );
}

function Matches({ round, pins }: { round: number; pins: string[] }) {
  const all = param("all");
  const answer = useLive<Api["Boards"]>("boards", { round, all, state: null });
  const aside = <Link to={here({ all: all ? null : 1 })}>{all ? "Contenders" : "Show all"}</Link>;
  return (
    <Panel title={`Pin results of round ${round}`} aside={aside}>
      {!answer.data && <Waiting for={answer} />}
      {answer.data?.matches.map(({ top, bottom, odds, table }) => {
        const subject = `${round}:${top.team}`;
        const names = [top.team, "Draw", bottom.team];
        return (
          odds && (
            <div class="pins" key={table}>
              <Choices
                label={`${top.team} against ${bottom.team}`}
                chosen={RESULTS.find((result) => pins.includes(`${subject}=${result}`)) ?? ""}
                options={RESULTS.map((value, n) => ({
                  value,
                  to: toggled(pins, subject, value),
                  text: (
                    <>
                      {names[n]} <small>{percent(odds[n], 0)}</small>
                    </>
                  ),
                }))}
              />
            </div>
          )
        );
      })}
    </Panel>
  );
}

function AnyRound({ first, last, pins }: { first: number; last: number; pins: string[] }) {
  const teams = useLive<Api["TeamReport"]>("team", { state: null }).data?.teams ?? [];
  const fields = {
    round: Array.from({ length: last - first + 1 }, (_, n) => String(first + n)),
    team: teams.toSorted(),
    result: RESULTS,
  };
  const add = (submit: SubmitEvent) => {
    submit.preventDefault();
    const form = new FormData(submit.target as HTMLFormElement);
    const value = (name: string) => form.get(name) as string;
    go(toggled(pins, `${value("round")}:${value("team")}`, value("result")));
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

function Outcome({ pins }: { pins: string[] }) {
  const [answer, setAnswer] = useState<Answer<Api["Answer"]>>({});
  const [attempt, setAttempt] = useState(0);
  const body = JSON.stringify({ pins });
  useEffect(() => {
    setAnswer({});
    if (!pins.length) return;
    let wanted = true;
    const timer = setTimeout(() => {
      const options = { method: "POST", body, headers: { "Content-Type": "application/json" } };
      void ask<Api["Answer"]>(withQuery("what-if", { event: param("event") }), options).then(
        (reply) => wanted && setAnswer(reply),
      );
    }, SETTLE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [body, attempt]);

  const title = "The odds with these results";
  if (!pins.length)
    return (
      <Panel title={title}>
        <p class="muted">Pin a result, and the rest of the event is simulated around it.</p>
      </Panel>
    );
  const found = answer.data;
  const again = <button onClick={() => setAttempt(attempt + 1)}>Work it out again</button>;
  return (
    <Panel title={title} aside={again}>
      <p class="controls">
        {pins.map((pin) => (
          <Link key={pin} class="button" title="Unpin" to={withPins(pins.filter((p) => p !== pin))}>
            {pin} ×
          </Link>
        ))}
      </p>
      {found ? <Shifts answer={found} /> : <Waiting for={answer} />}
    </Panel>
  );
}

const Shifts = ({ answer }: { answer: Api["Answer"] }) => (
  <>
    <Table head={["", "P(win) now", "If so", "Change", "Error", "Medal if so"]}>
      {answer.teams
        .filter((row) => Math.max(row.p_win, row.p_win_now) >= WORTH_SHOWING)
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
      {answer.runs.toLocaleString()} runs, from the boards as they stood at {localTime(answer.time)}
      .
    </p>
  </>
);
