/** What is explained, with its reasons on it: a shaded text, strips over time, or a heat map. */
import type { SourcePayload as Shown, StripPayload, Token } from "../protocol";
import { currentStep, selecting, useWidget } from "../state";
import { tone } from "./shapes";

function Word({ text, title, node, effect, unread, heading }: Token) {
  const { traits, change } = useWidget();
  if (heading) return <div class="sparx-muted">{text}</div>;
  if (!effect) return unread ? <s {...{ title }}>{text}</s> : text;
  // The rows below are the same words as buttons, so these take no stop of the keyboard.
  const pick = node && {
    "data-node": node,
    "data-picked": currentStep(traits)?.about === node || undefined,
    onClick: () => change(selecting(traits, node)),
  };
  const size = effect.supports === null ? 0 : effect.size;
  return (
    <mark
      class={tone(effect.supports)}
      style={{ "--size": size }}
      data-strong={size >= 0.15 || undefined}
      title={title}
      {...pick}
    >
      {text}
    </mark>
  );
}

/** A variable's values as a line, over a shade for the effect of each step. */
function Series({
  node,
  name,
  scale,
  heights,
  usual,
  effects,
  titles,
  sided,
}: StripPayload & { sided: boolean }) {
  const { traits, change } = useWidget();
  const line = (own: number[]) => own.map((height, step) => [step + 0.5, 9 - 8 * height]).join(" ");
  return (
    <>
      <span dir="auto" title={name}>
        {name}
      </span>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the rows below are the same as buttons */}
      <svg
        viewBox={`0 0 ${effects.length} 10`}
        preserveAspectRatio="none"
        role="img"
        aria-label={name}
        data-picked={currentStep(traits)?.about === node || undefined}
        onClick={() => change(selecting(traits, node))}
      >
        {effects.map((effect, x) => (
          <rect
            {...{ x }}
            width="1"
            height="10"
            class={tone(sided ? effect > 0 : null)}
            opacity={0.6 * Math.abs(effect)}
          >
            <title>{titles[x]}</title>
          </rect>
        ))}
        <polyline points={line(usual)} stroke-dasharray="1 3" />
        <polyline points={line(heights)} />
      </svg>
      <small class="sparx-muted">
        <span>{scale[1]}</span>
        <span>{scale[0]}</span>
      </small>
    </>
  );
}

export function Source({
  shown: { tokens, strips, axis, sided, pictures, key },
}: {
  shown: Shown;
}) {
  if (strips.length) {
    return (
      <div class="sparx-strips mathjax_ignore tex2jax_ignore">
        {strips.map((strip) => (
          <Series {...strip} sided={sided} />
        ))}
        <div class="sparx-muted">
          <span>{axis[0]}</span>
          {key}
          <span>{axis[1]}</span>
        </div>
      </div>
    );
  }
  if (tokens.length) {
    return (
      <div class="sparx-sentence mathjax_ignore tex2jax_ignore" dir="auto">
        {tokens.map((token) => (
          <Word {...token} />
        ))}
      </div>
    );
  }
  return (
    <div class="sparx-heat">
      {pictures.map(([source, caption]) => (
        <figure>
          <img src={source} alt={caption} />
          <figcaption class="sparx-muted">{caption}</figcaption>
        </figure>
      ))}
      <div class="sparx-muted">{key}</div>
    </div>
  );
}
