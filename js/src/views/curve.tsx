/** Faithfulness against size, drawn above the size slider so that each point is over its stop. */

import type { Curve as Points } from "../protocol";
import { useWidget } from "../state";

/** The slider's width, and half of its thumb. Also in the style sheet. */
const [WIDTH, INSET, HEIGHT] = [104, 6, 20];

export function Curve({ points, enough }: Points) {
  const { payload, label } = useWidget();
  const { size: shown, largest } = payload.controls;
  const x = (size: number) => INSET + ((size - 1) / (largest - 1 || 1)) * (WIDTH - 2 * INSET);
  const y = (height: number) => HEIGHT - 3 - height * (HEIGHT - 6);
  const name = [label("tradeoff"), ...points.map(({ title }) => title)].join(". ");
  return (
    <svg class="sparx-curve" width={WIDTH} height={HEIGHT} role="img" aria-label={name}>
      {points.length > 0 && <path d={`M0,${y(enough)}H${WIDTH}`} />}
      <polyline points={points.map(({ size, height }) => `${x(size)},${y(height)}`).join(" ")} />
      {points.map(({ size, height, faithful, title }) => (
        <circle
          key={size}
          cx={x(size)}
          cy={y(height)}
          r={size === shown ? 3 : 2}
          data-faithful={faithful}
        >
          <title>{title}</title>
        </circle>
      ))}
    </svg>
  );
}
