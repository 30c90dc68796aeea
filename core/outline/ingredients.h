// A tally of the parts and loose operators within a scope.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace nodeglass {

/// The parts of one title, or the operators of one type that are in no part.
struct Ingredient {
    std::string title;
    size_t count = 0;
    size_t items = 0;
    /// 0 for what has weights, then for what else stands out, for small operators, and from 3 on what is no
    /// activation.
    int rank = 0;
    bool is_part = false;

    std::pair<int, size_t> weight() const { return {-rank, items}; }
};

struct Contents {
    /// In the order of the flow.
    std::vector<Ingredient> ingredients;
    /// The module that all its weights are named for; empty if they differ from the start.
    std::optional<std::string_view> module;
    bool lowers_resolution = false;

    void add(std::string_view title, size_t count, size_t items, int rank, bool is_part);
    void add_module(std::string_view other);

    bool has(std::string_view title) const;
    /// Other than a change of resolution.
    bool has_part() const;
    /// There must be one.
    const Ingredient& dominant() const { return *std::ranges::max_element(ingredients, {}, &Ingredient::weight); }
    int rank() const { return ingredients.empty() ? 2 : std::ranges::min(ingredients, {}, &Ingredient::rank).rank; }
    /// The weightiest, as many as fit a box, in the order of the flow.
    std::string line() const;
};

} // namespace nodeglass
