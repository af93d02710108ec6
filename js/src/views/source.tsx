/** What is explained, with its reasons on it: a shaded text, or a picture beside its heat map. */
import type { Source as Shown, Token } from "../protocol";
import { currentStep, selecting, useWidget } from "../state";
import { tone } from "./shapes";

function Word({ text, title, node, effect, unread }: Token) {
  const { traits, change } = useWidget();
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

export function Source({ shown: { tokens, pictures, key } }: { shown: Shown }) {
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
