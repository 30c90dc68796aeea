// How close two values of a run are, whose axes may be in another order.
#pragma once

#include "core/tensor/array.h"

namespace nodeglass {

/// Of a new value from an old one, over all that has been added.
class Closeness {
public:
    /// Equal values have this signal-to-noise ratio, and those with a NaN or an infinity in only one its negative.
    static constexpr double kMostDecibels = 300;

    void add(double old_element, double new_element);
    /// Both have as many elements.
    void add(const Array& before, const Array& after);

    double snr_db() const;
    double cosine() const;
    double max_abs() const { return largest_; }
    /// The length of the difference over that of the old value.
    double relative() const;

private:
    double old_energy_ = 0;
    double new_energy_ = 0;
    double product_ = 0;
    double error_energy_ = 0;
    double largest_ = 0;
};

/// The shapes of that rank in which another model may hold a value of this shape, each after its order of the axes.
std::vector<std::pair<Sizes, Sizes>> layouts_of(const Sizes& shape, size_t rank);
/// The orders of an old value's axes in which it may be a new one of that shape. An empty one leaves the elements
/// as they lie; the others put the channels first or last.
std::vector<Sizes> alignments(const Sizes& before, const Sizes& after);
/// The old value in that order, and in the new one's shape.
ArrayPtr aligned(const ArrayPtr& before, const Sizes& order, const Sizes& shape);
/// From a few thousand elements.
double sampled_snr(const Array& before, const Sizes& order, const Array& after);

} // namespace nodeglass
