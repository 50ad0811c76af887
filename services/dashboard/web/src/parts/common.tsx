import type { ComponentChildren } from "preact";
import { NONE, percent, points, sentence } from "../format";
import type { Answer } from "../live";
import { Link, page } from "../route";
import type { Api, Wdl } from "../types";

export function Waiting({ for: answer }: { for: Answer<unknown> }) {
  return <p class="waiting">{answer.problem ? sentence(answer.problem) : "Loading…"}</p>;
}

export function Origin({ of }: { of: Api["Summary"]["origin"] }) {
  const text = { live: "Live", replay: "Replay", synthetic: "Synthetic data" }[of];
  return <span class={`badge ${of}`}>{text}</span>;
}

interface PanelProps {
  title: string;
  aside?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}

export function Panel(props: PanelProps) {
  return (
    <section class={`panel ${props.class ?? ""}`} aria-label={props.title}>
      <div class="heading">
        <h2>{props.title}</h2>
        {props.aside}
      </div>
      {props.children}
    </section>
  );
}

interface Choice {
  value: string;
  text: ComponentChildren;
  to: string;
  title?: string;
}

export function Choices(props: { label: string; options: Choice[]; chosen: string }) {
  return (
    <nav class="choices" aria-label={props.label}>
      {props.options.map(({ value, text, to, title }) => (
        <Link key={value} to={to} title={title} current={value === props.chosen}>
          {text}
        </Link>
      ))}
    </nav>
  );
}

/** In points. The sign says what the colour does. */
export function Change({ by }: { by: number | null | undefined }) {
  if (by == null) return <>{NONE}</>;
  return <span class={Math.abs(by) < 0.0005 ? "" : by > 0 ? "up" : "down"}>{points(by)}</span>;
}

const LEAST_LABELLED = 0.11;

export function WdlBar(props: { odds: Wdl; faded?: boolean; names?: readonly string[] }) {
  const names = props.names ?? ["White", "Draw", "Black"];
  const label = props.odds.map((share, n) => `${names[n] ?? ""} ${percent(share)}`).join(", ");
  return (
    <div
      class={`wdl ${props.faded ? "faded" : ""} ${props.names ? "teams" : ""}`}
      role="img"
      aria-label={label}
      title={props.faded ? `${label}, from ratings only` : label}
    >
      {props.odds.map((share, n) => (
        <span key={n} style={{ width: `${100 * share}%` }}>
          {share >= LEAST_LABELLED && percent(share, 0)}
        </span>
      ))}
    </div>
  );
}

export const TeamLink = ({ team }: { team: string }) => (
  <Link to={page("/team", { name: team })}>{team}</Link>
);

interface Bar {
  label: ComponentChildren;
  share: number;
}

export function Bars({ bars }: { bars: Bar[] }) {
  return (
    <dl class="shares">
      {bars.map(({ label, share }, n) => (
        <div key={n}>
          <dt>{label}</dt>
          <dd>
            <span class="track">
              <span style={{ width: `${100 * share}%` }} />
            </span>
            {percent(share)}
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Table({ head, children }: { head: string[]; children: ComponentChildren }) {
  return (
    <div class="scrolls">
      <table>
        <thead>
          <tr>
            {head.map((name, n) => (
              <th key={n} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Figures({ of }: { of: Record<string, string> }) {
  return (
    <dl class="figures">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
