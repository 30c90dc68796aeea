// What the names of values stand for at one place of a function.
#pragma once

#include "core/formats/mlir/syntax.h"
#include "core/graph/graph_builder.h"

namespace nodeglass::mlir {

struct Binding {
    /// Its name in the graph.
    std::string value;
    std::string_view type;
    /// One of the torch dialect's constants and lists, which is in no graph unless something needs it there.
    const Statement* folded = nullptr;
    /// Set for a weight.
    std::optional<Tensor> tensor;
    /// Of any other value. The text of `type` may be that of an operand.
    Type declared;
    /// Set for a tuple, which is in no graph: the names that its items are bound to.
    std::optional<std::vector<std::string>> items;
};

struct Scope {
    const Scope* outer = nullptr;
    std::unordered_map<std::string, Binding> bindings;

    /// Null if nothing defines it.
    const Binding* find(const std::string& name) const {
        for (const Scope* scope = this; scope; scope = scope->outer)
            if (const auto found = scope->bindings.find(name); found != scope->bindings.end())
                return &found->second;
        return nullptr;
    }
};

bool is_torch_argument(const Statement& statement);
/// A node of PyTorch's own dialect, with its operator, operands and attributes. Empty if that has no such operator.
std::optional<NodeSpec> aten_node(const Statement& statement, const Scope& scope, Document& document);
/// The sizes that torch.bind_symbolic_shape gives a value, where they are more than `shape` says.
void name_sizes(Shape& shape, const Statement& binding, const std::map<std::string, std::string>& symbols);

} // namespace nodeglass::mlir
