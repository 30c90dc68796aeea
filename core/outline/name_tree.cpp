#include "core/outline/name_tree.h"

#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/outline/doings.h"
#include "core/outline/passes.h"

#include <algorithm>
#include <array>

namespace nodeglass {
namespace {

constexpr int kNameless = -1;

enum class Spelling : uint8_t { Namespace, Slashes, Dots };
constexpr std::array kSpellings = {Spelling::Namespace, Spelling::Slashes, Spelling::Dots};

bool is_number(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, is_digit);
}

/// All of a name before its last part; empty for a node that names no scope.
std::optional<std::string_view> scope_text(const GraphData& graph, const NodeData& node, Spelling spelling) {
    if (spelling == Spelling::Namespace) {
        for (const auto& [key, value] : node.details().rt_info)
            if (const size_t slash = value.rfind('/');
                key == "namespace" && slash != std::string::npos && !value.starts_with("_empty"))
                return std::string_view(value).substr(0, slash);
        return std::nullopt;
    }
    std::string_view name = node.details().file_name ? *node.details().file_name : node.name;
    if (name.empty() && !node.outputs.empty() && node.outputs[0] != ValueId::None)
        name = graph.value(node.outputs[0]).name;
    // TensorFlow's converters join the names of fused nodes with semicolons; ONNX Runtime puts a word in front.
    name = name.substr(0, name.find(';'));
    if (const size_t word = name.find(" /"); word != std::string_view::npos)
        name.remove_prefix(word + 1);
    size_t end = name.rfind(spelling == Spelling::Slashes ? '/' : '.');
    if (spelling == Spelling::Dots && end != std::string_view::npos && end > 0 && is_number(name.substr(end + 1)))
        end = name.rfind('.', end - 1);
    return end == std::string_view::npos ? std::nullopt : std::optional(name.substr(0, end));
}

std::optional<Spelling> commonest_spelling(const Flow& flow) {
    // Of a large graph a sample, which must not be in step with the length of its blocks.
    constexpr size_t kMostAsked = 5000;
    const size_t most_skipped = 2 * (flow.items().size() / kMostAsked);
    std::optional<Spelling> best;
    size_t most = 0;
    for (const Spelling spelling : kSpellings) {
        size_t operators = 0;
        size_t count = 0;
        for (size_t at = 0; at < flow.items().size(); at += 1 + mix(at, 0) % (most_skipped + 1)) {
            if (const Item& item = flow.items()[at]; item.kind == ItemKind::Operator) {
                ++operators;
                count += scope_text(flow.graph(), flow.graph().node(item.node), spelling) ? 1 : 0;
            }
        }
        if (2 * count > operators)
            return spelling;
        if (count > most && 5 * count >= operators) {
            best = spelling;
            most = count;
        }
    }
    return best;
}

class TreeReader {
public:
    TreeReader(NameTree& tree, Spelling spelling) : tree_(tree), spelling_(spelling) {}

    int name_for(std::string_view text) {
        // Most nodes are in the scope of the one before.
        if (text == last_text_)
            return last_name_;
        const auto [known, is_new] = by_text_.try_emplace(text, 0);
        if (is_new)
            known->second = spelling_ == Spelling::Namespace ? read_modules(text) : read_parts(text);
        last_text_ = text;
        return last_name_ = known->second;
    }

private:
    /// ": Net/encoder: Encoder/encoder.layer.0: Layer"
    int read_modules(std::string_view text) {
        int name = 0;
        std::string_view outer;
        for (const std::string_view entry : split(text, '/')) {
            const size_t colon = entry.find(": ");
            const std::string_view qualified = entry.substr(0, colon);
            const std::string_view type = colon == std::string_view::npos ? "" : entry.substr(colon + 2);
            const bool nested =
                qualified.size() > outer.size() && qualified.starts_with(outer) && qualified[outer.size()] == '.';
            name = child(name, qualified.substr(nested ? outer.size() + 1 : 0), type.substr(type.rfind('.') + 1));
            outer = qualified;
        }
        return name;
    }

    /// A number belongs to the part before it: "layers.0", not "layers" and "0".
    int read_parts(std::string_view text) {
        const std::vector<std::string_view> parts = split(text, spelling_ == Spelling::Slashes ? '/' : '.');
        int name = 0;
        for (size_t i = 0; i < parts.size(); ++i) {
            if (i + 1 < parts.size() && !parts[i].empty() && !is_number(parts[i]) && is_number(parts[i + 1])) {
                name = child(name, cat(parts[i], '.', parts[i + 1]), "");
                ++i;
            } else {
                name = child(name, parts[i], "");
            }
        }
        return name;
    }

    int child(int parent, std::string_view label, std::string_view type) {
        const int depth = tree_.names[parent].depth + 1;
        if (label.empty() || depth > NameTree::kMaxDepth)
            return parent;
        int& latest = latest_[size_t(depth)];
        if (latest != 0 && tree_.names[latest].parent == parent && tree_.names[latest].label == label)
            return latest;
        const auto [known, is_new] = children_.try_emplace(cat(parent, '/', label), int(tree_.names.size()));
        if (is_new)
            tree_.names.push_back({parent, depth, std::string(label), std::string(type)});
        return latest = known->second;
    }

    NameTree& tree_;
    Spelling spelling_;
    std::unordered_map<std::string_view, int> by_text_;
    std::string_view last_text_;
    int last_name_ = 0;
    std::unordered_map<std::string, int> children_;
    /// By depth: the child that was last asked for.
    std::array<int, NameTree::kMaxDepth + 1> latest_ = {};
};

int common_name(const NameTree& tree, int a, int b) {
    return a == kNameless || b == kNameless ? std::max(a, b) : tree.common_ancestor(a, b);
}

/// Layers before the first named operator or after the last are a stem or a head, and no piece of its module.
void keep_outer_layers_apart(const Flow& flow, NameTree& tree) {
    const std::vector<bool> named =
        marks_where(flow.items().size(), [&](int item) { return tree.of_item[item] != kNameless; });
    const auto is_nameless_layer = [&](int item) { return !named[item] && flow.items()[item].is_heavy(); };
    const std::vector<bool> layers = marks_where(named.size(), is_nameless_layer);
    if (std::ranges::find(layers, true) == layers.end())
        return;
    const std::vector<bool> follows = with_descendants(flow.digraph(), named);
    const std::vector<bool> precedes = with_ancestors(flow.digraph(), named);
    // A name around most layers is that of the whole model.
    const bool are_most =
        2 * std::ranges::count(layers, true) > std::ranges::count_if(flow.items(), &Item::is_heavy);
    int whole = are_most ? 0 : kNameless;
    for (const int name : tree.of_item)
        whole = common_name(tree, whole, name);
    for (size_t item = 0; item < named.size(); ++item)
        if (layers[item] && (!follows[item] || !precedes[item]))
            tree.of_item[item] = whole;
}

/// A nameless operator goes in the innermost scope that holds the named ones before and after it.
void adopt_nameless(const Flow& flow, NameTree& tree) {
    const int count = int(flow.items().size());
    std::vector<int> size(tree.names.size());
    for (const int name : tree.of_item)
        if (name != kNameless)
            ++size[name];
    for (size_t name = size.size() - 1; name > 0; --name)
        size[tree.names[name].parent] += size[name];

    std::vector<int> above = tree.of_item;
    std::vector<int> below = tree.of_item;
    for (int item = 0; item < count; ++item)
        if (tree.of_item[item] == kNameless)
            for (const int producer : flow.digraph().predecessors(item))
                above[item] = common_name(tree, above[item], above[producer]);
    for (int item = count - 1; item >= 0; --item) {
        if (tree.of_item[item] != kNameless)
            continue;
        for (const int reader : flow.digraph().successors(item))
            below[item] = common_name(tree, below[item], below[reader]);
        int name = flow.items()[item].kind == ItemKind::Operator ? common_name(tree, above[item], below[item]) : 0;
        // With nothing named before it, it must not lie deeper than its reader has been put.
        if (above[item] == kNameless)
            for (const int reader : flow.digraph().successors(item))
                name = common_name(tree, name, tree.of_item[reader]);
        // The name of a single node is no scope to join.
        while (name > 0 && size[name] == 1)
            name = tree.names[name].parent;
        tree.of_item[item] = std::max(name, 0);
    }
}

} // namespace

int NameTree::ancestor(int name, int depth) const {
    while (names[name].depth > depth)
        name = names[name].parent;
    return name;
}

int NameTree::common_ancestor(int a, int b) const {
    while (a != b) {
        int& deeper = names[a].depth > names[b].depth ? a : b;
        deeper = names[deeper].parent;
    }
    return a;
}

std::string NameTree::path(int name) const {
    std::vector<std::string> labels;
    for (const bool is_found = names[name].is_found; name > 0; name = names[name].parent)
        if (is_found || !names[name].is_found)
            labels.insert(labels.begin(), names[name].label);
    return join(labels, "/");
}

bool names_same_scope(const GraphData& before, const GraphData& after, NodeId node) {
    return std::ranges::all_of(kSpellings, [&](Spelling spelling) {
        return scope_text(before, before.node(node), spelling) == scope_text(after, after.node(node), spelling);
    });
}

bool is_nameless(const Flow& flow, int item) {
    const NodeData& node = flow.graph().node(flow.items()[item].node);
    return std::ranges::none_of(
        kSpellings, [&](Spelling spelling) { return scope_text(flow.graph(), node, spelling).has_value(); });
}

NameTree read_name_tree(const Flow& flow) {
    NameTree tree{{NameTree::Name()}, std::vector<int>(flow.items().size())};
    const std::optional<Spelling> spelling = commonest_spelling(flow);
    if (!spelling)
        return tree;
    TreeReader reader(tree, *spelling);
    for (size_t i = 0; i < flow.items().size(); ++i) {
        const Item& item = flow.items()[i];
        const std::optional<std::string_view> text =
            item.kind == ItemKind::Operator ? scope_text(flow.graph(), flow.graph().node(item.node), *spelling)
                                            : std::nullopt;
        tree.of_item[i] = text ? reader.name_for(*text) : kNameless;
    }
    keep_outer_layers_apart(flow, tree);
    adopt_nameless(flow, tree);
    return tree;
}

} // namespace nodeglass
