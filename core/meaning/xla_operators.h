// XLA's operators, which HLO and StableHLO spell in two ways. A meaning knows each attribute by all its names.
#pragma once

#include "core/meaning/compounds.h"
#include "core/ops/operator_row.h"

namespace nodeglass {

/// With the types that `spell` makes of StableHLO's names, which come without their dialect.
OperatorRows xla_operators(std::string (*spell)(std::string_view name));
/// A custom call goes by its target.
std::string xla_title(const std::string& type, const std::vector<Attr>& attributes);

// The parts of that table.
OperatorRows xla_element_operators();
OperatorRows xla_layout_operators();
OperatorRows xla_window_operators();
OperatorRows xla_indexing_operators();
OperatorRows xla_control_operators();
OperatorRows xla_collective_operators();

/// Names the one operator of a reduction's body, and so chooses its row.
inline constexpr const char* kAppliedOperator = "applies";
/// Says that a convolution stands for a product of matrices, and so chooses its row.
inline constexpr const char* kIsProduct = "is_product";

/// The numbers of the first of these attributes that is set.
Sizes listed(const Translation& t, std::initializer_list<std::string_view> names, Sizes otherwise = {});
/// 0, 1, ... up to `count`.
Sizes first_axes(int64_t count);

// What the file declares of a result. These throw NotKnown.
DType stated_dtype(Translation& t, size_t port = 0);
Dims stated_shape(Translation& t, size_t port = 0);
/// Gives all results their declared types, and nothing more. `form` says why.
void give_stated_types(Translation& t, const std::string& form);
void only_stated_types(Translation& t);
/// Gives all results their declared types at no cost, and no values.
void move_unknowably(Translation& t);

/// Axis i of `x` becomes axis `places[i]` of `rank` axes. The others have a size of 1.
Local spread(Translation& t, Local x, const Sizes& places, int64_t rank);
Local expanded(Translation& t, Local x, const Dims& shape);
Local reversed(Translation& t, Local x, const Sizes& axes);
/// The positions along one of `rank` axes, as int64.
Local positions_along(Translation& t, const Expr& count, int64_t axis, int64_t rank);

/// The code of the one operator with which the node's first body joins its two inputs. Identity if it gives the
/// second input, and Custom if it does anything else.
OpCode combiner_of(const Translation& t);
/// `combiner` is Add, Mul, Max, Min, And or Or. None for another.
Local reduced_by(Translation& t, OpCode combiner, Local x, const Sizes& axes, bool keeps_axes);

/// An empty list stands for the setting that does nothing.
struct SlidingWindow {
    Sizes strides;
    /// Before and after the first axis, then the next.
    Sizes padding;
    Sizes dilations;
    Sizes input_dilations;
    Sizes reversals;
};
/// `labels` names the axes of the operand, the weight and the result: "b01f_01io->b01f".
Local convolved(Translation& t, Local x, Local weight, std::string_view labels, SlidingWindow window,
                int64_t groups);
/// Of the node's first two operands, by its attributes.
Local convolution_of(Translation& t);
/// The largest element or the sum of each window. The lists have an entry for every axis.
Local pooled(Translation& t, OpCode combiner, Local x, const Sizes& sizes, SlidingWindow window);

} // namespace nodeglass
