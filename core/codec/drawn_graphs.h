// Graphs that only draw a network: a node has a well-known name and the type of its result, and no settings that a
// specification defines. That is enough for shapes, search and parts, and for the cost where shapes tell it.
#pragma once

#include "core/codec/reading.h"

namespace nodeglass {

/// "float32[1,-1,3]", "[1, 3]", "1x?x3" or "tensor<1x3xf32>". Of no kind if the text is none of these.
Type type_of_text(std::string_view text);

/// The table of a dialect of drawings.
OperatorRows drawn_operators();

/// Finds those operators by any framework's spelling, such as "Conv2d", "aten.add_.Tensor" or "stablehlo.add".
class DrawnOperators {
public:
    explicit DrawnOperators(ReadingState& state) : state_(state) {}

    /// It keeps `type` as its spelling. Unless `is_of_network`, it has no meaning: a flow chart may
    /// have an "add" too. A node that reads nothing is a source of values, whatever its name.
    OperatorPtr named(const std::string& type, bool is_of_network, bool is_source);

private:
    ReadingState& state_;
    std::map<std::pair<std::string, std::string>, OperatorPtr> operators_;
};

} // namespace nodeglass
