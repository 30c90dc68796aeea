// What lies around a scope, from which a box without a name or a part can take its title.
#pragma once

#include "core/outline/draft.h"

namespace nodeglass {

class Surroundings {
public:
    /// The draft must have parts, and outlive it.
    explicit Surroundings(const Draft& draft);

    /// Whether no layer lies beyond it on that side.
    bool is_at_border(int scope, bool upstream) const;
    /// Whether it only computes values, of which no output and no other node is made.
    bool is_unused(int scope) const;
    /// Whether it gives activations although nothing flows into it, in a model with cross-attention.
    bool makes_queries(int scope) const;
    /// Whether it gives no activations, and most of it makes the tables that queries and keys are turned by.
    bool makes_rotation_tables(int scope) const;
    /// Whether some of it is computed from an input of integers.
    bool follows_ids(int scope) const;
    /// The input that it alone reads. Empty if there is none.
    std::string prepared_input(int scope) const;

private:
    bool holds(int scope, int item) const { return std::ranges::binary_search(draft_.items[scope], item); }
    bool is_operator(int item) const { return draft_.flow.items()[item].kind == ItemKind::Operator; }

    const Draft& draft_;
    const GraphData& graph_;
    /// By item: whether it is a layer or comes from one, and whether it is one or leads to one.
    std::vector<bool> from_layer_;
    std::vector<bool> to_layer_;
    /// By item: a rotation reads it, at once or through others that give no activations.
    std::vector<bool> to_rotation_;
    /// By item, and made when it is first asked for.
    mutable std::vector<bool> from_ids_;
    bool has_cross_attention_ = false;
};

} // namespace nodeglass
