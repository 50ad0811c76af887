import { Chessground } from "@lichess-org/chessground";
import type { Key } from "@lichess-org/chessground/types";
import { useEffect, useRef, useState } from "preact/hooks";

interface Props {
  fen: string;
  move: string | null;
  flipped?: boolean;
  large?: boolean;
}

export function Board({ fen, move, flipped, large }: Props) {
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
    const lastMove = move ? ([move.slice(0, 2), move.slice(2, 4)] as Key[]) : undefined;
    ground?.set({ fen, lastMove, orientation: flipped ? "black" : "white" });
  }, [ground, fen, move, flipped]);

  return (
    <div class="board" role="img" aria-label={`Position ${fen}`}>
      <div ref={box} />
    </div>
  );
}
