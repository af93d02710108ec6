/** Element builders. Text only ever enters the page as text nodes and attribute values. */

type Attributes = Record<string, string | number | boolean | undefined>;
type Child = Node | string | false | undefined;

export function setAttributes(element: Element, attributes: Attributes): void {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
}

export function fill<E extends Element>(element: E, ...children: Child[]): E {
  element.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
  return element;
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  setAttributes(element, attributes);
  return fill(element, ...children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(element, attributes);
  return fill(element, ...children);
}

export function button(label: string, act: () => void, attributes: Attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", act);
  return element;
}

export function side(supports: boolean): string {
  return supports ? "sparx-support" : "sparx-attack";
}

/** Redraw a part without dropping the keyboard's place: `data-key` identifies an element. */
export function keepingFocus(part: Element, redraw: () => void): void {
  const active = (part.getRootNode() as Document | ShadowRoot).activeElement;
  const key = active && part.contains(active) ? active.getAttribute("data-key") : null;
  redraw();
  if (key === null) return;
  const keyed = [...part.querySelectorAll<HTMLElement>("[data-key]:not([disabled])")];
  const same = keyed.find((element) => element.getAttribute("data-key") === key);
  (same ?? keyed[0])?.focus({ preventScroll: true });
}
