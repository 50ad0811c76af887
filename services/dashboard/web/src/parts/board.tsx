import { Chessground } from "@lichess-org/chessground";
import type { Key } from "@lichess-org/chessground/types";
import { useEffect, useRef, useState } from "preact/hooks";

export interface Arrow {
  uci: string;
  /** Its number in the list beside the board. */
  number?: number;
  /** From 0 to 1. */
  weight: number;
}

interface Props {
  fen: string;
  move: string | null;
  flipped?: boolean;
  large?: boolean;
  arrows?: Arrow[];
}

const squares = (uci: string) => [uci.slice(0, 2), uci.slice(2, 4)] as [Key, Key];

function shape({ uci, number, weight }: Arrow) {
  const [orig, dest] = squares(uci);
  const label = number ? { text: String(number), fill: "#003088" } : undefined;
  const modifiers = { lineWidth: Math.round(6 + 10 * weight) };
  return { orig, dest, label, modifiers, brush: number ? "blue" : "green" };
}

export function Board({ fen, move, flipped, large, arrows = [] }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [ground, setGround] = useState<ReturnType<typeof Chessground>>();

  // A round has 400 boards, so each is made only when it is about to be seen.
  useEffect(() => {
    const element = box.current;
    if (!element) return;
    let made: typeof ground;
    const sight = new IntersectionObserver(
      (entries) => {
        if (made ?? !entries.some((entry) => entry.isIntersecting)) return;
        const animation = { enabled: !matchMedia("(prefers-reduced-motion)").matches };
        made = Chessground(element, { fen, viewOnly: true, coordinates: !!large, animation });
        setGround(made);
      },
      { rootMargin: "900px" },
    );
    sight.observe(element);
    return () => {
      sight.disconnect();
      made?.destroy();
    };
  }, []);

  useEffect(() => {
    const lastMove = move ? squares(move) : undefined;
    const drawable = { autoShapes: arrows.map(shape) };
    ground?.set({ fen, lastMove, orientation: flipped ? "black" : "white", drawable });
  }, [ground, fen, move, flipped, JSON.stringify(arrows)]);

  return (
    <div class={`board ${large ? "large" : ""}`} role="img" aria-label={`Position ${fen}`}>
      <div ref={box} />
    </div>
  );
}
