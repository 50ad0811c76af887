// A what-if's pins, which the address holds as the API takes them: [ROUND:]NAME=RESULT.
import { address, withQuery } from "../route";

const PIN = /^(?:(\d+):)?(.+)=(win|draw|loss)$/;
const VERBS: Record<string, string> = { win: "wins", draw: "draws", loss: "loses" };

export const pinsNow = () => address.value.searchParams.getAll("pin");

export const pinOf = (round: number | string, name: string, result: string) =>
  `${round}:${name}=${result}`;

export function withPins(pins: string[]): string {
  const params = new URLSearchParams(address.value.searchParams);
  params.delete("pin");
  for (const pin of pins) params.append("pin", pin);
  return withQuery("/what-if", {}, params);
}

/** The pins, less those on any of these teams in that round. */
export const pinsBut = (round: number | string, teams: string[]) =>
  pinsNow().filter((pin) => !teams.some((team) => pin.startsWith(pinOf(round, team, ""))));

/** One that was typed in another form stays as it is. */
export function inWords(pin: string): string {
  const [, round, name, result] = PIN.exec(pin) ?? [];
  if (!name || !result) return pin;
  return `${name} ${VERBS[result]}${round ? ` in round ${round}` : ""}`;
}
