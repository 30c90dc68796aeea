// The flow between the outermost parts, cut into chains: each unit follows the one that gives its main operand.
#pragma once

#include "core/parts/survey.h"

namespace nodeglass {

/// An outermost part, or a node that is in none.
struct Unit {
    std::vector<NodeId> nodes;
    /// Its place in Parts::all, or -1.
    int part = -1;
    /// Equal for like units, whatever their widths. 0 for one that says nothing of the architecture: a reshape, a
    /// sum, an activation.
    uint64_t token = 0;
    /// It can be the heart of a block, as a norm or a pool cannot.
    bool is_layer = false;
    /// It only finishes what the layer before it gave: an activation, a cast, the joining of branches.
    bool is_tail = false;
    ValueId output = ValueId::None;
    /// It is a reduction or a pool that is in no part.
    bool reduces = false;

    std::vector<int> sources;
    std::vector<int> readers;
    /// One of `sources`, or -1.
    int main = -1;
    int chain = -1;
    /// In its chain.
    int position = 0;
};

/// A sum at position `to` of a chain with what the unit at `from` gave. -1 stands for the chain's own operand.
struct Skip {
    int from = 0;
    int to = 0;
};

struct Chain {
    std::vector<int> units;
    /// The positions of those that have a token.
    std::vector<int> marks;
    std::vector<Skip> skips;
    /// From before the narrowing convolution of each fire module to its Concat.
    std::vector<Skip> fires;
};

struct Chains {
    explicit Chains(const Survey& survey);

    /// In topological order.
    std::vector<Unit> units;
    std::vector<Chain> all;
};

/// A fire module is a convolution that narrows, single convolutions that widen its result side by side, and their
/// Concat. The first of these if `join` is the last, and else null.
const Unit* start_of_fire(const Survey& survey, const std::vector<Unit>& units, const Unit& join);

/// Like blocks in a row: block i has the positions from `cuts[i]` up to `cuts[i + 1]` of a chain.
struct Repeat {
    std::vector<int> cuts;
    bool is_nested = false;
};

/// No two overlap, but one may lie within a block of another.
std::vector<Repeat> find_repeats(const Survey& survey, const Chains& chains, const Chain& chain);

} // namespace nodeglass
