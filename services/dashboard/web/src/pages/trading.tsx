// What to trade now, what the whole book may bring, and why a contract has no signal.
import { cents, count, dollars, percent, sentence } from "../format";
import { upToDate, useLive } from "../live";
import { Panel, Records, Waiting } from "../parts/common";
import { Contracts, inWords, Side, useWithheld } from "../parts/quote";
import { here, Link, param } from "../route";
import type { Api } from "../types";
import { Portfolio } from "./portfolio";
import { BestPrices, SureProfit } from "./venues";

type Quote = Api["Quote"];

const FIRST_CONTRACTS = 12;

export function Trading() {
  const answer = useLive<Api["Trading"]>("trading", { state: null });
  const withheld = useWithheld();
  const current = upToDate.use();
  if (!answer.data) return <Waiting for={answer} />;
  const { quotes, portfolio, best, sure, unmatched } = answer.data;
  const names = new Map(quotes.map((quote) => [quote.outcome, quote.name]));
  const nameOf = (outcome: string) => names.get(outcome) ?? outcome;
  const orders = quotes.filter((quote) => quote.actionable && !withheld(quote));
  const reasons = new Map<string, number>();
  for (const reason of quotes.map(withheld))
    if (reason) reasons.set(reason, (reasons.get(reason) ?? 0) + 1);
  const listed = quotes.toSorted((a, b) => b.model - a.model);
  const all = param("all");
  const practice = quotes.find((quote) => quote.origin !== "live")?.origin;
  return (
    <>
      <Panel
        title="Orders"
        class="orders"
        aside={practice && <span class={`badge ${practice}`}>On {practice} books</span>}
      >
        {orders.length ? <Orders quotes={orders} /> : <p>Nothing to trade now.</p>}
        {[...reasons].map(([reason, length]) => (
          <p key={reason} class="withheld">
            {length} {length > 1 ? "contracts are" : "contract is"} withheld: {inWords(reason)}.
          </p>
        ))}
        <p class="muted">
          To sell is to buy “No” at 100¢ less the limit. plyodds places no orders, and no edge over
          a real market has been shown.
        </p>
      </Panel>
      {current && sure.map((profit, n) => <SureProfit key={n} profit={profit} nameOf={nameOf} />)}
      {portfolio && <Portfolio portfolio={portfolio} nameOf={nameOf} />}
      {current && best.length > 0 && <BestPrices prices={best} nameOf={nameOf} />}
      <Panel title="Contracts">
        <Contracts quotes={all ? listed : listed.slice(0, FIRST_CONTRACTS)} />
        {quotes.length > FIRST_CONTRACTS && (
          <p>
            <Link to={here({ all: all ? null : 1 })}>
              {all ? "Show the likeliest only" : `Show all ${quotes.length}`}
            </Link>
          </p>
        )}
      </Panel>
      {Object.keys(unmatched).length > 0 && (
        <Panel title="Contracts with no signal">
          <dl class="prose">
            {Object.entries(unmatched).map(([name, why]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{sentence(why)}</dd>
              </div>
            ))}
          </dl>
        </Panel>
      )}
    </>
  );
}

const Orders = ({ quotes }: { quotes: Quote[] }) => (
  <Records
    head={["Contract", "Venue", "Side", "Shares", "Limit", "Model", "At risk", "Expected profit"]}
    rows={quotes.map((quote) => [
      <>
        {quote.name}
        <small>{notes(quote).join(" · ")}</small>
      </>,
      sentence(quote.venue),
      <Side of={quote.actionable} />,
      count(quote.shares ?? 0),
      cents(quote.limit),
      percent(quote.model),
      dollars(quote.at_risk ?? quote.stake),
      dollars(quote.expected_profit),
    ])}
  />
);

const notes = ({ market, held, hedge, moves_price, stake }: Quote) =>
  [
    market,
    held &&
      `you hold ${count(Math.abs(held))} ${held > 0 ? "Yes" : "No"}; this costs ${dollars(stake)}`,
    hedge && "a hedge",
    moves_price && "takes more than the best price holds",
  ].filter(Boolean);
