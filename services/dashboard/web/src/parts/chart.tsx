import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { NONE } from "../format";
import { colour, theme } from "../theme";

export interface Series {
  name: string;
  values: (number | null)[];
  colour: string;
  dashed?: boolean;
  filled?: boolean;
  stepped?: boolean;
  /** What the legend shows, where that is not what is drawn. */
  told?: (number | null)[];
}

/** A numbered point on a chart, which a list beside it explains. */
export interface Mark {
  index: number;
  y: number;
  number: number;
  title: string;
  onPick: () => void;
}

interface Props {
  label: string;
  x: number[];
  series: Series[];
  xText: (x: number) => string;
  yText: (y: number) => string;
  xSteps?: number[];
  ySteps?: number[];
  /** Pixels for each label of the x axis. */
  xRoom?: number;
  range?: (low: number, high: number) => [number, number];
  /** The places of two series, between which it is shaded. */
  band?: [number, number];
  height?: number;
  /** The index of a point to mark. */
  marker?: number;
  marks?: Mark[];
  onPoint?: (index: number) => void;
  onSeries?: (name: string) => void;
}

type Place = Record<"left" | "top", number>;

const MARK_PIXELS = 20;
const FONT = "12px system-ui, sans-serif";
const NEAR_PIXELS = 24;
export const WHOLE_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500];

const dataOf = (props: Props): uPlot.AlignedData => [props.x, ...props.series.map((s) => s.values)];

function optionsOf(latest: { current: Props }, onDraw: (plot: uPlot) => void) {
  const { series, band, xSteps, ySteps, height } = latest.current;
  const axis = (text: "xText" | "yText"): uPlot.Axis => ({
    font: FONT,
    stroke: colour("muted"),
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
    values: (_, ticks) => ticks.map(latest.current[text]),
  });
  const line = (each: Series, place: number): uPlot.Series => ({
    stroke: colour(each.colour),
    fill: each.filled ? colour(each.colour) : undefined,
    dash: each.dashed ? [6, 5] : undefined,
    width: band?.includes(place) ? 0 : each.dashed || each.filled ? 1.25 : 2,
    paths: each.stepped ? uPlot.paths.stepped?.({ align: 1 }) : undefined,
    points: { show: (plot) => plot.data[0].length === 1 },
  });
  const fitted = (low: number, high: number) => uPlot.rangeNum(low, high, 0.1, true);
  return {
    width: 0,
    height: height ?? 240,
    padding: [12, 22, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, click: () => undefined }, points: { size: 6 } },
    scales: {
      x: { time: false, range: (_, low, high) => (low < high ? [low, high] : [low - 1, low + 1]) },
      y: { range: (_, low, high) => (latest.current.range ?? fitted)(low, high) },
    },
    axes: [
      {
        ...axis("xText"),
        incrs: xSteps ?? WHOLE_STEPS,
        size: 28,
        space: latest.current.xRoom ?? 44,
      },
      { ...axis("yText"), ...(ySteps && { incrs: ySteps }), size: 56 },
    ],
    series: [{}, ...series.map(line)],
    bands: band ? [{ series: [band[0] + 1, band[1] + 1], fill: colour("band") }] : [],
    hooks: {
      draw: [(plot) => drawMarker(plot, latest.current.marker), onDraw],
    },
  } satisfies uPlot.Options;
}

function drawMarker(plot: uPlot, index?: number): void {
  const x = plot.data[0][index ?? -1];
  if (x === undefined) return;
  plot.ctx.save();
  plot.ctx.fillStyle = colour("c1");
  const width = 2 * devicePixelRatio;
  plot.ctx.fillRect(
    plot.valToPos(x, "x", true) - width / 2,
    plot.bbox.top,
    width,
    plot.bbox.height,
  );
  plot.ctx.restore();
}

/** Marks that would cover each other are put one below another. */
function placesOf(plot: uPlot, { marks = [], x }: Props): Place[] {
  const places: Place[] = [];
  const height = plot.bbox.height / devicePixelRatio;
  for (const mark of marks) {
    const left = plot.bbox.left / devicePixelRatio + plot.valToPos(x[mark.index] ?? 0, "x");
    const own = plot.valToPos(mark.y, "y");
    const step = own > height / 2 ? -MARK_PIXELS : MARK_PIXELS;
    let top = plot.bbox.top / devicePixelRatio + own;
    while (places.some((p) => Math.hypot(p.left - left, p.top - top) < MARK_PIXELS - 1))
      top += step;
    places.push({ left, top });
  }
  return places;
}

function pick(plot: uPlot, props: Props, click: MouseEvent): void {
  const index = plot.posToIdx(click.offsetX);
  props.onPoint?.(index);
  const distances = props.series.map(({ values }) =>
    Math.abs(plot.valToPos(values[index] ?? Infinity, "y") - click.offsetY),
  );
  const least = Math.min(...distances);
  const nearest = props.series[distances.indexOf(least)];
  if (nearest && least <= NEAR_PIXELS) props.onSeries?.(nearest.name);
}

export function Chart(props: Props) {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const [hovered, setHovered] = useState<number | null>(null);
  const [places, setPlaces] = useState<Place[]>([]);
  const shape = [theme.use(), props.xSteps, ...props.series.map((s) => s.name + s.colour)].join();

  useLayoutEffect(() => {
    const parent = box.current;
    if (!parent) return;
    const onDraw = (drawn: uPlot) => setPlaces(placesOf(drawn, latest.current));
    const options = { ...optionsOf(latest, onDraw), width: parent.clientWidth };
    const made = new uPlot(options, dataOf(latest.current), parent);
    made.over.addEventListener("click", (click) => pick(made, latest.current, click));
    made.over.addEventListener("pointermove", (move) => setHovered(made.posToIdx(move.offsetX)));
    made.over.addEventListener("pointerleave", () => setHovered(null));
    const sizes = new ResizeObserver(() =>
      made.setSize({ width: parent.clientWidth, height: made.height }),
    );
    sizes.observe(parent);
    plot.current = made;
    return () => {
      sizes.disconnect();
      made.destroy();
    };
  }, [shape]);
  useLayoutEffect(() => plot.current?.setData(dataOf(props)), [props]);
  // A pointer that was left lying on the chart must not outrank a step to another point.
  useLayoutEffect(() => setHovered(null), [props.marker]);

  const index = hovered ?? props.marker ?? props.x.length - 1;
  const at = props.x[index];
  return (
    <figure class={`chart ${hovered === null ? "" : "hovered"}`}>
      <div ref={box} role="img" aria-label={props.label} />
      {props.marks?.map(
        ({ number, title, onPick }, n) =>
          places[n] && (
            <button
              key={number}
              class="mark"
              style={{ left: `${places[n].left}px`, top: `${places[n].top}px` }}
              title={title}
              onClick={onPick}
            >
              {number}
            </button>
          ),
      )}
      <figcaption>
        {(props.series[0]?.filled ? props.series.toReversed() : props.series).map((each) => {
          const value = (each.told ?? each.values)[index];
          const Item = props.onSeries && !each.dashed ? "button" : "span";
          return (
            <Item key={each.name} onClick={() => props.onSeries?.(each.name)}>
              <i class={each.dashed ? "dashed" : ""} style={{ color: `var(--${each.colour})` }} />
              {each.name} <b>{value == null ? NONE : props.yText(value)}</b>
            </Item>
          );
        })}
        {hovered !== null && at !== undefined && <span class="muted">{props.xText(at)}</span>}
      </figcaption>
    </figure>
  );
}
