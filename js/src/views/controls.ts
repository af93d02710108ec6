/** The control bar. Its elements are made once, so that a drag survives every update. */

import { button, fill, html, setAttributes } from "../dom";
import type { Change, Traits } from "../protocol";
import { currentStop, isBusy } from "../state";
import { createCurve } from "./curve";

function segments<Value extends string>(
  name: string,
  labels: Record<Value, string>,
  choose: (value: Value) => void,
) {
  const buttons = (Object.keys(labels) as Value[]).map((value) => ({
    value,
    element: button(labels[value], () => choose(value)),
  }));
  const attributes = { class: "sparx-segments", role: "group", "aria-label": name };
  const element = html("div", attributes, ...buttons.map((each) => each.element));
  function update(current: Value, missing?: Record<Value, string>): void {
    for (const { value, element } of buttons) {
      const title = missing?.[value] || undefined;
      const pressed = value === current;
      setAttributes(element, {
        "aria-pressed": String(pressed),
        disabled: !!title && !pressed,
        title,
      });
    }
  }
  return { element, update };
}

function slider(name: string, label: string, move: (value: number) => void) {
  const input = html("input", { type: "range", step: 1, "aria-label": label });
  const output = html("span", { class: "sparx-reading", "aria-hidden": "true" });
  const track = html("span", { class: "sparx-track" }, input);
  input.addEventListener("input", () => move(input.valueAsNumber));
  const element = html("label", { class: "sparx-control" }, name, track, output);
  function update(min: number, max: number, value: number, reading: string): void {
    setAttributes(input, { min, max, "aria-valuetext": reading });
    input.valueAsNumber = value;
    output.textContent = reading;
  }
  return { element, track, update };
}

export function createControls(read: () => Traits, change: Change) {
  const scope = segments("Scope", { local: "This case", global: "All cases" }, (scope) =>
    change({ scope }),
  );
  const view = segments("View", { graph: "Graph", clouds: "Clouds" }, (view) => change({ view }));
  const size = slider("Arguments", "Arguments per layer", (clusters) => change({ clusters }));
  const curve = createCurve();
  size.track.prepend(curve.element);
  size.element.classList.add("sparx-size");
  const links = slider("Links", "Links shown", (stop) =>
    change({ links: read()._payload.stops[stop]?.share ?? 1 }),
  );
  const select = html("select", { "aria-label": "About which outcome" });
  select.addEventListener("change", () => {
    const choice = read()._payload.controls.targets[select.selectedIndex];
    if (choice) change({ target: choice.value });
  });
  const target = html("label", { class: "sparx-control" }, "About", select);
  const parts = [scope.element, size.element, links.element, target, view.element];
  const element = html("div", { class: "sparx-controls" }, ...parts);
  let names = "";

  function update(traits: Traits): void {
    const { controls, stops } = traits._payload;
    const asked = isBusy(traits) && typeof traits.clusters === "number" ? traits.clusters : null;
    size.update(1, controls.largest, asked ?? controls.size, `${asked ?? controls.sizeLabel}`);
    curve.update(traits._curve, controls.size, controls.largest);
    size.element.hidden = controls.largest < 2;
    links.update(0, stops.length - 1, currentStop(traits), `${Math.round(100 * traits.links)}%`);
    scope.update(traits.scope, controls.missing);
    view.update(traits.view);
    if (names !== JSON.stringify(controls.targets)) {
      names = JSON.stringify(controls.targets);
      fill(select, ...controls.targets.map(({ name }) => html("option", {}, name)));
    }
    if (!isBusy(traits)) select.selectedIndex = controls.target;
    target.hidden = controls.targets.length < 2;
  }

  return { element, size: size.element, update };
}
