import { count, dollars, percent, sentence, surname } from "../format";
import { Panel, Records, Table } from "../parts/common";
import { inWords, useWithheld } from "../parts/quote";
import { Link, page } from "../route";
import type { Api } from "../types";

type Prospects = Api["Prospects"];

interface Props {
  portfolio: Api["Portfolio"];
  nameOf: (outcome: string) => string;
}

const MOST_ROWS = 6;

// Quantiles are at 1, 5, 25, 50, 75, 95 and 99%.
const ROWS: Record<string, (of: Prospects) => string> = {
  Cost: (of) => dollars(of.cost),
  "Value, by the model": (of) => dollars(of.value),
  "Expected profit": (of) => dollars(of.expected_profit),
  "Chance of a loss": (of) => percent(of.p_loss, 0),
  "Nine times in ten": ({ quantiles }) =>
    `${dollars(quantiles[1] ?? 0)} to ${dollars(quantiles[5] ?? 0)}`,
  "Worst case": (of) => dollars(of.worst_case),
};

const Money = ({ amount }: { amount: number }) => (
  <td class={amount > 0 ? "up" : amount < 0 ? "down" : ""}>
    {amount > 0 && "+"}
    {dollars(amount)}
  </td>
);

export function Portfolio({ portfolio, nameOf }: Props) {
  const { held, advised, holdings, boards, problem, bankroll } = portfolio;
  const withheld = useWithheld()(portfolio);
  if (withheld)
    return (
      <Panel title="Portfolio">
        <p class="withheld">
          Withheld: {inWords(withheld)}. {problem && sentence(problem)}
        </p>
      </Panel>
    );
  const columns = { ...(holdings.length && { Held: held }), "With the orders": advised };
  const exposure = Object.entries(portfolio.exposure ?? {}).sort((a, b) => b[1] - a[1]);
  return (
    <>
      <div class="grid book">
        <Panel title="Portfolio" aside={<span class="muted">of {dollars(bankroll)}</span>}>
          <Table head={["", ...Object.keys(columns)]}>
            {Object.entries(ROWS).map(([name, text]) => (
              <tr key={name}>
                <th scope="row">{name}</th>
                {Object.values(columns).map((prospects, n) => (
                  <td key={n}>{text(prospects)}</td>
                ))}
              </tr>
            ))}
          </Table>
        </Panel>
        {boards.length > 0 && (
          <Panel title="The boards that it hangs on">
            <Table head={["", "1–0", "½–½", "0–1"]}>
              {boards.slice(0, MOST_ROWS).map((board) => (
                <tr key={board.game}>
                  <th scope="row">
                    <Link to={page("/game", { id: board.game })}>
                      {surname(board.white)} – {surname(board.black)}
                    </Link>
                  </th>
                  <Money amount={board.if_white} />
                  <Money amount={board.if_draw} />
                  <Money amount={board.if_black} />
                </tr>
              ))}
            </Table>
          </Panel>
        )}
        {exposure.length > 0 && (
          <Panel title="Most at stake">
            <Table head={["", "Staked"]}>
              {exposure.slice(0, MOST_ROWS).map(([name, amount]) => (
                <tr key={name}>
                  <th scope="row">{name}</th>
                  <td>{dollars(amount)}</td>
                </tr>
              ))}
            </Table>
          </Panel>
        )}
      </div>
      {holdings.length > 0 && <Holdings portfolio={portfolio} nameOf={nameOf} />}
    </>
  );
}

const Holdings = ({ portfolio: { holdings, doubts = {} }, nameOf }: Props) => (
  <Panel title="Held">
    <Records
      head={["Contract", "Venue", "Shares", "Cost", "By the model", "By the market"]}
      rows={holdings.map(({ outcome, venue, shares, cost, value, market_value }) => [
        <>
          {nameOf(outcome)}
          {doubts[outcome] && <small>Its value is not current: {inWords(doubts[outcome])}</small>}
        </>,
        sentence(venue),
        `${count(Math.abs(shares))} ${shares > 0 ? "Yes" : "No"}`,
        ...[cost, value, market_value].map(dollars),
      ])}
    />
  </Panel>
);
