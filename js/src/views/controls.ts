/** The control bar. Its elements are made once, so that a drag survives every update. */

import { button, fill, html, keepingFocus, setAttributes } from "../dom";
import type { Change, Controls, Part, Traits } from "../protocol";
import { currentStop, isBusy, label } from "../state";
import { createCurve } from "./curve";

function segments<Value extends string>(
  name: Part,
  values: Value[],
  choose: (value: Value) => void,
) {
  const buttons = new Map(values.map((value) => [value, button("", () => choose(value))]));
  const element = html("div", { class: "sparx-segments", role: "group" }, ...buttons.values());
  function update(traits: Traits, current: Value, missing?: Record<Value, string>): void {
    element.setAttribute("aria-label", label(traits, name));
    element.hidden = !traits.show.includes(name);
    for (const [value, choice] of buttons) {
      const title = (value !== current && missing?.[value]) || undefined;
      choice.textContent = label(traits, value);
      setAttributes(choice, {
        "aria-pressed": String(value === current),
        disabled: !!title,
        title,
      });
    }
  }
  return { element, update };
}

/** A control with its words in front, which says why if it cannot be used. */
function labelled(name: Part, input: HTMLElement, ...parts: Element[]) {
  const words = html("span");
  const element = html("label", { class: `sparx-control sparx-${name}` }, words, ...parts);
  function update(traits: Traits, needed: boolean, missing = ""): void {
    words.textContent = label(traits, name);
    setAttributes(element, {
      title: missing || undefined,
      hidden: !needed || !traits.show.includes(name),
    });
    setAttributes(input, { "aria-label": label(traits, `${name}_name`), disabled: !!missing });
  }
  return { element, update };
}

function slider(name: Part, move: (value: number) => void) {
  const input = html("input", { type: "range", step: 1 });
  const output = html("span", { class: "sparx-reading", "aria-hidden": "true" });
  const track = html("span", { class: "sparx-track" }, input);
  input.addEventListener("input", () => move(input.valueAsNumber));
  function set(min: number, max: number, value: number, reading: string): void {
    setAttributes(input, { min, max, "aria-valuetext": reading });
    input.valueAsNumber = value;
    output.textContent = reading;
  }
  return { ...labelled(name, input, track, output), track, set };
}

export function createControls(read: () => Traits, change: Change) {
  const scope = segments("scope", ["local", "global"], (scope) => change({ scope }));
  const view = segments("view", ["graph", "clouds"], (view) => change({ view }));
  const size = slider("size", (count) => change({ [read()._payload.controls.sizeTrait]: count }));
  const curve = createCurve();
  size.track.prepend(curve.element);
  const links = slider("links", (stop) =>
    change({ links: read()._payload.stops[stop]?.share ?? 1 }),
  );
  const select = html("select");
  select.addEventListener("change", () => {
    const choice = read()._payload.controls.targets[select.selectedIndex];
    if (choice) change({ target: choice.value });
  });
  const target = labelled("target", select, select);
  const methods = html("div", { class: "sparx-methods" });
  const parts = [scope.element, methods, size.element, links.element, target.element, view.element];
  const element = html("div", { class: "sparx-controls" }, ...parts);
  let names = "";
  let choices: Controls["choices"] | undefined;

  function method({ trait, name, value, options }: Controls["choices"][number], missing: string) {
    const buttons = Object.entries(options).map(([option, words]) =>
      button(words, () => change({ [trait]: option }), {
        "aria-pressed": String(option === value),
        "data-key": `${trait} ${option}`,
        disabled: Boolean(missing) && option !== value,
      }),
    );
    return html("div", { class: "sparx-segments", role: "group", "aria-label": name }, ...buttons);
  }

  function update(traits: Traits): void {
    const { controls, stops, photo } = traits._payload;
    const count = traits[controls.sizeTrait];
    const asked = isBusy(traits) && typeof count === "number" ? count : null;
    size.set(1, controls.largest, asked ?? controls.size, `${asked ?? controls.sizeLabel}`);
    size.update(traits, controls.largest > 1, controls.missing.model);
    curve.element.toggleAttribute("hidden", !traits._curve);
    if (traits._curve)
      curve.update(traits._curve, label(traits, "tradeoff"), controls.size, controls.largest);
    links.set(0, stops.length - 1, currentStop(traits), `${Math.round(100 * traits.links)}%`);
    links.update(traits, !photo);
    scope.update(traits, traits.scope ?? controls.scope, controls.missing);
    view.update(traits, traits.view);
    scope.element.hidden ||= !controls.scope;
    view.element.hidden ||= Boolean(photo);
    methods.hidden = !controls.choices.length || !traits.show.includes("method");
    if (choices !== controls.choices) {
      choices = controls.choices;
      keepingFocus(methods, () =>
        fill(methods, ...controls.choices.map((each) => method(each, controls.missing.python))),
      );
    }
    if (names !== JSON.stringify(controls.targets)) {
      names = JSON.stringify(controls.targets);
      fill(select, ...controls.targets.map(({ name }) => html("option", {}, name)));
    }
    if (!isBusy(traits)) select.selectedIndex = controls.target;
    target.update(traits, controls.targets.length > 1, controls.missing.python);
    element.hidden = parts.every((part) => part.hidden);
  }

  return { element, size: size.element, update };
}
