// A graph in the vocabulary, seen as the flow of its activations. Sizes, masks and tables are set aside.
#pragma once

#include "core/ops/settings.h"
#include "core/parts/part.h"

namespace nodeglass {

/// What a walk along the flow may pass over. Each includes those before it.
enum class Passing : uint8_t {
    Glue,   ///< Casts, identities and quantisers.
    Layout, ///< Reshapes and transposes.
    Affine, ///< Sums and products with constants, and batch normalisation.
};

class Stream {
public:
    /// Both must outlive it. It is for one thread.
    Stream(const GraphData& graph, const Facts& facts);

    /// No walk over nodes that only hand a value on is longer, which also ends it on a cycle.
    static constexpr int kLongestWalk = 24;

    const GraphData& graph() const { return graph_; }
    const NodeData& node(NodeId id) const { return graph_.node(id); }
    OpSettings attributes(NodeId id) const { return {*node(id).op, node(id).attributes}; }
    /// The nodes that give activations, in topological order.
    const std::vector<NodeId>& order() const { return order_; }
    /// In the topological order of all nodes.
    size_t position(NodeId id) const { return positions_[index(id)]; }

    // All of these take None, and then give None, false or nothing.

    /// Whether it is an activation.
    bool flows(ValueId value) const { return value != ValueId::None && roles_[index(value)] == Role::Activation; }
    /// Whether it follows from integer inputs alone, as token ids and masks do.
    bool is_index(ValueId value) const { return value != ValueId::None && roles_[index(value)] == Role::Index; }
    NodeId producer(ValueId value) const;
    /// Placeholder for None too. A QLinearAdd is an Add, with the ports of one, and so are its like.
    OpCode code(NodeId id) const { return id == NodeId::None ? OpCode::Placeholder : kinds_[index(id)].code; }
    OpCode code(ValueId value) const { return code(producer(value)); }
    bool is_of(NodeId id, OpFamily family) const {
        return id != NodeId::None && kinds_[index(id)].family == family;
    }
    ValueId operand(NodeId id, size_t port) const;
    ValueId result(NodeId id) const;
    /// Its operands that are activations, by port.
    std::vector<ValueId> operands(NodeId id) const;
    template <class Visit>
    void for_each_operand(NodeId id, const Visit& visit) const {
        graph_.for_each_read(id, [&](ValueId read, uint32_t port) {
            if (flows(read) && reads_elements(id, port))
                visit(read);
        });
    }
    /// None unless exactly one port has an activation.
    ValueId only_operand(NodeId id) const;
    /// Each once, without those that only take its size or dtype.
    std::vector<NodeId> readers(ValueId value) const;
    NodeId only_reader(ValueId value) const;

    /// Null if its rank is unknown.
    const Dims* shape(ValueId value) const;
    /// From the end if it is negative.
    std::optional<int64_t> size(ValueId value, int64_t axis) const;
    /// Of a constant with one element.
    std::optional<double> number(ValueId value) const;
    /// The elements of a small constant.
    std::optional<Sizes> numbers(ValueId value) const;

    bool passes(NodeId id, Passing passing) const;
    /// The first value up the flow, or the last down it while there is one reader, that such nodes lead to.
    ValueId above(ValueId value, Passing passing) const;
    ValueId below(ValueId value, Passing passing) const;
    /// The reader of that last value, if it has only one.
    NodeId next(ValueId value, Passing passing) const { return only_reader(below(value, passing)); }

    /// Whether it multiplies one activation by a weight.
    bool is_linear(NodeId id) const;
    bool is_convolution(NodeId id) const { return is_of(id, OpFamily::Convolution); }
    bool is_heavy(NodeId id) const { return id != NodeId::None && nodeglass::is_heavy(kinds_[index(id)].family); }

    /// The nodes on the paths from `sources` to `end`. Empty if they are more than `most`.
    std::vector<NodeId> between(const std::vector<ValueId>& sources, ValueId end, size_t most = 600) const;

private:
    /// An input that is only a weight is `Given`.
    enum class Role : uint8_t { Constant, Given, Index, Activation };

    struct Kind {
        OpCode code = OpCode::Placeholder;
        OpFamily family = OpFamily::Other;
        /// A scale and a zero point follow each of its operands.
        bool has_scales = false;
    };

    Kind kind_of(NodeId id) const;
    /// False where it only takes the size or the dtype of that operand.
    bool reads_elements(NodeId id, size_t port) const {
        const OpCode own = kinds_[index(id)].code;
        return own != OpCode::Shape && own != OpCode::Size && (own != OpCode::CastLike || port == 0);
    }

    // In roles.cpp.
    void assign_roles();
    void spread_roles(const std::vector<NodeId>& all);
    Role role_of_input(ValueId value) const;
    Role role_of_results(NodeId id) const;
    bool feeds_only_rotations(ValueId value) const;
    std::vector<ValueId> find_given_weights(const std::vector<NodeId>& all) const;
    std::vector<ValueId> find_learned_queries(const std::vector<NodeId>& all) const;
    ValueId before_projection(ValueId value) const;

    const GraphData& graph_;
    const Facts& facts_;
    /// By node. Every recogniser asks for all of them, and the nodes themselves are far apart.
    std::vector<Kind> kinds_;
    std::vector<NodeId> order_;
    std::vector<uint32_t> positions_;
    std::vector<Role> roles_;
    /// By node: the walk of between() that last met it, which saves a set for each.
    mutable std::vector<uint32_t> last_walk_;
    mutable uint32_t walks_ = 0;
};

/// Whether it is one of these.
inline bool is_among(OpCode code, std::initializer_list<OpCode> codes) {
    for (const OpCode other : codes)
        if (code == other)
            return true;
    return false;
}

inline bool is_layout(OpCode code) {
    using enum OpCode;
    return is_among(code,
                    {Reshape, Transpose, Squeeze, Unsqueeze, Flatten, ExpandDims, ReorderInput, ReorderOutput});
}

} // namespace nodeglass
