/** The activation functions, as in `neurons/activations.py`. A test holds the two together. */

import type { PlainArgument } from "../protocol";

const logistic = (z: number) => 1 / (1 + Math.exp(-z));
const softplus = (z: number) => Math.max(z, 0) + Math.log1p(Math.exp(-Math.abs(z)));
const elu = (z: number, alpha: number) => (z > 0 ? z : alpha * Math.expm1(z));
const exp = (z: number) => Math.exp(Math.min(z, 60));
const clip = (z: number, low: number, high: number) => Math.max(low, Math.min(high, z));

/** The standard normal distribution function, by its series. */
function normal(z: number): number {
  if (Math.abs(z) > 8.5) return z > 0 ? 1 : 0;
  let sum = 0;
  for (let [term, n] = [z, 3]; sum + term !== sum; n += 2) {
    sum += term;
    term *= (z * z) / n;
  }
  return 0.5 + (sum * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
}

/** The calibrated probability, given the knots' positions and then their heights. */
function isotonic(chance: number, knots: number[]): number {
  const count = knots.length / 2;
  const after = knots.slice(0, count).findIndex((x) => x > chance);
  const [left, right] = after < 0 ? [count - 1, count - 1] : [Math.max(0, after - 1), after];
  const [x0 = 0, x1 = 0, y0 = 0, y1 = 0] = [left, right, count + left, count + right].map(
    (at) => knots[at],
  );
  return clip(x1 > x0 ? y0 + ((y1 - y0) * (chance - x0)) / (x1 - x0) : y0, 1e-7, 1 - 1e-7);
}

const FUNCTIONS: Record<string, (z: number, p: number, rest: number[]) => number> = {
  identity: (z) => z,
  relu: (z) => Math.max(z, 0),
  leaky_relu: (z, p) => (z > 0 ? z : p * z),
  logistic,
  tanh: Math.tanh,
  elu,
  selu: (z) => 1.0507009873554805 * elu(z, 1.6732632423543772),
  softplus: (z, p) => softplus(p * z) / p,
  softsign: (z) => z / (1 + Math.abs(z)),
  capped_relu: (z, p) => clip(z, 0, p),
  hardtanh: (z, p) => clip(z, -p, p),
  gelu: (z) => z * normal(z),
  gelu_tanh: (z) => (z * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (z + 0.044715 * z ** 3)))) / 2,
  silu: (z) => z * logistic(z),
  mish: (z) => z * Math.tanh(softplus(z)),
  exp,
  expm1: (z) => exp(z) - 1,
  // A calibrated class has the sign −1 if it is the first of the two.
  platt: (z, sign, [a = 1, b = 0]) => logistic(sign * (a * logistic(sign * z) + b)),
  isotonic: (z, sign, knots) => 0.5 + sign * (isotonic(logistic(sign * z), knots) - 0.5),
};
/** The sum at which a function that dips below zero is lowest. Its inverse ends there. */
const LOWEST: Record<string, number> = {
  gelu: 0.7517915,
  gelu_tanh: 0.7524614,
  silu: 1.2784645,
  mish: 1.1924312,
};
/** The functions that a reader may choose, each with its usual parameter. */
export const CHOICES: Record<string, number> = {
  logistic: 1,
  tanh: 1,
  relu: 1,
  leaky_relu: 0.01,
  elu: 1,
  softplus: 1,
  identity: 1,
};
/** These belong to a class of a model, whose strength is a probability. */
export const OF_CLASSES = ["softmax", "platt", "isotonic"];
const REACHES_ITS_ENDS = ["relu", "capped_relu", "hardtanh"];

/** A softmax is the logistic function of a class's sum, less the log-sum of its `rivals`' sums. */
export function influence(argument: PlainArgument, sum: number, rivals: number[] = []): number {
  const [first = 1, ...rest] = argument.parameters;
  return FUNCTIONS[argument.influence]?.(sum, first, rest) ?? logistic(sum - logSum(rivals));
}

function logSum(sums: number[]): number {
  const top = Math.max(...sums);
  return sums.length
    ? top + Math.log(sums.reduce((total, z) => total + Math.exp(z - top), 0))
    : top;
}

/** The sum nearest to zero that gives a strength, or null if there is none. */
export function inverse(
  argument: PlainArgument,
  strength: number,
  rivals: number[] = [],
): number | null {
  const at = (sum: number) => influence(argument, sum, rivals);
  if (at(0) === strength) return 0;
  const way = strength > at(0) ? 1 : -1;
  const beyond = (size: number) => way * (at(way * size) - strength);
  const most = (way < 0 && LOWEST[argument.influence]) || 1e15;
  let [near, far] = [0, Math.min(1, most)];
  // A smooth function only seems to reach its end, through rounding.
  const exact = REACHES_ITS_ENDS.includes(argument.influence);
  while (beyond(far) < 0 || (beyond(far) === 0 && !exact)) {
    if (far === most) return null;
    far = Math.min(2 * far, most);
  }
  for (let middle = far / 2; near < middle && middle < far; middle = (near + far) / 2) {
    if (beyond(middle) < 0) near = middle;
    else far = middle;
  }
  return way * far;
}
