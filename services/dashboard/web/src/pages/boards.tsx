import { roundName, shortRoundName } from "../event";
import { sentence } from "../format";
import { useLive } from "../live";
import { BoardCard, MatchCard, TieCard } from "../parts/cards";
import { Bars, Choices, Legend, Panel, TeamLink, Waiting } from "../parts/common";
import { here, Link, param } from "../route";
import type { Api } from "../types";

const DOTS = { live: "priced live", replay: "priced in a replay" };

export function Boards({ event }: { event: Api["Summary"] }) {
  const all = param("all");
  const answer = useLive<Api["Boards"]>("boards", { round: param("round"), all });
  const round = answer.data;
  if (!round) return <Waiting for={answer} />;
  const Meeting = event.has_teams ? MatchCard : TieCard;
  const wide = event.has_teams && round.matches.some((match) => match.boards.length);
  return (
    <>
      <Choices
        label="Round"
        chosen={String(round.round)}
        options={round.rounds.map(({ round: number, when, priced }) => ({
          value: String(number),
          to: here({ round: number }),
          title: `${roundName(event, number)}${priced ? `, ${DOTS[priced]}` : ""}`,
          text: (
            <>
              {shortRoundName(event, number)}
              {when !== "past" && ` ${when}`}
              {priced && <i class={`dot ${priced}`} role="img" aria-label={DOTS[priced]} />}
            </>
          ),
        }))}
      />
      <div class="heading">
        <h1>{roundName(event, round.round)}</h1>
        <Legend />
      </div>
      {event.no_title_odds && <p class="muted">No title odds. {sentence(event.no_title_odds)}.</p>}
      {round.predicted && (
        <p class="muted">Not yet published: these pairings follow from the rules.</p>
      )}
      <div
        class={wide ? "stack" : "ties"}
        style={{ "--count": round.matches.length + round.outlooks.length }}
      >
        {round.matches.map((match) => (
          <Meeting key={`${round.round}/${match.table}`} match={match} pulse={event.pulse} />
        ))}
        {round.outlooks.map(({ team, opponents }) => (
          <Panel key={team} title={`Likely opponents of ${team}`}>
            <Opponents opponents={opponents} />
          </Panel>
        ))}
      </div>
      <div class="ties" style={{ "--count": round.games.length }}>
        {round.games.map((card) => (
          <div key={card.game} class="panel tie">
            <BoardCard card={card} pulse={event.pulse} />
          </div>
        ))}
      </div>
      {(round.hidden > 0 || all) && (
        <Link class="button" to={here({ all: all ? null : 1 })}>
          {all ? "Show the top boards only" : `Show all (${round.hidden} more)`}
        </Link>
      )}
    </>
  );
}

export const Opponents = ({ opponents }: { opponents: Api["Prospect"][] }) => (
  <Bars bars={opponents.map((o) => ({ label: <TeamLink team={o.team} />, share: o.chance }))} />
);
