/** Generated from sparx_widgets/render/protocol.py by npm run types. */

/**
 * A widget's state. ``_answers`` goes by question and node, with a space between.
 */
export interface Traits {
  _answers: {
    [k: string]: Answer;
  };
  _curve?: Curve | null;
  _editor?: Editor | null;
  _marker?: string;
  _payload: Payload;
  _progress?: number | null;
  clusters?: number | number[] | null;
  dialogue: string[][];
  edits?: {
    [k: string]: string | number | boolean | null;
  };
  error?: string;
  grouping?: string;
  groups?: number;
  links: number;
  locked?: string[];
  names?: {
    [k: string]: string;
  };
  panel?: "" | "changes" | "what_if";
  pictures?: string;
  row?: number | null;
  rule?: string;
  scope?: "global" | "local";
  selected?: string | null;
  show: (
    | "links"
    | "method"
    | "questions"
    | "scope"
    | "size"
    | "story"
    | "target"
    | "verdict"
    | "view"
    | "what_if"
    | "zoom"
  )[];
  step: number;
  target?: string | number | boolean | null;
  view: "clouds" | "graph";
}
/**
 * ``leadsTo`` is the node that the next question is about.
 */
export interface Answer {
  leadsTo: string | null;
  step: Step;
  table: string[][];
}
/**
 * Each span is some text, and then the node that it names, if any.
 */
export interface Step {
  about: string | null;
  counter?: string;
  nodes: string[];
  spans: string[][];
  title: string;
}
/**
 * Faithfulness against size. ``enough`` is a height, and ``missing`` a count of points.
 */
export interface Curve {
  cheap: boolean;
  enough: number;
  missing: number;
  points: Point[];
}
export interface Point {
  faithful: boolean;
  height: number;
  size: number;
  title: string;
}
/**
 * The what-if panel, as it is for this ``panel`` and these ``locked`` features.
 */
export interface Editor {
  changes: Suggestion[];
  fields: Field[];
  locked: string[];
  more: string;
  panel: "" | "changes" | "what_if";
  remark: string;
  rows: Rows | null;
}
export interface Suggestion {
  edits: {
    [k: string]: string | number | boolean | null;
  };
  text: string;
}
export interface Field {
  edited: boolean;
  name: string;
  options: string[] | null;
  value: string | number | boolean | null;
  was: string;
}
/**
 * The neighbours of a row of the data, and whether there is an x of the user's to return to.
 */
export interface Rows {
  next: number;
  own: boolean;
  previous: number;
}
/**
 * All that is drawn. While the traits differ from those ``answered``, Python is busy.
 */
export interface Payload {
  answered: Request;
  asides: Step[];
  controls: Controls;
  featureCloud: Cloud;
  headings: string[];
  labels: {
    [k: string]: string;
  };
  layers: GraphNode[][];
  links: Link[];
  photo: string;
  questions: {
    [k: string]: string;
  };
  stops: Stop[];
  story: Step[];
  topics: {
    [k: string]: Topic;
  };
  verdict: Verdict;
}
/**
 * The traits that make Python recompute.
 */
export interface Request {
  clusters?: number | number[] | null;
  edits?: {
    [k: string]: string | number | boolean | null;
  };
  grouping?: string;
  groups?: number;
  names?: {
    [k: string]: string;
  };
  pictures?: string;
  row?: number | null;
  rule?: string;
  scope?: "global" | "local";
  target?: string | number | boolean | null;
}
/**
 * ``missing`` says why a scope, or what needs the model or Python, is out of reach.
 */
export interface Controls {
  choices: Choice[];
  largest: number;
  missing: {
    [k: string]: string;
  };
  scope: ("global" | "local") | null;
  size: number;
  sizeLabel: string;
  sizeTrait: "clusters" | "groups";
  target: number;
  targets: Target[];
}
/**
 * A row of buttons that sets a trait.
 */
export interface Choice {
  name: string;
  options: {
    [k: string]: string;
  };
  trait: string;
  value: string;
}
export interface Target {
  name: string;
  value: string | number | boolean | null;
}
export interface Cloud {
  rest: string;
  title?: string;
  words: Word[];
}
/**
 * ``size`` is its magnitude, as a share of the largest. It may take neither side.
 */
export interface Word {
  amount: string;
  inner: Word[];
  size: number;
  supports: boolean | null;
  text: string;
}
/**
 * The ``size`` of a ``picture`` is its side, as a share of the largest.
 */
export interface GraphNode {
  cloud?: Cloud;
  drivers?: Driver[];
  emphasis?: string;
  icon?: string;
  id: string;
  kind: "argument" | "feature" | "others" | "outcome" | "picture";
  label: string;
  picture?: string;
  silent?: boolean;
  size?: number;
  supports?: boolean;
  title: string;
  value?: string;
}
export interface Driver {
  supports: boolean;
  text: string;
}
/**
 * ``stop`` is the first setting of the link filter at which it shows.
 */
export interface Link {
  source: string;
  stop: number;
  supports: boolean;
  target: string;
  title: string;
  width: number;
}
/**
 * A setting of the link filter, with what it hides in either view.
 */
export interface Stop {
  clouds: string;
  graph: string;
  share: number;
}
/**
 * The questions to offer about a node.
 */
export interface Topic {
  questions: string[];
  title: string;
}
export interface Verdict {
  aside: string;
  context: string;
  faithful: boolean;
  model: string;
  name: string;
  notes: string[];
  trust: string;
  warnings: string[];
}
