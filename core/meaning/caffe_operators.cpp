#include "core/meaning/caffe_operators.h"

#include <cmath>

namespace nodeglass {
namespace {

Local scaled_and_shifted(Translation& t) {
    const Local x = times(t, t.in(0), t.real("scale"));
    return t.real("shift") == 0 ? x : t.apply(OpCode::Add, {x, t.scalar_like(t.real("shift"), x)});
}

double log_of_base(const Translation& t) {
    return t.real("base") == -1 ? 1 : std::log(t.real("base"));
}

} // namespace

Local times(Translation& t, Local x, double factor) {
    return factor == 1 ? x : t.apply(OpCode::Mul, {x, t.scalar_like(factor, x)});
}

void exponential_of_base(Translation& t) {
    t.give(t.apply(OpCode::Exp, {times(t, scaled_and_shifted(t), log_of_base(t))}));
}

void logarithm_of_base(Translation& t) {
    t.give(times(t, t.apply(OpCode::Log, {scaled_and_shifted(t)}), 1 / log_of_base(t)));
}

void power_of_shifted(Translation& t) {
    const Local x = scaled_and_shifted(t);
    t.give(t.real("power") == 1 ? x : t.apply(OpCode::Pow, {x, t.scalar_like(t.real("power"), x)}));
}

void above_threshold(Translation& t) {
    const Local x = t.in(0);
    t.give(converted(t, t.apply(OpCode::Greater, {x, t.scalar_like(t.real("threshold"), x)}), t.dtype(x)));
}

Local combined_elements(Translation& t, const std::vector<double>& factors) {
    const auto operand = [&](size_t port) { return times(t, t.in(port), factors.empty() ? 1 : factors.at(port)); };
    Local result = operand(0);
    for (size_t port = 1; port < t.input_count(); ++port)
        result = t.apply(t.code(), {result, operand(port)});
    return result;
}

} // namespace nodeglass
