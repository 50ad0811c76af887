// The event on show, for the parts whose words depend on it.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Api } from "./types";

export const EventContext = createContext<Api["Summary"] | undefined>(undefined);

export const useHasTeams = () => useContext(EventContext)?.has_teams ?? true;

export const roundName = (event: Api["Summary"], round: number) =>
  event.round_names[round] ?? `Round ${round}`;

export const shortRoundName = (event: Api["Summary"], round: number) =>
  `${roundName(event, round).startsWith("Game") ? "G" : "R"}${round}`;

export function stateName(event: Api["Summary"], state: string): string {
  const [kind, round] = state.split("-");
  if (!round) return kind === "pre" ? "Pre-tournament" : "Latest";
  const name = roundName(event, Number(round));
  if (kind === "live") return `${name}, in play`;
  return `After ${/\d$/.test(name) && !name.startsWith("Last") ? "" : "the "}${name.toLowerCase()}`;
}
