import { Panel } from "../parts/common";
import { page } from "../route";
import { Elo } from "./elo";

const SECTIONS: Record<string, Record<string, string>> = {
  Method: {
    Games:
      "Stockfish looks at every position. Its score and the two ratings make the anchor. A model fitted on real games then corrects that for clocks, difficulty, momentum, repetition and the players.",
    "The title":
      "The rest of the event is played out tens of thousands of times under the official pairing rules and tie-breaks. Each move re-weights those runs, and they are drawn afresh every few minutes.",
    "The market":
      "Order books are set beside the odds. No probability here depends on a market price.",
  },
  Limits: {
    "What it cannot know":
      "Preparation, illness, a captain's orders, or that a draw is all a team needs. Line-ups are taken to be the strongest four until they are published.",
    Delay: "A broadcast may be minutes behind the hall, and others may be watching the hall.",
    Trading:
      "No edge over the real market has been shown. Books are thin, so your own trade can look like the market agreeing with you.",
  },
  Checks: {
    Rules:
      "Our pairings and ranks are compared with the published ones in every round. For a past event, run plyodds check.",
    "Game prices":
      "They are scored on later elite games that the model was not fitted on, against the engine alone and against the anchor. Run plyodds evaluate.",
    "Title odds":
      "Past events are forecast from before each round: two Olympiads, which prove little, and eighty for individuals. Run plyodds backtest tournament.",
  },
  Glossary: {
    Anchor: "The engine's view, calibrated to the two ratings.",
    Error: "One standard error of the simulation. The model's own error comes on top.",
    "Effective runs": "How many equally weighted runs would be as precise as the re-weighted ones.",
    "Key board": "One whose result is expected to move the title odds most.",
    "Model − mid": "Our probability, less the middle of the bid and ask, in points.",
    "Edge after costs":
      "The gain per share from buying at the ask or selling at the bid, after the fee.",
    Overround: "By how much the asks for all the outcomes add up to more than a dollar.",
    Volatility: "The root mean square of the change in expected score from ply to ply.",
    Withheld: "No signal is given, because one of its inputs is stale or in doubt.",
  },
};

export const About = () => (
  <div class="grid wide">
    {Object.entries(SECTIONS).map(([title, entries]) => (
      <Panel key={title} title={title}>
        <dl class="prose">
          {Object.entries(entries).map(([term, text]) => (
            <div key={term}>
              <dt>{term}</dt>
              <dd>{text}</dd>
            </div>
          ))}
        </dl>
      </Panel>
    ))}
    <Elo />
    <Panel title="Streams, data and credit">
      <p>
        The <a href={page("/overlay")}>overlay</a> is a transparent page with no market prices. It
        shows the race; add <code>?game=11.1.1</code> for one board, <code>?team=India</code> for a
        match, and <code>&amp;delay=900</code> to hold it back by so many seconds.
      </p>
      <p>
        Every figure comes from a JSON API, described in <a href="/openapi.json">openapi.json</a>.
      </p>
      <p class="muted">
        The models are fitted on the Lichess broadcast database (CC BY-SA 4.0), The Week in Chess,
        Chess-Results and FIDE's lists. Boards are by chessground, with Colin M.L. Burnett's pieces,
        and charts by uPlot.
      </p>
    </Panel>
  </div>
);
