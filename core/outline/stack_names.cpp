// Mends the tree of names where the file's modules would cut a stack or its blocks apart.
#include "core/base/hash.h"
#include "core/outline/doings.h"
#include "core/outline/passes.h"

#include <algorithm>
#include <map>

namespace nodeglass {
namespace {

/// An exporter may name an operator between two layers, such as an If, as if it were outside their module, which
/// would cut that module into as many as it has layers.
void adopt_interlopers(NameTree& tree, const Flow& flow, const Parts& parts, const Stack& stack) {
    std::vector<int> hearts;
    for (const size_t block : stack.blocks)
        if (const std::vector<int> items = items_of(flow, parts.all[block]); !items.empty())
            hearts.push_back(heart_of(flow, items));
    if (hearts.size() < 2 || !std::ranges::is_sorted(hearts))
        return;
    const int module = module_of(tree, hearts);
    if (module == 0)
        return;
    const int first = hearts.front();
    const int last = hearts.back();
    const auto is_inside = [&](int item) {
        return tree.ancestor(tree.of_item[item], tree.names[module].depth) == module;
    };
    std::vector<bool> follows(size_t(last - first) + 1);
    for (int item = first; item <= last; ++item)
        follows[item - first] =
            is_inside(item) || std::ranges::any_of(flow.digraph().predecessors(item), [&](int source) {
                return source >= first && follows[source - first];
            });
    for (int item = last; item >= first; --item)
        if (follows[item - first] && !is_inside(item) &&
            std::ranges::any_of(flow.digraph().successors(item),
                                [&](int reader) { return reader <= last && is_inside(reader); }))
            tree.of_item[item] = module;
}

/// A fused operator has no module, and a dynamic quantiser is named after its operand. Either would cut the module
/// of the block or the sublayer that it is in.
class StrayAdopter {
public:
    StrayAdopter(NameTree& tree, const Flow& flow, const Parts& parts) : tree_(tree), flow_(flow), parts_(parts) {}

    void adopt() {
        if (!has_strays())
            return;
        is_stray_ = marks_where(flow_.items().size(), [this](int item) { return is_stray(item); });
        is_moved_.resize(is_stray_.size());
        for (const Stack& stack : parts_.stacks)
            if (!stack.is_within_call)
                adopt_into_blocks(stack);
        for (const ModelPart& part : parts_.all)
            if (is_sublayer(part.kind, 0) || part.kind == PartKind::Residual)
                adopt_into(part);
        for (int item = int(is_stray_.size()) - 1; item >= 0; --item)
            if (is_stray_[item])
                follow_readers(item);
    }

private:
    bool quantises(int item) const {
        return flow_.items()[item].family == OpFamily::Quantize &&
               flow_.graph().node(flow_.items()[item].node).op->code() == OpCode::DynamicQuantizeLinear;
    }

    bool is_stray(int item) const {
        return flow_.items()[item].kind == ItemKind::Operator && (quantises(item) || is_nameless(flow_, item));
    }

    /// They recur in every block, so of a large graph a sample tells.
    bool has_strays() const {
        constexpr size_t kMostAsked = 1000;
        const size_t most_skipped = 2 * (flow_.items().size() / kMostAsked);
        for (size_t at = 0; at < flow_.items().size(); at += 1 + mix(at, 0) % (most_skipped + 1))
            if (is_stray(int(at)))
                return true;
        return false;
    }

    std::vector<int> named_among(std::vector<int> items) const {
        std::erase_if(items, [this](int item) { return is_stray_[item]; });
        return items;
    }

    void move_into(const std::vector<int>& items, int module) {
        for (const int item : items) {
            if (is_stray_[item] && tree_.common_ancestor(module, tree_.of_item[item]) != module) {
                tree_.of_item[item] = module;
                is_moved_[item] = true;
            }
        }
    }

    /// The few operators that have kept their names may all be of one sublayer.
    void adopt_into_blocks(const Stack& stack) {
        std::vector<std::vector<int>> blocks;
        std::vector<int> modules;
        for (const size_t block : stack.blocks) {
            blocks.push_back(items_of(flow_, parts_.all[block]));
            const std::vector<int> named = named_among(blocks.back());
            if (named.empty())
                return;
            modules.push_back(module_of(tree_, named));
        }
        const int depth = tree_.names[tree_.common_ancestor(modules.front(), modules.back())].depth + 1;
        for (size_t at = 0; at < blocks.size(); ++at)
            move_into(blocks[at], tree_.ancestor(modules[at], depth));
    }

    /// A fused attention is no piece of the module of its last projection. A residual block has its sum to go by.
    void adopt_into(const ModelPart& part) {
        const auto is_heavy = [this](int item) { return flow_.items()[item].is_heavy(); };
        const std::vector<int> items = items_of(flow_, part);
        const std::vector<int> named = named_among(items);
        if (part.kind == PartKind::Residual
                ? !named.empty()
                : 2 * std::ranges::count_if(named, is_heavy) > std::ranges::count_if(items, is_heavy))
            move_into(items, module_of(tree_, named));
    }

    /// A quantiser goes with its readers, and so does a table that only adopted operators read. What lies between
    /// those and one module is in that module.
    void follow_readers(int item) {
        const std::span<const int> readers = flow_.digraph().successors(item);
        const auto is_operator = [this](int other) { return flow_.items()[other].kind == ItemKind::Operator; };
        const auto is_moved = [this](int reader) { return bool(is_moved_[reader]); };
        if (readers.empty() || !std::ranges::all_of(readers, is_operator))
            return;
        std::vector<int> neighbours(readers.begin(), readers.end());
        if (quantises(item)) {
            tree_.of_item[item] = module_of(tree_, neighbours);
            is_moved_[item] = true;
        } else if (std::ranges::any_of(readers, is_moved)) {
            if (parts_.flows(flow_.items()[item].node))
                std::ranges::copy(flow_.digraph().predecessors(item), std::back_inserter(neighbours));
            move_into({item}, module_of(tree_, neighbours));
        }
    }

    NameTree& tree_;
    const Flow& flow_;
    const Parts& parts_;
    // By item.
    std::vector<bool> is_stray_;
    std::vector<bool> is_moved_;
};

/// By the children of `module`: how many of the block's layers each holds.
std::map<int, int> layers_by_child(const NameTree& tree, const Flow& flow, const std::vector<int>& items,
                                   int module) {
    std::map<int, int> layers;
    for (const int item : items)
        if (flow.items()[item].is_heavy() && tree.of_item[item] != module)
            ++layers[tree.ancestor(tree.of_item[item], tree.names[module].depth + 1)];
    return layers;
}

/// Those of which both blocks have equally many layers. Neighbours may also just meet within a module.
std::map<int, int> shared_children(const NameTree& tree, const Flow& flow, const std::vector<int>& first,
                                   const std::vector<int>& last, int module) {
    const std::map<int, int> of_first = layers_by_child(tree, flow, first, module);
    std::map<int, int> shared = layers_by_child(tree, flow, last, module);
    std::erase_if(shared, [&](const auto& entry) { return std::ranges::count(of_first, entry) == 0; });
    return shared;
}

// Recurses over the depth of a name, which is limited.
int copy_of(NameTree& tree, int name, int module, std::map<int, int>& copies) {
    if (name == module)
        return module;
    if (const auto known = copies.find(name); known != copies.end())
        return known->second;
    NameTree::Name copy = tree.names[name];
    copy.parent = copy_of(tree, copy.parent, module, copies);
    tree.names.push_back(std::move(copy));
    return copies[name] = int(tree.names.size()) - 1;
}

/// Where every block calls one module, as ALBERT's do, each gets names of its own with the same paths.
void separate_calls(NameTree& tree, const Flow& flow, const Parts& parts, const Stack& stack) {
    // An exporter may number some of the names from the second call on.
    const std::vector<int> first = items_of(flow, parts.all[stack.blocks[stack.blocks.size() > 2 ? 1 : 0]]);
    const std::vector<int> last = items_of(flow, parts.all[stack.blocks.back()]);
    if (first.empty() || last.empty())
        return;
    std::vector<int> ends = first;
    ends.insert(ends.end(), last.begin(), last.end());
    const int module = module_of(tree, ends);
    std::erase_if(ends, [&flow](int item) { return !flow.items()[item].is_heavy(); });
    if (ends.empty() || shared_children(tree, flow, first, last, module_of(tree, ends)).empty())
        return;
    const std::map<int, int> shared = shared_children(tree, flow, first, last, module);
    for (const size_t block : std::span(stack.blocks).subspan(1)) {
        std::map<int, int> copies;
        for (const NodeId node : parts.all[block].nodes)
            if (int& name = tree.of_item[flow.item_of(node)];
                flow.noise_of(node) == Noise::None &&
                shared.contains(tree.ancestor(name, tree.names[module].depth + 1)))
                name = copy_of(tree, name, module, copies);
    }
}

} // namespace

int module_of(const NameTree& tree, const std::vector<int>& items) {
    int module = tree.of_item[items[0]];
    for (const int item : items)
        module = tree.common_ancestor(module, tree.of_item[item]);
    return module;
}

void mend_stack_names(NameTree& tree, const Flow& flow, const Parts& parts) {
    if (tree.names.size() == 1)
        return;
    StrayAdopter(tree, flow, parts).adopt();
    for (const Stack& stack : parts.stacks) {
        if (stack.is_within_call)
            continue;
        if (!stack.is_nested)
            separate_calls(tree, flow, parts, stack);
        adopt_interlopers(tree, flow, parts, stack);
    }
}

} // namespace nodeglass
