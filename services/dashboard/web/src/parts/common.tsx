import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useHasTeams } from "../event";
import { localTime, NONE, percent, points, sentence, surname } from "../format";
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
  const row = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const chosen = row.current?.querySelector<HTMLElement>("[aria-current]");
    row.current?.scrollTo((chosen?.offsetLeft ?? 0) - row.current.clientWidth / 2, 0);
  }, [props.chosen]);
  return (
    <nav class="choices" aria-label={props.label} ref={row}>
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

/** Changes in title odds, largest gain first. With `ends`, only who gained and lost most. */
export function Changes({ of, ends }: { of: Api["Change"][]; ends?: boolean }) {
  const hasTeams = useHasTeams();
  const shown = of.filter(({ change }, n) => !ends || n === (change > 0 ? 0 : of.length - 1));
  return (
    <span class="changes">
      {shown.map(({ team, change }) => (
        <span key={team} title={`The title odds of ${team}, in points`}>
          {hasTeams ? team : surname(team)} <Change by={change} />
        </span>
      ))}
    </span>
  );
}

/** The time of figures that only fresh runs change, if the rest of the page is newer. */
export function Age({ of, now }: { of: number | null; now: number | null }) {
  if (of === null || now === null || of >= now) return null;
  return <span class="muted age">as of {localTime(of)}</span>;
}

export const Legend = ({ names = ["White wins", "Draw", "Black wins"], sides = false }) => (
  <p class={`legend ${sides ? "sides" : ""}`}>
    {names.map((name, n) => (
      <span key={n}>{name}</span>
    ))}
  </p>
);

const LEAST_LABELLED = 0.11;

export function WdlBar(props: { odds: Wdl; faded?: boolean; names?: readonly string[] }) {
  const names = props.names ?? ["White", "Draw", "Black"];
  const label = props.odds.map((share, n) => `${names[n] ?? ""} ${percent(share)}`).join(", ");
  return (
    <div
      class={`wdl ${props.faded ? "faded" : ""} ${props.names ? "sides" : ""}`}
      role="img"
      aria-label={label}
      title={label}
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
  <Link to={page(useHasTeams() ? "/team" : "/player", { name: team })}>{team}</Link>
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

interface TableProps {
  head: ComponentChildren[];
  class?: string;
  children: ComponentChildren;
}

export function Table({ head, children, ...rest }: TableProps) {
  return (
    <div class="scrolls">
      <table {...rest}>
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

/** A table whose rows become cards on a phone, each figure under its name. */
export const Records = ({ head, rows }: { head: string[]; rows: ComponentChildren[][] }) => (
  <Table head={head} class="records">
    {rows.map(([name, ...cells], row) => (
      <tr key={row}>
        <th scope="row">{name}</th>
        {cells.map((cell, n) => (
          <td key={n} data-label={head[n + 1]}>
            {cell}
          </td>
        ))}
      </tr>
    ))}
  </Table>
);

export function Figures({ of }: { of: Record<string, ComponentChildren> }) {
  return (
    <dl class="figures">
      {Object.entries(of).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
