/** The control bar. */

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useInView } from "../hooks";
import type { Choice } from "../protocol";
import { currentStop, inEffects, isBusy, type Traits, useWidget, viewing } from "../state";
import { Curve } from "./curve";
import { Button, Select } from "./inputs";

/** ``missing`` says why an option cannot be chosen. A click sets the trait, or else these ``changes``. */
function Segments(
  props: Choice & {
    missing?: (option: string) => string | undefined;
    changes?: (option: string) => Partial<Traits>;
  },
) {
  const { change } = useWidget();
  const { trait, name, value, options, missing, changes } = props;
  return (
    <div class="sparx-segments" role="group" aria-label={name}>
      {Object.entries(options).map(([option, words]) => {
        const title = (option !== value && missing?.(option)) || undefined;
        const choose = () => change(changes?.(option) ?? { [trait]: option });
        return (
          <Button
            key={option}
            aria-pressed={option === value}
            disabled={!!title}
            title={title}
            onClick={choose}
          >
            {words}
          </Button>
        );
      })}
    </div>
  );
}

interface Range {
  name: string;
  range: [min: number, value: number, max: number];
  reading: string;
  move: (value: number) => void;
  missing?: string;
  reach?: () => void;
  children?: ComponentChildren;
}

function Slider({
  name,
  range: [min, value, max],
  reading,
  move,
  missing,
  reach,
  children,
}: Range) {
  const { label } = useWidget();
  return (
    <label
      class={`sparx-control sparx-${name}`}
      title={missing || undefined}
      onPointerEnter={reach}
    >
      <span>{label(name)}</span>
      <span class="sparx-track">
        {children}
        <input
          type="range"
          {...{ min, max, value }}
          aria-label={label(`${name}_name`)}
          aria-valuetext={reading}
          disabled={!!missing}
          onFocus={reach}
          onInput={({ currentTarget }) => move(currentTarget.valueAsNumber)}
        />
      </span>
      <span class="sparx-reading" aria-hidden="true">
        {reading}
      </span>
    </label>
  );
}

/** ``extendCurve`` is absent while Python is busy. */
export function Controls({ extendCurve }: { extendCurve?: () => void }) {
  const { traits, payload, picture, change, label, shows } = useWidget();
  const { controls } = payload;
  const { stops = [], photo = "" } = payload.views.graph ?? {};
  const { missing, targets } = controls;
  const { layers } = controls;
  // The sliders are the graph's. They stay where a reader has no switch to get there.
  const sliders = stops.length > 0 && (!picture?.sides || !shows("view"));
  // Their room is kept for them while the graph is fitted.
  const coming = !picture && !missing.graph;
  // One layer and all layers each come back at the size that they were left at.
  const sizes = useRef<Record<string, Traits["clusters"]>>({}).current;
  if (layers && stops.length) sizes[layers.shown] = payload.answered.clusters ?? null;

  // The curve keeps the kernel at work, so it grows only for a widget that someone looks at.
  const bar = useRef<HTMLDivElement>(null);
  const [inView, [reached, setReached], curve] = [useInView(bar), useState(false), traits._curve];
  const wanted = sliders && curve?.missing && (reached || (curve.cheap && inView));
  const grow = wanted ? extendCurve : undefined;
  const extended = useRef<unknown>(null);
  useEffect(() => {
    if (!grow || extended.current === curve) return;
    extended.current = curve;
    grow();
  }, [grow, curve]);

  const cloudsAlone = traits.view === "clouds" && picture && inEffects(picture);
  const hasLinks = traits.view !== "weights" && !cloudsAlone;
  const count = [traits[controls.sizeTrait]].flat()[0];
  const asked = isBusy(traits) && typeof count === "number" ? count : null;
  const pending = isBusy(traits) && targets.find(({ value }) => value === traits.target);
  const choice = (trait: string, value: string, ...options: string[]): Choice => {
    const words = Object.fromEntries(options.map((option) => [option, label(option)]));
    return { trait, name: label(trait), value, options: words };
  };
  return (
    <div ref={bar} class="sparx-controls">
      {shows("view") && !photo && (
        <Segments
          {...choice("view", traits.view, ...controls.views)}
          changes={(view) => viewing(traits, view)}
        />
      )}
      {shows("scope") && controls.scope && (
        <Segments
          {...choice("scope", traits.scope ?? controls.scope, "local", "global")}
          missing={(scope) => missing[scope]}
        />
      )}
      {shows("method") && controls.choices.length > 0 && (
        <div class="sparx-methods">
          {controls.choices.map((each) => (
            <Segments key={each.trait} {...each} missing={() => missing.python} />
          ))}
        </div>
      )}
      {shows("target") && controls.reading && (
        <Segments
          {...choice("task", controls.reading, "raw", "classes")}
          changes={(reading) => ({ task: reading === "raw" ? null : "classification" })}
        />
      )}
      {shows("target") && targets.length > 1 && (
        <label class="sparx-control sparx-target" title={missing.python || undefined}>
          <span>{label("target")}</span>
          <Select
            aria-label={label("target_name")}
            disabled={!!missing.python}
            options={targets.map(({ name }) => name)}
            value={(pending || targets[controls.target])?.name}
            choose={(index) => change({ target: targets[index]?.value })}
          />
        </label>
      )}
      <div class="sparx-sliders" style={{ visibility: coming ? "hidden" : undefined }}>
        {shows("size") && (sliders || coming) && layers && (
          <Segments
            {...choice("layers", layers.shown, "one", "all")}
            missing={() => missing.model}
            changes={(option) =>
              option === layers.shown
                ? {}
                : { clusters: sizes[option] ?? (option === "one" ? layers.one : layers.all) }
            }
          />
        )}
        {shows("size") && (sliders || coming) && controls.largest > 1 && (
          <Slider
            name="size"
            range={[1, asked ?? controls.size, controls.largest]}
            reading={`${asked ?? controls.sizeLabel}`}
            move={(size) =>
              change(
                layers?.shown === "one"
                  ? { clusters: [size, ...layers.later] }
                  : { [controls.sizeTrait]: size },
              )
            }
            missing={missing.model}
            reach={() => setReached(true)}
          >
            {curve && <Curve {...curve} />}
          </Slider>
        )}
        {shows("links") && (sliders || coming) && !photo && hasLinks && (
          <Slider
            name="links"
            range={[0, currentStop(traits), stops.length - 1]}
            reading={`${Math.round(100 * traits.links)}%`}
            move={(stop) => change({ links: stops[stop]?.share ?? 1 })}
          />
        )}
      </div>
    </div>
  );
}
