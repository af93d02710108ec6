/** What a click adds to a node's step: facts on its neurons, or a chart of a feature. */

import type { ChartPayload, DetailsPayload, Mark } from "../protocol";

const [WIDTH, HEIGHT, INSET] = [208, 104, 20];

function Curve({ marks, title }: ChartPayload) {
  const x = (mark: Mark) => 5 + mark.x * (WIDTH - 10);
  const y = (mark: Mark) => INSET + (1 - mark.y) * (HEIGHT - INSET - 22);
  const anchor = (mark: Mark) => (mark.x < 0.15 ? "start" : mark.x > 0.85 ? "end" : "middle");
  const own = marks.find((mark) => mark.own);
  const ends = [marks[0], marks.at(-1)].flatMap((end) => end ?? []);
  // An end gives way to the case where their labels would meet.
  const named = [
    ...ends.filter((end) => !own || Math.abs(end.x - own.x) > 0.33),
    ...(own ? [own] : []),
  ];
  const name = [title, ...named.map(({ label, amount }) => `${label}: ${amount}`)].join(". ");
  return (
    <svg class="sparx-chart" width={WIDTH} height={HEIGHT} role="img" aria-label={name}>
      <path d={`M0,${HEIGHT - 16}H${WIDTH}`} />
      <polyline points={marks.map((mark) => `${x(mark)},${y(mark)}`).join(" ")} />
      {named.map((mark) => (
        <g text-anchor={anchor(mark)} data-own={mark.own || undefined}>
          <circle cx={x(mark)} cy={y(mark)} r={mark.own ? 4 : 2.5} />
          <text x={x(mark)} y={y(mark) - 8}>
            {mark.amount}
          </text>
          <text x={x(mark)} y={HEIGHT - 2}>
            {mark.label}
          </text>
        </g>
      ))}
    </svg>
  );
}

function Levels({ marks }: ChartPayload) {
  return (
    <div class="sparx-levels" role="list">
      {marks.map(({ label, amount, y, own }) => (
        <div role="listitem" data-own={own || undefined} aria-current={own || undefined}>
          <bdi>{label}</bdi>
          <i style={{ "--at": y }} />
          <span>{amount}</span>
        </div>
      ))}
    </div>
  );
}

export function Facts({ facts, chart }: DetailsPayload) {
  return (
    <dl class="sparx-facts">
      {chart && (
        <div>
          <dt class="sparx-muted">{chart.title}</dt>
          <dd>{chart.ordered ? <Curve {...chart} /> : <Levels {...chart} />}</dd>
        </div>
      )}
      {facts.map(([heading, sentence]) => (
        <div>
          <dt class="sparx-muted">{heading}</dt>
          <dd>{sentence}</dd>
        </div>
      ))}
    </dl>
  );
}
