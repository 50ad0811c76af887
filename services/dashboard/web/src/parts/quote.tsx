// A contract's odds beside its book, and the order that they call for.
import { cents, count, dollars, NONE, percent, sentence, words } from "../format";
import { upToDate } from "../live";
import { Link, page } from "../route";
import type { Api } from "../types";
import { Change, Records } from "./common";

type Quote = Api["Quote"];

const REASONS: Record<string, string | undefined> = {
  not_connected: "this page is not hearing from the dashboard",
  lapsed: "nothing has confirmed it in the last ten seconds",
  stale_feed: "the broadcast is down or silent",
  stale_model: "our odds are not yet of the position on the board",
  delayed_feed: "the broadcast is behind the hall, where others may be watching",
  outside_model: "the model was not fitted on games like this one",
  match_situation: "a player must win or needs only a draw, which the model does not allow for",
  suspect_move: "the last move may be the relay's mistake",
  disputed_result: "the sources disagree on a result",
  unpriced_position: "a game has moves that we cannot see or price",
  irregular_result: "a game has an irregular result",
  no_title_odds: "the event can no longer be simulated",
  few_effective_runs: "too few simulated runs fit the boards as they stand",
  no_book: "the venue has sent no order book",
  stale_book: "the order book is out of date",
  empty_book: "the order book is empty",
  one_sided_book: "the order book has only one side",
  crossed_book: "the order book's bid is above its ask",
  recorded_book: "the order book is a recording, and the event is live",
  closed: "the contract no longer trades",
  resolved: "the contract has been settled",
  unmatched: "the contract no longer fits this event",
  bad_positions: "the positions file cannot be read",
};

export const inWords = (reason: string) => REASONS[reason] ?? words(reason);

/** With no connection, a lease could run out and the page never hear of it. */
export function useWithheld(): (leased: { withheld?: string | null }) => string | null {
  const current = upToDate.use();
  return ({ withheld }) => withheld ?? (current ? null : "not_connected");
}

export const MARKET_HEAD = ["Bid", "Ask", "Model − mid", "Signal"];

export const marketCells = (quote: Quote | null) => [
  cents(quote?.bid),
  cents(quote?.ask),
  <Change by={quote?.gap} />,
  <span class="advice">{quote ? <Advice quote={quote} /> : NONE}</span>,
];

export const Side = ({ of }: { of: Quote["actionable"] }) =>
  of && <b class={`order ${of}`}>{sentence(of)}</b>;

function Advice({ quote }: { quote: Quote }) {
  const withheld = useWithheld()(quote);
  if (withheld) return <span class="muted">Withheld: {inWords(withheld)}</span>;
  if (!quote.actionable) return <span class="muted">No trade</span>;
  return (
    <Link to={page("/trading")} class="order">
      {sentence(quote.actionable)} {count(quote.shares ?? 0)} at {cents(quote.limit)} on{" "}
      {sentence(quote.venue)}, for {dollars(quote.stake)}
    </Link>
  );
}

export const Contracts = ({ quotes }: { quotes: Quote[] }) => (
  <Records
    head={["Contract", "Venue", "Model", ...MARKET_HEAD]}
    rows={quotes.map((quote) => [
      quote.name,
      sentence(quote.venue),
      percent(quote.model),
      ...marketCells(quote),
    ])}
  />
);
