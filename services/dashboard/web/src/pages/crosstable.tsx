// One stage's results: by opponent in a round robin, and by round in a Swiss or a match.
import { roundName } from "../event";
import { NONE, percent, score, surname } from "../format";
import { Table, TeamLink } from "../parts/common";
import { Link, page } from "../route";
import type { Api } from "../types";

type Meeting = Api["Meeting"];
type Entry = Api["Entry"];

interface Props {
  table: Api["Standings"];
  stage: Api["StageResults"];
  event: Api["Summary"];
}

interface Column {
  head: string;
  holds: (meeting: Meeting) => boolean;
  /** The one row that has no cell here. */
  own?: string;
}

const NO_OPPONENT = {
  bye: "bye",
  "half-point bye": "½ bye",
  "full-point bye": "1 bye",
  absent: NONE,
  forfeit: NONE,
};

export function outcomeClass({ score: own, conceded }: Meeting): string {
  if (own === null || conceded === null || own === conceded) return "";
  return own > conceded ? "up" : "down";
}

/** A player's games in one tie, each on the colour that they had. */
export const OwnGames = ({ games }: { games: Api["OwnGame"][] }) => (
  <span class="own-games">
    {games.map(({ game, label, white, score: own }) => (
      <Link
        key={game}
        to={page("/game", { id: game })}
        class={white ? "as-white" : "as-black"}
        title={`${label}, with ${white ? "White" : "Black"}`}
      >
        {own === null ? "•" : score(own)}
      </Link>
    ))}
  </span>
);

export function Crosstable({ table, stage, event }: Props) {
  const inStage = (entry: Entry) => entry.meetings.filter((m) => stage.rounds.includes(m.round));
  const entries = table.entries.filter((entry) => stage.adds_up || inStage(entry).length);
  const byOpponent = stage.kind === "round-robin" && entries.length > 2;
  const columns: Column[] = byOpponent
    ? entries.map(({ team }) => ({
        head: surname(team).slice(0, 3),
        holds: (meeting) => meeting.opponent === team,
        own: team,
      }))
    : stage.rounds.map((round, n) => ({
        head: `${stage.kind === "swiss" ? "R" : "G"}${n + 1}`,
        holds: (meeting) => meeting.round === round,
      }));
  const ownPoints = !stage.adds_up || table.stages.filter((each) => each.adds_up).length > 1;
  const ranked = table.state !== "pre" && entries.some((entry) => entry.rank);
  const head = [
    event.has_teams ? "Team" : "Player",
    ...(stage.adds_up ? [event.has_teams ? "Match points" : "Points"] : []),
    ...(ownPoints ? [stage.name] : []),
    ...(table.finished ? [] : ["Title"]),
    ...columns.map((column) => column.head),
  ];
  return (
    <Table head={head} class="crosstable">
      {entries.map((entry) => {
        const met = inStage(entry);
        return (
          <tr key={entry.team}>
            <th scope="row">
              {ranked && <span class="rank">{entry.rank}</span>}
              <TeamLink team={entry.team} />{" "}
              <span class="muted">
                {[entry.title, entry.rating, entry.federation].filter(Boolean).join(" · ")}
              </span>
            </th>
            {stage.adds_up && (
              <td>
                <b>{score(entry.points)}</b>
              </td>
            )}
            {ownPoints && <td>{score(met.reduce((sum, m) => sum + (m.score ?? 0), 0))}</td>}
            {!table.finished && <td>{percent(entry.p_win)}</td>}
            {columns.map(({ holds, own }, n) => (
              <td key={n} class={own === entry.team ? "cell self" : "cell"}>
                {met.filter(holds).map((meeting) => (
                  <Result
                    key={meeting.round}
                    meeting={meeting}
                    event={event}
                    named={stage.kind === "swiss"}
                  />
                ))}
              </td>
            ))}
          </tr>
        );
      })}
    </Table>
  );
}

function Result(props: { meeting: Meeting; event: Api["Summary"]; named: boolean }) {
  const { round, opponent, score: own, games, unplayed } = props.meeting;
  if (opponent === null) return <span class="muted">{NO_OPPONENT[unplayed ?? "bye"]}</span>;
  const [first] = games;
  return (
    <Link
      to={first ? page("/game", { id: first.game }) : page("/boards", { round })}
      class={outcomeClass(props.meeting)}
      title={`${roundName(props.event, round)}, against ${opponent}`}
    >
      {own === null ? "•" : score(own)}
      {unplayed && "F"}
      {props.named && <small>{props.event.has_teams ? opponent : surname(opponent)}</small>}
    </Link>
  );
}
