/** Generated from sparx_widgets/frontend/protocol.py by npm run types. */

/**
 * A widget's state. ``_answers`` goes by question, node and view, with spaces between.
 *
 * A `QAFWidget` has a ``_sheet`` in place of the payload. ``_debate`` is the one that is edited.
 * An audit has ``_audit`` in its place, and the ``pair`` of groups that it compares.
 */
export interface Traits {
  _answers: {
    [k: string]: AnswerPayload;
  };
  _audit?: AuditPayload | null;
  _curve?: Curve | null;
  _debate?: PlainDebate | null;
  _details: {
    [k: string]: DetailsPayload;
  };
  _editor?: Editor | null;
  _fields?: string[];
  _marker?: string;
  _payload: Payload;
  _progress?: number | null;
  _sheet?: Sheet | null;
  _still_version?: number;
  _suggested?: string[];
  _weights_place?: WeightsPlace | null;
  clusters?: number | number[] | null;
  corrected?: boolean;
  dialogue: string[][];
  edits?: {
    [k: string]: string | number | boolean | null;
  };
  error?: string;
  goal?: string | number | boolean | null;
  grouping?: string;
  groups?: number;
  links: number;
  locked?: string[];
  names?: {
    [k: string]: string;
  };
  pair?: string[] | null;
  panel?: "" | "changes" | "what_if";
  pictures?: string;
  rejected?: (
    | string
    | {
        [k: string]: unknown;
      }
  )[][];
  row?: number | null;
  rule?: string;
  scope?: "global" | "local";
  selected?: string | null;
  show: (
    | "download"
    | "links"
    | "method"
    | "questions"
    | "reject"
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
  task?: string | null;
  title?: string;
  view: string;
}
export interface AnswerPayload {
  step: StepPayload;
  table: string[][];
}
/**
 * Each span is some text, and then the node that it names, if any.
 */
export interface StepPayload {
  about: string | null;
  counter?: string;
  nodes: string[];
  spans: string[][];
  title: string;
  view: string;
}
/**
 * An audit's findings. Only if it is ``live`` can they open a case.
 */
export interface AuditPayload {
  headline: string;
  labels: {
    [k: string]: string;
  };
  language: string;
  live: boolean;
  notes: string[];
  sections: AuditSection[];
  subline: string;
}
export interface AuditSection {
  cards: AuditCard[];
  effects?: AuditEffects;
  groups?: AuditGroups;
  notes: string[];
  sentences: string[];
  title: string;
}
/**
 * A subgroup, with the two means that differ in it.
 */
export interface AuditCard {
  bars: AuditBar[];
  cases: string;
  conditions: string[];
  effects?: AuditEffects;
  id: string;
  sentence?: string;
}
/**
 * One or two amounts. Each has a size, as a signed share of the room for its bar.
 */
export interface AuditBar {
  amounts: string[];
  label: string;
  sizes: number[];
}
/**
 * A bar for each feature, in one column or in several that have headings.
 */
export interface AuditEffects {
  bars: AuditBar[];
  columns: string[];
  title: string;
}
/**
 * The ``gap`` is between the two rows at the places in ``pair``.
 */
export interface AuditGroups {
  gap: AuditEffects;
  header: string[];
  pair: number[];
  rows: AuditGroup[];
}
/**
 * Each cell has a figure and its interval.
 */
export interface AuditGroup {
  cells: string[][];
  id: string;
  name: string;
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
 * A framework as JSON has it, in a file and in the browser.
 */
export interface PlainDebate {
  arguments: PlainArgument[];
  relations: PlainRelation[];
}
/**
 * While nothing points to it, its strength is its ``value``. Otherwise it has its ``bias``.
 */
export interface PlainArgument {
  bias: number;
  id: string;
  influence: string;
  label: string;
  parameters: number[];
  value: number | null;
}
export interface PlainRelation {
  source: string;
  target: string;
  weight: number;
}
/**
 * What a click on a node shows. Each fact is a heading and a sentence.
 */
export interface DetailsPayload {
  chart: ChartPayload | null;
  facts: string[][];
}
/**
 * A curve if it is ``ordered``, and else a mark for each level.
 */
export interface ChartPayload {
  marks: Mark[];
  ordered: boolean;
  title: string;
}
/**
 * A point of a chart, with ``x`` and ``y`` from 0 to 1.
 */
export interface Mark {
  amount: string;
  label: string;
  own: boolean;
  x: number;
  y: number;
}
/**
 * The what-if panel, as it is for this ``panel``, ``goal`` and ``locked`` features.
 *
 * ``result`` is what all edits do together. A regression's goal is a number, and ``aim`` is the
 * one in use. A classifier's is one of the ``goals``. The ``others`` get a field on request.
 */
export interface Editor {
  aim: string | number | boolean | null;
  changes: Suggestion[];
  fields: Field[];
  goal: string | number | boolean | null;
  goals: Target[];
  locked: string[];
  others: string[];
  panel: "" | "changes" | "what_if";
  remark: string;
  result: string;
  rows: Neighbours | null;
}
export interface Suggestion {
  edits: {
    [k: string]: string | number | boolean | null;
  };
  text: string;
}
/**
 * A field for a whole text has its heading as ``prose``. Only a feature can be locked.
 *
 * A field without ``options`` takes a number, or else a line of ``text``. A number that can be
 * dragged has a ``slider``: its lowest value, its highest value and its step.
 */
export interface Field {
  edited: boolean;
  flag: string;
  lockable: boolean;
  name: string;
  options: string[] | null;
  prose?: string;
  slider?: number[];
  text: boolean;
  value: string | number | boolean | null;
  was: string;
}
export interface Target {
  name: string;
  value: string | number | boolean | null;
}
/**
 * The neighbours of a row of the data, and whether there is an x of the user's to return to.
 */
export interface Neighbours {
  next: number;
  own: boolean;
  previous: number;
}
/**
 * All that is drawn. While the traits differ from those ``answered``, Python is busy.
 *
 * ``views`` has no graph until that is fitted. ``rejectable`` has the name by which each such
 * node is rejected, and ``directable`` that of each which can be taught a direction.
 */
export interface Payload {
  answered: RequestTraits;
  asides: StepPayload[];
  controls: Controls;
  directable?: {
    [k: string]: string;
  };
  labels: {
    [k: string]: string;
  };
  language: string;
  questions: {
    [k: string]: string;
  };
  rejectable?: {
    [k: string]: string;
  };
  repair?: RepairPayload;
  sheet?: Sheet;
  story: StepPayload[];
  views: {
    [k: string]: Picture;
  };
  warnings: string[];
}
/**
 * The traits that make Python recompute.
 */
export interface RequestTraits {
  clusters?: number | number[] | null;
  corrected?: boolean;
  edits?: {
    [k: string]: string | number | boolean | null;
  };
  grouping?: string;
  groups?: number;
  names?: {
    [k: string]: string;
  };
  pictures?: string;
  rejected?: (
    | string
    | {
        [k: string]: unknown;
      }
  )[][];
  row?: number | null;
  rule?: string;
  scope?: "global" | "local";
  target?: string | number | boolean | null;
  task?: string | null;
}
/**
 * ``missing`` says why a scope, the graph, Reject, or what needs a kernel is not there.
 */
export interface Controls {
  choices: Choice[];
  largest: number;
  layers?: Layers;
  missing: {
    [k: string]: string;
  };
  reading?: "classes" | "raw";
  scope: ("global" | "local") | null;
  size: number;
  sizeLabel: string;
  sizeTrait: "clusters" | "groups";
  target: number;
  targets: Target[];
  views: string[];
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
/**
 * The values of ``clusters`` for ``one`` layer of arguments and for ``all`` of a deep network.
 *
 * With one layer, ``clusters`` is its size and then these ``later`` ones.
 */
export interface Layers {
  all: number;
  later: number[];
  one: number[] | null;
  shown: "all" | "one";
}
/**
 * What a repair did. The pictures are of the ``corrected`` model, or else of the original.
 */
export interface RepairPayload {
  code: string;
  corrected: boolean;
  missed: string;
  sentences: string[];
  table: string[][];
  title: string;
}
/**
 * What the editor of a debate needs beside the debate itself.
 *
 * ``own`` is the model's debate, if it is from one. ``words`` are templates for the browser.
 */
export interface Sheet {
  edit: string;
  most: number[];
  note: string;
  own: PlainDebate | null;
  words: {
    [k: string]: string;
  };
}
/**
 * One view. With ``sides``, its first layer is ranked rows with bars.
 *
 * There, a link whose ``stop`` is not 0 is a lesser flow, which shows while one of its ends is
 * picked. Otherwise the link filter has ``stops``. With ``clouds``, each group is drawn as its
 * cloud, and with a ``photo`` the first layer is its parts. ``rules`` can be picked, to light the
 * arguments that carry them. Only a graph whose numbers are effects has ``uncaptured``.
 */
export interface Picture {
  aside: string;
  badges: BadgePayload[];
  clouds: boolean;
  featureCloud?: CloudPayload;
  headings: string[];
  headline: string;
  key: string;
  layers: GraphNode[][];
  links: LinkPayload[];
  notes: string[];
  photo: string;
  rules: GraphNode[];
  sides: SidesPayload | null;
  source: SourcePayload | null;
  stops: Stop[];
  subline: string;
  topics: {
    [k: string]: Topic;
  };
  uncaptured?: string;
  warnings: string[];
}
export interface BadgePayload {
  detail: string;
  state: "doubtful" | "fair" | "good";
  text: string;
}
export interface CloudPayload {
  rest: string;
  title?: string;
  words: WordPayload[];
}
/**
 * ``size`` is its magnitude, as a share of the largest. A card shows some under its name.
 */
export interface WordPayload {
  amount: string;
  inner: WordPayload[];
  onCard: boolean;
  size: number;
  supports: boolean | null;
  text: string;
}
/**
 * The ``size`` of a ``picture`` is its side, as a share of the largest.
 *
 * A card shows its ``badge``, which is its id unless given.
 */
export interface GraphNode {
  badge?: string;
  card?: Card;
  cloud?: CloudPayload;
  effect?: Effect;
  emphasis?: string;
  icon?: string;
  id: string;
  kind: "argument" | "direct" | "feature" | "group" | "others" | "outcome" | "picture" | "rule";
  label: string;
  picture?: string;
  remark?: string;
  silent?: boolean;
  size?: number;
  supports?: boolean;
  title: string;
  value?: string;
}
/**
 * An argument with an effect. ``gauge`` has its strength and its usual one, from 0 to 1.
 */
export interface Card {
  checklist: Check[];
  gauge: number[];
  name: string;
}
/**
 * A condition in an argument's name. Across all cases, ``met`` is None.
 */
export interface Check {
  met: boolean | null;
  text: string;
}
/**
 * What a node does for the verdict. ``size`` is a share of the largest among its kind.
 */
export interface Effect {
  amount: string;
  size: number;
  supports: boolean | null;
}
/**
 * ``stop`` is the first setting of the link filter that shows it. A weight has a ``label``.
 *
 * A link with a ``state`` is as wide as its effect, and shows by its end whether it supports.
 */
export interface LinkPayload {
  label?: string;
  source: string;
  state?: "defeated" | "full" | "weak";
  stop: number;
  supports: boolean | null;
  target: string;
  title: string;
  width: number;
}
/**
 * The headings of ranked rows. Mean sizes have no ``attacks``.
 */
export interface SidesPayload {
  attacks: string;
  rest: string;
  supports: string;
  unit: string;
}
/**
 * What is explained, with its reasons on it: a text, strips, or pictures with their captions.
 *
 * Strips have an ``axis``, which names their first and their last step. Effects are ``sided``
 * for one case, and sizes across all.
 */
export interface SourcePayload {
  axis: string[];
  key: string;
  pictures: string[][];
  sided: boolean;
  strips: StripPayload[];
  tokens: Token[];
}
/**
 * A variable of a sequence, with a number for each step.
 *
 * Heights run from 0 to 1, and ``scale`` has the values at those two. Effects run from −1 to 1.
 */
export interface StripPayload {
  effects: number[];
  heights: number[];
  name: string;
  node: string;
  scale: string[];
  titles: string[];
  usual: number[];
}
/**
 * A stretch of a text. A word has an ``effect``, and a ``node`` if it has a row too.
 *
 * Each text of a pair begins with a token that is its ``heading``.
 */
export interface Token {
  effect?: Effect;
  heading?: boolean;
  node?: string;
  text: string;
  title?: string;
  unread?: boolean;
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
/**
 * The argument that is picked in a debate, and how many updates are made. None is all.
 */
export interface WeightsPlace {
  picked: string | null;
  update: number | null;
}
