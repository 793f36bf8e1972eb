// Fits a measured value as a linear combination of features with non-negative weights.
//
// Uses Poisson loss. Least squares is dominated by the slowest functions, and relative error by the many small ones.
// Poisson loss is a compromise, and its predictions sum to the measured total, as link time prediction requires.
import { computeWeightedSum, type FeatureVector } from "@lto-sim/amdgpu-target";
import { getElement, sumBy } from "@lto-sim/ir";

export interface RegressionSample {
  readonly featureVector: FeatureVector;
  /** Seconds or bytes. */
  readonly observed: number;
  /** Weight of this sample in the loss. */
  readonly sampleWeight: number;
}

const REWEIGHTING_ITERATIONS = 12;
const DESCENT_ITERATIONS = 300;

function computeDotProduct(left: Float64Array, right: Float64Array): number {
  let sum = 0;
  for (let index = 0; index < left.length; index++) sum += (left[index] as number) * (right[index] as number);
  return sum;
}

/** Solves the normal equations by coordinate descent, updating `weights` in place and clamping each at zero. */
function runCoordinateDescent(
  products: readonly Float64Array[],
  targets: readonly number[],
  weights: Float64Array,
): void {
  for (let sweep = 0; sweep < DESCENT_ITERATIONS; sweep++) {
    products.forEach((row, index) => {
      weights[index] = Math.max(
        0,
        getElement(weights, index) +
          (getElement(targets, index) - computeDotProduct(row, weights)) / getElement(row, index),
      );
    });
  }
}

/** Iteratively reweighted least squares. Features with zero weight are omitted from the result. */
export function fitWeights(samples: readonly RegressionSample[], features: readonly string[]): FeatureVector {
  const names = features.filter((name) => samples.some(({ featureVector }) => featureVector[name]));
  const columns = names.map((name) => Float64Array.from(samples, ({ featureVector }) => featureVector[name] ?? 0));
  const observed = Float64Array.from(samples, (sample) => sample.observed);
  const minVariance = sumBy(observed, (value) => value) / samples.length / 1000;
  const weights = new Float64Array(names.length);
  const getNamedWeights = () => Object.fromEntries(names.map((name, index) => [name, getElement(weights, index)]));

  let variances = observed;
  for (let round = 0; round < REWEIGHTING_ITERATIONS; round++) {
    const precisions = variances.map(
      (variance, index) => getElement(samples, index).sampleWeight / Math.max(variance, minVariance),
    );
    const weightedColumns = columns.map((column) =>
      column.map((value, index) => value * (precisions[index] as number)),
    );
    const products = weightedColumns.map((left) =>
      Float64Array.from(columns, (right) => computeDotProduct(left, right)),
    );
    runCoordinateDescent(
      products,
      weightedColumns.map((column) => computeDotProduct(column, observed)),
      weights,
    );
    const current = getNamedWeights();
    // Damping by 0.5 prevents oscillation between iterations.
    variances = variances.map(
      (variance, index) => (variance + computeWeightedSum(current, getElement(samples, index).featureVector)) / 2,
    );
  }
  return Object.fromEntries(Object.entries(getNamedWeights()).filter(([, weight]) => weight > 0));
}
