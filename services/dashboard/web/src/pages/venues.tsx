// What the venues' books say when they are set side by side.
import { cents, count, dollars, NONE, sentence } from "../format";
import { Panel, Records } from "../parts/common";
import { Side } from "../parts/quote";
import type { Api } from "../types";

type NameOf = (outcome: string) => string;

export const SureProfit = ({ profit, nameOf }: { profit: Api["SureProfit"]; nameOf: NameOf }) => (
  <Panel
    title={`A sure profit of ${dollars(profit.profit)} on ${dollars(profit.stake)}`}
    aside={<span class="muted">after fees, if every order is filled</span>}
  >
    <Records
      head={["Contract", "Venue", "Side", "Shares", "Limit", "Cost"]}
      rows={profit.orders.map((order) => [
        nameOf(order.outcome),
        sentence(order.venue),
        <Side of={order.side} />,
        count(order.shares),
        cents(order.limit),
        dollars(order.stake),
      ])}
    />
  </Panel>
);

function offer(level: Api["VenuePrice"] | null) {
  if (!level) return NONE;
  return (
    <>
      {sentence(level.venue)} <b>{cents(level.price)}</b>
      <small>
        {cents(level.net)} with the fee, {count(Math.floor(level.size))} shares
      </small>
    </>
  );
}

export const BestPrices = ({ prices, nameOf }: { prices: Api["BestPrice"][]; nameOf: NameOf }) => (
  <Panel title="Best prices">
    <Records
      head={["Contract", "To buy", "To sell"]}
      rows={prices.map(({ bet, buy, sell, same_terms }) => [
        <>
          {nameOf((buy ?? sell)?.outcome ?? bet)}
          {!same_terms && <small>The venues may settle a shared place differently</small>}
        </>,
        offer(buy),
        offer(sell),
      ])}
    />
  </Panel>
);
