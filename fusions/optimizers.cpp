#include "fusions/optimizers.h"

#include <cmath>

namespace nvfuser_bench {

namespace {

Value flat(Fusion& fusion, const std::string& name, DataType dtype) {
  return fusion.input(name, dtype, {"element"});
}

Value scalar(Fusion& fusion, const std::string& name) {
  return fusion.input(name, DataType::Float, {});
}

struct AdamInputs {
  Fusion& fusion;
  DataType dtype;
  Value parameter = flat(fusion, "parameter", dtype);
  Value gradient = flat(fusion, "gradient", dtype);
  Value first = flat(fusion, "first_moment", dtype);
  Value second = flat(fusion, "second_moment", dtype);
  Value firstCorrection = scalar(fusion, "first_correction");
  Value secondCorrection = scalar(fusion, "second_correction");
  Value overflowed = scalar(fusion, "overflowed");

  void set(const Value& state, const Value& next) const {
    update(state, where(overflowed, state, next));
  }

  // Updates the moments with the gradient `clipped`, and returns the step before it is multiplied
  // by the learning rate.
  Value direction(const Value& clipped, const AdamOptions& options) const {
    const Value mean = options.beta1 * first + (1 - options.beta1) * clipped;
    const Value squares = options.beta2 * second + (1 - options.beta2) * square(clipped);
    set(first, mean);
    set(second, squares);
    const Value adapted = mean * firstCorrection / (sqrt(squares * secondCorrection) + options.eps);
    return (adapted + options.decay * parameter).named("direction");
  }
};

}  // namespace

void setupSgd(Fusion& fusion, DataType dtype, double rate) {
  const Value parameter = flat(fusion, "parameter", dtype);
  const Value next = parameter - rate * flat(fusion, "gradient", dtype);
  update(parameter, where(scalar(fusion, "overflowed"), parameter, next));
}

void setupAdamClock(Fusion& fusion, const AdamOptions& options) {
  const Value updates = scalar(fusion, "updates");
  const Value next = updates + equal(scalar(fusion, "overflowed"), 0);
  update(updates, next);
  // 1 / (1 - beta^n), in a form that does not cancel in float32.
  const auto correction = [&](double beta) {
    return 0.5 + 0.5 / tanh(-0.5 * std::log(beta) * next);
  };
  fusion.output("first_correction", correction(options.beta1));
  fusion.output("second_correction", correction(options.beta2));
}

void setupAdamW(Fusion& fusion, DataType dtype, const AdamOptions& options) {
  const AdamInputs in{fusion, dtype};
  in.set(in.parameter, in.parameter - options.rate * in.direction(in.gradient, options));
}

void setupSquareTotal(Fusion& fusion, DataType dtype) {
  const Value gradient = flat(fusion, "gradient", dtype);
  const Value total = scalar(fusion, "square_total");
  update(total, total + sum(square(gradient), gradient.axes()));
}

void setupLamb(Fusion& fusion, DataType dtype, const AdamOptions& options, double maxNorm) {
  const AdamInputs in{fusion, dtype};
  const Value clip = maxNorm / maximum(sqrt(scalar(fusion, "square_total")), maxNorm);
  const Value direction = in.direction(in.gradient * clip, options);
  const Value size = sqrt(sum(square(in.parameter), direction.axes()));
  const Value length = sqrt(sum(square(direction), direction.axes()));
  const Value trust = where((size > 0) * (length > 0), size / length, 1).named("trust");
  in.set(in.parameter, in.parameter - options.rate * trust * direction);
}

}  // namespace nvfuser_bench
