import { stateName } from "../event";
import { useLive } from "../live";
import { Panel, Waiting } from "../parts/common";
import { here, Link, param } from "../route";
import type { Api } from "../types";
import { Bracket } from "./bracket";
import { Crosstable } from "./crosstable";

export function Standings({ event }: { event: Api["Summary"] }) {
  const all = param("all");
  const answer = useLive<Api["Standings"]>("standings", { all });
  const table = answer.data;
  if (!table) return <Waiting for={answer} />;
  return (
    <>
      <h1>{table.finished ? "Final standings" : stateName(event, table.state)}</h1>
      {table.stages.toReversed().map((stage) => (
        <Panel key={stage.rounds[0]} title={stage.name}>
          {stage.kind === "knock-out" ? (
            <Bracket rounds={stage.bracket} />
          ) : (
            <Crosstable table={table} stage={stage} event={event} />
          )}
        </Panel>
      ))}
      {event.has_points && (table.hidden > 0 || all) && (
        <Link class="button" to={here({ all: all ? null : 1 })}>
          {all ? "Show the leaders only" : `Show all (${table.hidden} more)`}
        </Link>
      )}
    </>
  );
}
