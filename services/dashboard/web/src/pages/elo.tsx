import { useEffect, useState } from "preact/hooks";
import { NONE, percent, signed } from "../format";
import { ask, type Answer } from "../live";
import { Figures, Panel, Waiting, WdlBar } from "../parts/common";
import { go, here, param, withQuery } from "../route";
import type { Api } from "../types";

const FIELDS = {
  rating: { label: "Rating", usual: "2700" },
  opponents: { label: "Opponents, one for each game", usual: "2500" },
  score: { label: "Points scored", usual: "" },
  k: { label: "K factor", usual: "10" },
};

export function Elo() {
  const value = (name: keyof typeof FIELDS) => param(name) ?? FIELDS[name].usual;
  const side = param("colour") ?? "either";
  const opponents = value("opponents").match(/[^\s,;]+/g) ?? [];
  const path = withQuery(
    "elo",
    { rating: value("rating"), k: value("k"), score: value("score") || null, colour: side },
    new URLSearchParams(opponents.map((each) => ["opponent", each])),
  );
  const [answer, setAnswer] = useState<Answer<Api["EloReport"]>>({});
  useEffect(() => {
    let wanted = true;
    void ask<Api["EloReport"]>(path).then((reply) => wanted && setAnswer(reply));
    return () => (wanted = false);
  }, [path]);
  const set = (name: string, to: string) => go(here({ [name]: to }), true);
  return (
    <Panel title="Elo calculator">
      <form onSubmit={(submit) => submit.preventDefault()}>
        {Object.entries(FIELDS).map(([name, { label, usual }]) => (
          <label key={name}>
            {label}
            <input value={param(name) ?? usual} onInput={(e) => set(name, e.currentTarget.value)} />
          </label>
        ))}
        <label>
          Colour
          <select value={side} onChange={(e) => set("colour", e.currentTarget.value)}>
            <option>either</option>
            <option>white</option>
            <option>black</option>
          </select>
        </label>
      </form>
      {answer.data ? <Report report={answer.data} /> : <Waiting for={answer} />}
    </Panel>
  );
}

function Report({ report }: { report: Api["EloReport"] }) {
  const expected = { "Expected score": percent(report.expected) };
  const beforehand = {
    "If won / drawn / lost": report.change_if.map((each) => signed(each)).join(" / "),
  };
  const afterwards = {
    "Rating change": signed(report.change),
    Performance: report.performance?.toFixed(0) ?? NONE,
    "By the linear formula": report.performance_linear?.toFixed(0) ?? NONE,
  };
  return (
    <>
      <Figures of={{ ...expected, ...(report.change === null ? beforehand : afterwards) }} />
      <h3>Win, draw and loss, as fitted to real games</h3>
      <WdlBar odds={report.odds} names={["Win", "Draw", "Loss"]} />
    </>
  );
}
