// Gives the parts of a graph names in the tree where the file has none for them, so that they fold like modules.
#include "core/base/text.h"
#include "core/outline/doings.h"
#include "core/outline/passes.h"

#include <algorithm>
#include <map>

namespace nodeglass {
namespace {

/// A convolution and its activation read well as they are.
bool is_worth_a_box(PartKind kind, size_t items) {
    return (kind != PartKind::Convolution && kind != PartKind::Recurrent) || items > 2;
}

/// Where the file names its layers, those names serve better than a frame around them.
bool yields_to_modules(PartKind kind) {
    return kind == PartKind::Convolution || kind == PartKind::Linear || kind == PartKind::Residual ||
           kind == PartKind::Branches;
}

/// Such a part reaches into the modules before and after it, which keep their share.
bool is_sprawling(PartKind kind) {
    return kind == PartKind::Mask || handles_boxes(kind);
}

/// How many operators give activations, and how many of them are heavy.
struct Bulk {
    int flowing = 0;
    int heavy = 0;

    void operator+=(Bulk other) {
        flowing += other.flowing;
        heavy += other.heavy;
    }
};

class PartNamer {
public:
    PartNamer(NameTree& tree, const Flow& flow, const Parts& parts)
        : tree_(tree), flow_(flow), parts_(parts), sizes_(tree.names.size()), children_(tree.names.size()),
          is_placed_(flow.items().size()) {
        for (int name = 1; name < int(tree.names.size()); ++name)
            children_[tree.names[name].parent].push_back(name);
        for (int item = 0; item < int(flow.items().size()); ++item)
            sizes_[tree.of_item[item]] += bulk_of(item);
        for (size_t name = sizes_.size() - 1; name > 0; --name)
            sizes_[tree.names[name].parent] += sizes_[name];
    }

    void name_all() {
        std::map<size_t, std::string> block_labels;
        for (const Stack& stack : parts_.stacks) {
            for (size_t block = 0; block < stack.blocks.size(); ++block)
                block_labels[stack.blocks[block]] = cat("block.", block);
        }
        // In a graph that is shown whole, frames around layers and blocks would only clutter it.
        const bool is_small = is_shown_whole(flow_, &parts_);
        // Where every layer makes a mask of its own, that goes into its attention.
        const ptrdiff_t masks = std::ranges::count(parts_.all, PartKind::Mask, &ModelPart::kind);
        // A part comes after those that hold it.
        for (size_t at = 0; at < parts_.all.size(); ++at) {
            const ModelPart& part = parts_.all[at];
            if (part.nodes.size() < 2 ||
                (is_small && (part.kind == PartKind::Block || yields_to_modules(part.kind))))
                continue;
            const auto block = block_labels.find(at);
            std::vector<int> items = items_of(flow_, part);
            if (part.kind == PartKind::Mask && masks > 2 && has_one_reader(items))
                continue;
            if (is_sprawling(part.kind))
                leave_to_modules(items);
            if (is_worth_a_box(part.kind, items.size()))
                add_name(items, block == block_labels.end() ? std::string(to_string(part.kind)) : block->second,
                         part.kind);
        }
        place_the_rest();
        place_dead_ends();
    }

private:
    bool flows(int item) const { return parts_.flows(flow_.items()[item].node); }

    Bulk bulk_of(int item) const { return flows(item) ? Bulk{1, flow_.items()[item].is_heavy() ? 1 : 0} : Bulk(); }

    bool has_one_reader(std::vector<int> items) const {
        std::ranges::sort(items);
        ptrdiff_t readers = 0;
        for (const int item : items)
            readers += std::ranges::count_if(flow_.digraph().successors(item), [&](int reader) {
                return !std::ranges::binary_search(items, reader);
            });
        return readers == 1;
    }

    /// The child of `parent` that holds the item, or else `parent`.
    int child_with(int item, int parent) const {
        return tree_.ancestor(tree_.of_item[item], tree_.names[parent].depth + 1);
    }

    std::map<int, Bulk> shares_of_children(const std::vector<int>& items, int parent) const {
        std::map<int, Bulk> held;
        for (const int item : items)
            if (tree_.of_item[item] != parent)
                held[child_with(item, parent)] += bulk_of(item);
        return held;
    }

    /// Keeps those in the innermost module that has most of them, but for the shares of modules within it.
    void leave_to_modules(std::vector<int>& items) const {
        while (!items.empty()) {
            const int parent = module_of(tree_, items);
            std::map<int, size_t> counts;
            for (const int item : items)
                ++counts[child_with(item, parent)];
            const auto most = *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
            if (most.first != parent && 2 * most.second > items.size()) {
                std::erase_if(items, [&](int item) { return child_with(item, parent) != most.first; });
                continue;
            }
            std::map<int, Bulk> held = shares_of_children(items, parent);
            std::erase_if(items, [&](int item) {
                const int child = child_with(item, parent);
                return child != parent && held[child].flowing < sizes_[child].flowing;
            });
            return;
        }
    }

    /// Nothing happens where a name is for much the same items, or has only some of them and more than a sublayer
    /// adds.
    void add_name(const std::vector<int>& items, const std::string& label, PartKind kind) {
        if (items.size() < 2)
            return;
        const int parent = module_of(tree_, items);
        const int depth = tree_.names[parent].depth + 1;
        const Bulk whole = sizes_[parent];
        Bulk size;
        for (const int item : items)
            size += bulk_of(item);
        const bool is_same =
            tree_.names[parent].is_found
                ? size.flowing == whole.flowing
                : size.heavy == whole.heavy && is_most_of(size_t(size.flowing), size_t(whole.flowing));
        if (depth > NameTree::kMaxDepth || (parent != 0 && size.flowing > 0 && is_same))
            return;
        const std::map<int, Bulk> held = shares_of_children(items, parent);
        int others = 0;
        for (const auto& [child, share] : held) {
            if (share.heavy < sizes_[child].heavy || (yields_to_modules(kind) && share.flowing > 1) ||
                (share.flowing < sizes_[child].flowing && (share.heavy == 0 || tree_.names[child].is_found)))
                return;
            others += sizes_[child].flowing - share.flowing;
        }
        size.flowing += others;
        if (others > 0 && (!is_sublayer(kind, size_t(others)) || size.flowing == whole.flowing))
            return;

        const int name = int(tree_.names.size());
        const int count = ++uses_[{parent, label}];
        tree_.names.push_back({.parent = parent,
                               .depth = depth,
                               .label = count == 1 ? label : cat(label, " (", count, ')'),
                               .is_found = true,
                               .part = kind});
        sizes_.push_back(size);
        children_.emplace_back();
        children_[parent].push_back(name);
        for (const auto& [child, own] : held)
            move_under(child, name);
        for (const int item : items) {
            is_placed_[item] = true;
            if (tree_.of_item[item] == parent)
                tree_.of_item[item] = name;
        }
    }

    void move_under(int child, int parent) {
        tree_.names[child].parent = parent;
        children_[parent].push_back(child);
        for (std::vector<int> pending = {child}; !pending.empty();) {
            const int name = pending.back();
            pending.pop_back();
            ++tree_.names[name].depth;
            std::ranges::copy_if(children_[name], std::back_inserter(pending),
                                 [&](int below) { return tree_.names[below].parent == name; });
        }
    }

    /// Only down into the names that were found, within the module that the file gives the item.
    void move_item(int item, int name) {
        int module = name;
        while (module != tree_.of_item[item] && tree_.names[module].is_found)
            module = tree_.names[module].parent;
        if (module == tree_.of_item[item])
            tree_.of_item[item] = name;
    }

    /// Arithmetic on sizes and constants goes where its readers are. What measures a value within its first
    /// reader's block stays in that block, which would else be cut in two.
    void place_the_rest() {
        const Digraph& digraph = flow_.digraph();
        const int count = int(flow_.items().size());
        std::vector<int> measured(count, -1);
        for (int item = 0; item < count; ++item)
            for (const int source : digraph.predecessors(item))
                measured[item] = std::max(measured[item], flows(source) ? source : measured[source]);
        for (int item = count - 1; item >= 0; --item) {
            const std::span<const int> readers = digraph.successors(item);
            if (flow_.items()[item].kind != ItemKind::Operator ||
                (is_placed_[item] && flow_.items()[item].family < OpFamily::Shape))
                continue;
            // So does what only hands an input on, such as a cache on its way to a device or to half precision.
            const NodeData& node = flow_.graph().node(flow_.items()[item].node);
            const bool hands_input_on =
                measured[item] < 0 && (node.op->code() == OpCode::Identity || node.op->code() == OpCode::Cast);
            if (flows(item) && !hands_input_on) {
                place_side_output(item, measured[item]);
                continue;
            }
            if (readers.empty())
                continue;
            int name = tree_.of_item[readers[0]];
            for (const int reader : readers)
                name = tree_.common_ancestor(name, tree_.of_item[reader]);
            if (measured[item] >= 0)
                if (const int around = tree_.common_ancestor(tree_.of_item[measured[item]],
                                                             tree_.of_item[std::ranges::min(readers)]);
                    tree_.names[around].depth > tree_.names[name].depth)
                    name = around;
            move_item(item, name);
        }
    }

    /// What a branch computes for nobody, such as the label of one voter, belongs with that branch.
    void place_dead_ends() {
        const Digraph& digraph = flow_.digraph();
        if (flow_.graph().outputs.empty() ||
            std::ranges::count(tree_.names, PartKind::Branches, &NameTree::Name::part) == 0)
            return;
        const std::vector<bool> is_used = with_ancestors(digraph, marks_where(digraph.size(), [this](int item) {
                                                             return flow_.items()[item].kind == ItemKind::Output;
                                                         }));
        for (int item = 0; item < int(digraph.size()); ++item) {
            if (is_used[item] || is_placed_[item] || digraph.predecessors(item).size() != 1)
                continue;
            int name = tree_.of_item[digraph.predecessors(item).front()];
            while (name > 0 && tree_.names[name].part != PartKind::Branches)
                name = tree_.names[name].parent;
            if (name > 0)
                move_item(item, name);
        }
    }

    /// A cache that is reshaped on its way out belongs to the attention that made it.
    void place_side_output(int item, int source) {
        const Digraph& digraph = flow_.digraph();
        const auto is_output = [this](int reader) { return flow_.items()[reader].kind == ItemKind::Output; };
        if (source >= 0 && digraph.successors(source).size() > 1 &&
            std::ranges::all_of(digraph.successors(item), is_output) &&
            flow_.items()[item].family >= OpFamily::Shape)
            move_item(item, tree_.of_item[source]);
    }

    NameTree& tree_;
    const Flow& flow_;
    const Parts& parts_;
    /// By name: the items under it, and the names that are or were its children.
    std::vector<Bulk> sizes_;
    std::vector<std::vector<int>> children_;
    std::vector<bool> is_placed_;
    std::map<std::pair<int, std::string>, int> uses_;
};

} // namespace

int heart_of(const Flow& flow, const std::vector<int>& items) {
    return std::ranges::min(items, {}, [&flow](int item) { return std::pair(flow.items()[item].family, item); });
}

std::vector<int> items_of(const Flow& flow, const ModelPart& part) {
    std::vector<int> items;
    items.reserve(part.nodes.size());
    for (const NodeId node : part.nodes)
        if (flow.noise_of(node) == Noise::None)
            items.push_back(flow.item_of(node));
    return items;
}

void add_part_names(NameTree& tree, const Flow& flow, const Parts& parts) {
    mend_stack_names(tree, flow, parts);
    if (!parts.all.empty())
        PartNamer(tree, flow, parts).name_all();
}

} // namespace nodeglass
