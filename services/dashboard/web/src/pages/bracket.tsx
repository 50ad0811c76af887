import { percent, score } from "../format";
import { Choices, TeamLink } from "../parts/common";
import { here, Link, page, param } from "../route";
import type { Api } from "../types";

const MOST_TIES = 8; // in the first column, unless an earlier round is being played or is asked for

const isPaired = (round: Api["BracketRound"]) =>
  round.ties.some((tie) => tie.slots.some((slot) => slot.score !== null));

export function Bracket({ rounds }: { rounds: Api["BracketRound"][] }) {
  if (!rounds.length) return <p class="muted">The draw is not known yet.</p>;
  const small = rounds.findIndex((round) => round.ties.length <= MOST_TIES);
  const asked = rounds.findIndex((round) => round.name === param("from"));
  const first = asked < 0 ? Math.min(small, Math.max(rounds.findLastIndex(isPaired), 0)) : asked;
  const guessed = rounds.some(({ ties }) => ties.some((t) => t.slots.some((s) => s.chance)));
  return (
    <>
      {rounds.length > 3 && (
        <Choices
          label="From"
          chosen={rounds[first]?.name ?? ""}
          options={rounds
            .filter((round) => round.ties.length > 1)
            .map(({ name }) => ({ value: name, text: name, to: here({ from: name }) }))}
        />
      )}
      {guessed && (
        <p class="muted">
          Rounds to come name the likeliest player, with the chance of getting there.
        </p>
      )}
      <div class="bracket">
        {rounds.slice(first).map(({ name, ties }) => (
          <section key={name} aria-label={name} class={name === "Third place" ? "apart" : ""}>
            <h3>{name}</h3>
            {ties.map((tie, n) => (
              <div key={n}>
                <div class="pair">
                  {tie.slots.map((slot, side) => (
                    <Slot key={side} slot={slot} game={tie.game} />
                  ))}
                </div>
              </div>
            ))}
          </section>
        ))}
      </div>
    </>
  );
}

function Slot({ slot, game }: { slot: Api["Slot"]; game: string | null }) {
  const likely = slot.chance !== null && slot.chance < 1;
  const points = slot.score !== null && <b>{score(slot.score)}</b>;
  return (
    <p class={slot.out ? "out" : likely ? "likely" : ""}>
      {slot.team ? <TeamLink team={slot.team} /> : <span class="muted">–</span>}
      {likely && percent(slot.chance, 0)}
      {game ? <Link to={page("/game", { id: game })}>{points}</Link> : points}
    </p>
  );
}
