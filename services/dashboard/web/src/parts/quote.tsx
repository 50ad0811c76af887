import { cents, NONE, words } from "../format";
import { connected } from "../live";
import type { Api } from "../types";
import { Change } from "./common";

export const QUOTE_HEAD = ["Bid", "Ask", "Mid", "Model − mid", "Edge after costs"];

export function QuoteCells({ quote }: { quote: Api["Quote"] | null }) {
  return (
    <>
      <td>{cents(quote?.bid)}</td>
      <td>{cents(quote?.ask)}</td>
      <td>{cents(quote?.mid)}</td>
      <td>
        <Change by={quote?.gap} />
      </td>
      <td>{quote ? <Edge quote={quote} /> : NONE}</td>
    </>
  );
}

function Edge({ quote }: { quote: Api["Quote"] }) {
  // With no connection, a lease could run out and the page never hear of it.
  const withheld = connected.use() === false ? "connection_lost" : quote.withheld;
  if (withheld) return <span class="muted">withheld: {words(withheld)}</span>;
  if (!quote.actionable) return <span class="muted">none</span>;
  return (
    <strong title={quote.moves_price ? "This stake would move the price" : undefined}>
      {quote.actionable} <Change by={quote[`${quote.actionable}_edge`]} />{" "}
      <span class="muted">
        ${quote.stake?.toFixed(0)}
        {quote.moves_price && " (thin)"}
      </span>
    </strong>
  );
}
