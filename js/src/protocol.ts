/** What Python sends. `sparx_widgets/present/screen/payload.py` writes the same shapes. */

export interface Word {
  text: string;
  amount: string;
  supports: boolean;
  /** Magnitude, as a share of the largest in its cloud. */
  size: number;
  inner: Word[];
}

export interface Cloud {
  words: Word[];
  rest: string;
}

export interface GraphNode {
  id: string;
  kind: "feature" | "argument" | "outcome" | "others" | "picture";
  label: string;
  title: string;
  emphasis?: string;
  value?: string;
  silent?: boolean;
  drivers?: { text: string; supports: boolean }[];
  cloud?: Cloud;
  /** For a part of an image: the photo where it is active, and its side as a share of the largest. */
  picture?: string;
  icon?: string;
  size?: number;
  supports?: boolean;
}

export interface Link {
  source: string;
  target: string;
  supports: boolean;
  width: number;
  /** The first stop of the link filter at which it shows. */
  stop: number;
  title: string;
}

export interface Step {
  title: string;
  spans: [text: string, node?: string][];
  about: string | null;
  nodes: string[];
  counter?: string;
}

export interface Answer {
  step: Step;
  /** A header and rows, or nothing. */
  table: string[][];
  /** The node that the next question is about. */
  leadsTo: string;
}

export type Value = string | number | boolean | null;

export interface Field {
  name: string;
  value: string | number | null;
  was: string;
  edited: boolean;
  options?: string[];
}

export interface Editor {
  panel: Traits["panel"];
  locked: string[];
  fields: Field[];
  more: string;
  rows: { previous: number; next: number; own: boolean } | null;
  changes?: { text: string; edits: Record<string, Value> }[];
  remark?: string;
}

export type Part =
  | "verdict"
  | "scope"
  | "size"
  | "links"
  | "target"
  | "view"
  | "story"
  | "questions"
  | "what_if"
  | "zoom"
  | "method";

export interface Verdict {
  name: string;
  model: string;
  aside: string;
  trust: string;
  context: string;
  faithful: boolean;
  warnings: string[];
  notes: string[];
}

export type Scope = "local" | "global";
export type Label = string | number | boolean;

/** The traits that make Python recompute. */
export interface Request {
  clusters: number | number[] | null;
  target: Label;
  scope: Scope;
  row: number | null;
  edits: Record<string, Value>;
  names: Record<string, string>;
  groups: number;
  rule: string;
  grouping: string;
  pictures: string;
}

export interface Controls {
  /** The request that this payload answers. While the traits differ from it, Python is busy. */
  answered: Partial<Request>;
  size: number;
  sizeLabel: string;
  sizeTrait: "clusters" | "groups";
  choices: {
    trait: "rule" | "grouping" | "pictures";
    name: string;
    value: string;
    options: Record<string, string>;
  }[];
  largest: number;
  targets: { value: Label; name: string }[];
  target: number;
  scope: Scope | null;
  /** Why a scope, or what needs the model or Python, is out of reach; or an empty string. */
  missing: Record<Scope | "model" | "python", string>;
}

export interface Payload {
  answered: Partial<Request>;
  verdict: Verdict;
  headings: string[];
  layers: GraphNode[][];
  links: Link[];
  /** The settings of the link filter, each with what it hides in either view. */
  stops: { share: number; graph: string; clouds: string }[];
  featureCloud: Cloud & { title: string };
  story: Step[];
  /** Steps about the nodes that the story passes over. */
  asides: Step[];
  /** The image that is explained, or an empty string. */
  photo: string;
  controls: Controls;
  /** The words of the controls, by their template's key without `ui.`. */
  labels: Record<string, string>;
  /** The words of each question. */
  questions: Record<string, string>;
  /** By node: the questions to offer. */
  topics: Record<string, { title: string; questions: string[] }>;
}

export interface Curve {
  points: { size: number; height: number; faithful: boolean; title: string }[];
  /** The height from which a graph counts as faithful. */
  enough: number;
  /** How many points Python can still compute. */
  missing: number;
  cheap: boolean;
}

export interface Traits extends Request {
  _curve?: Curve | null;
  /** The share of a long computation that is done. */
  _progress?: number | null;
  _payload: Payload;
  links: number;
  view: "graph" | "clouds";
  step: number;
  selected: string | null;
  error: string;
  dialogue: [question: string, node: string][];
  /** By question and node, with a space between. */
  _answers: Record<string, Answer>;
  panel: "" | "what_if" | "changes";
  locked: string[];
  _editor: Editor | null;
  show: Part[];
  _marker?: string;
}

export type Change = (traits: Partial<Traits>) => void;

/** Whoever holds the traits. */
export interface Host {
  read: () => Traits;
  change: Change;
  /** Ask for one more point of the curve. */
  extendCurve: () => void;
}
