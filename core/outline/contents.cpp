// Says what a scope that is no part is made of, and titles it by what dominates it if the file gives it no name.
#include "core/base/text.h"
#include "core/graph/unpacking.h"
#include "core/outline/doings.h"
#include "core/outline/passes.h"

#include <algorithm>

namespace nodeglass {
namespace {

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

    void add(std::string_view title, size_t count, size_t items, int rank, bool is_part) {
        constexpr size_t kMostKept = 40;
        const auto known = std::ranges::find(ingredients, title, &Ingredient::title);
        if (known != ingredients.end()) {
            known->count += count;
            known->items += items;
            known->rank = std::min(known->rank, rank);
        } else if (ingredients.size() < kMostKept) {
            ingredients.push_back({std::string(title), count, items, rank, is_part});
        }
    }

    void add_module(std::string_view other) {
        std::string_view common = module.value_or(other);
        while (!common.empty() && other != common && !(other.starts_with(common) && other[common.size()] == '.'))
            common = common.substr(0, common.rfind('.') == std::string_view::npos ? 0 : common.rfind('.'));
        module = common;
    }

    bool has(std::string_view title) const {
        return std::ranges::count(ingredients, title, &Ingredient::title) > 0;
    }
    bool has_part() const {
        return std::ranges::any_of(ingredients, [](const Ingredient& one) {
            return one.is_part && one.title != "Upsample" && one.title != "Downsample";
        });
    }

    /// There must be one.
    const Ingredient& dominant() const { return *std::ranges::max_element(ingredients, {}, &Ingredient::weight); }
    int rank() const { return ingredients.empty() ? 2 : std::ranges::min(ingredients, {}, &Ingredient::rank).rank; }
};

int rank_of(OpFamily family) {
    if (family <= OpFamily::Recurrent)
        return 0;
    const bool stands_out = family == OpFamily::Normalization || family == OpFamily::Pooling ||
                            family == OpFamily::Control || family == OpFamily::Other;
    return stands_out ? 1 : 2;
}

/// The weightiest, as many as fit a box, in the order of the flow.
std::string line_of(std::vector<Ingredient> ingredients) {
    constexpr size_t kLongest = 40;
    const auto text_of = [](const Ingredient& one) {
        return one.count > 1 ? cat(group_digits(one.count), ' ', one.title) : one.title;
    };
    const char* end = "";
    for (; ingredients.size() > 1 && join(ingredients, ", ", text_of).size() > kLongest; end = ", …")
        ingredients.erase(std::ranges::min_element(ingredients, {}, &Ingredient::weight));
    return join(ingredients, ", ", text_of) + end;
}

class ContentsWriter {
public:
    explicit ContentsWriter(Draft& draft)
        : draft_(draft), graph_(draft.flow.graph()), contents_(draft.scopes.size()),
          layer_of_(draft.flow.items().size()), is_heart_(draft.flow.items().size()),
          all_layers_(draft.count_heavy(Member::scope(0))) {
        for (const ModelPart& part : draft.parts->all) {
            // A part that is spread over several modules would be named in one that has only some of it.
            const bool is_large = part.kind == PartKind::Mlp || part.kind == PartKind::Attention ||
                                  part.kind == PartKind::Experts || part.kind >= PartKind::Residual;
            const std::vector<int> items = is_large ? std::vector<int>() : items_of(draft.flow, part);
            if (items.empty() || layer_of_[heart_of(draft.flow, items)])
                continue;
            for (const int item : items)
                layer_of_[item] = &part;
            is_heart_[heart_of(draft.flow, items)] = true;
        }
        const std::vector<bool> layers = marks_where(draft.flow.items().size(), [&](int item) {
            const bool embeds = layer_of_[item] && layer_of_[item]->kind == PartKind::Embedding;
            return embeds || (draft.flow.items()[item].is_heavy() && draft.flows(item));
        });
        from_layer_ = with_descendants(draft.flow.digraph(), layers);
        to_layer_ = with_ancestors(draft.flow.digraph(), layers);
        for (size_t scope = 0; scope < draft.scopes.size(); ++scope)
            for (const Member member : draft.scopes[scope].members)
                if (member.is_scope())
                    is_branch_[member.index()] = draft.found_as[scope] == PartKind::Branches;
    }

    void write() {
        for (const Member member : draft_.scopes[0].members)
            if (member.is_scope())
                write(member.index());
    }

private:
    // Recurses over scopes, whose nesting is limited. That visits the nodes in about the order that they are stored
    // in.
    void write(int scope) {
        for (const Member member : draft_.scopes[scope].members) {
            if (!member.is_scope()) {
                add_item(contents_[scope], member.index());
                continue;
            }
            write(member.index());
            add_scope(contents_[scope], member.index());
            contents_[member.index()] = {};
        }
        describe(scope);
    }

    void add_modules_of_weights(Contents& contents, const NodeData& node) const {
        for (const ValueId read : node.inputs) {
            const Tensor* weight = read == ValueId::None ? nullptr : tensor_behind(graph_, read);
            const std::string_view name = weight ? std::string_view(weight->name()) : "";
            if (const size_t dot = name.rfind('.');
                dot != std::string_view::npos && name.find('/') == std::string_view::npos)
                contents.add_module(name.substr(0, dot));
        }
    }

    void add_item(Contents& contents, int item) {
        const NodeData& node = draft_.node_of(item);
        const ModelPart* part = layer_of_[item];
        const bool is_table = part && (part->kind == PartKind::Embedding || part->kind == PartKind::Positions);
        const OpFamily family = draft_.flow.items()[item].family;
        if (is_table || family <= OpFamily::Normalization)
            add_modules_of_weights(contents, node);
        const int rank = rank_of(family);
        const bool is_constant = !draft_.flows(item) && node.details().control_dependencies.empty();
        if (!part)
            contents.add(node.op->type, 1, 1, rank + (is_constant ? 3 : 0), false);
        else if (is_heart_[item])
            contents.add(part->title, 1, part->nodes.size(),
                         part->kind == PartKind::Embedding ? 0 : std::min(1, rank), true);
        contents.lowers_resolution |= part && lowers_resolution(*part);
    }

    void add_scope(Contents& contents, int child) {
        const Contents& inner = contents_[child];
        const Scope& scope = draft_.scopes[child];
        if (inner.module)
            contents.add_module(*inner.module);
        contents.lowers_resolution |= inner.lowers_resolution;
        if (!scope.is_part) {
            for (const Ingredient& one : inner.ingredients)
                contents.add(one.title, one.count, one.items, one.rank, one.is_part);
            return;
        }
        const std::string_view title = std::string_view(scope.title).substr(0, scope.title.rfind(" ×"));
        contents.add(title, title.size() == scope.title.size() ? 1 : size_t(scope.repeats),
                     draft_.items[child].size(), std::min(1, inner.rank()), true);
    }

    bool holds(int scope, int item) const { return std::ranges::binary_search(draft_.items[scope], item); }
    bool is_operator(int item) const { return draft_.flow.items()[item].kind == ItemKind::Operator; }

    /// Whether no layer lies beyond it on that side.
    bool is_at_border(int scope, bool upstream) const {
        const Digraph& digraph = draft_.flow.digraph();
        const std::vector<bool>& has_layer = upstream ? from_layer_ : to_layer_;
        for (const int item : draft_.items[scope])
            for (const int other : upstream ? digraph.predecessors(item) : digraph.successors(item))
                if (has_layer[other] && !holds(scope, other))
                    return false;
        return true;
    }

    /// Whether it only computes values, of which no output and no other node is made.
    bool is_unused(int scope) const {
        bool is_used = graph_.outputs.empty();
        for (const int item : draft_.items[scope]) {
            is_used = is_used || draft_.flow.items()[item].family >= OpFamily::Control ||
                      std::ranges::any_of(draft_.flow.digraph().successors(item),
                                          [&](int reader) { return !holds(scope, reader); });
            for (const NodeId node : is_used ? std::span<const NodeId>() : draft_.flow.nodes_of(item))
                graph_.for_each_consumer(
                    node, [&](NodeId reader) { is_used |= !holds(scope, draft_.flow.item_of(reader)); });
        }
        return !is_used;
    }

    /// The input that it alone reads. Empty if there is none.
    std::string prepared_input(int scope) const {
        const Digraph& digraph = draft_.flow.digraph();
        const auto is_inside_or_measures = [&](int reader) {
            return holds(scope, reader) ||
                   (is_operator(reader) && draft_.node_of(reader).op->code() == OpCode::Shape);
        };
        for (const int item : draft_.items[scope])
            for (const int source : digraph.predecessors(item))
                if (draft_.flow.items()[source].kind == ItemKind::Input &&
                    std::ranges::all_of(digraph.successors(source), is_inside_or_measures))
                    return draft_.flow.name_of(source);
        return "";
    }

    /// Of many small operators, of which none stands out.
    const char* kind_of_work(int scope) const {
        const auto count_of_family = [&](OpFamily first, OpFamily last) {
            return std::ranges::count_if(draft_.items[scope], [&](int item) {
                const OpFamily family = draft_.flow.items()[item].family;
                return family >= first && family <= last;
            });
        };
        const ptrdiff_t computing = count_of_family(OpFamily::Activation, OpFamily::Math);
        return 2 * computing >= count_of_family(OpFamily::Shape, OpFamily::Data) ? "Arithmetic"
                                                                                 : "Indexing and reshaping";
    }

    /// What a group is by its place among the model's layers. Empty if that says nothing.
    std::string title_by_place(int scope) const {
        const Contents& contents = contents_[scope];
        const size_t layers = draft_.count_heavy(Member::scope(scope));
        if (is_unused(scope))
            return "Unused";
        if (contents.ingredients.size() < 2 || contents.rank() > 2 || 2 * layers >= all_layers_ ||
            is_branch_[scope])
            return {};
        const auto convolves = [this](int item) {
            return draft_.flow.items()[item].family == OpFamily::Convolution;
        };
        const bool is_first = is_at_border(scope, true);
        const bool is_last = is_at_border(scope, false);
        if (contents.rank() > 0) {
            if (contents.ingredients.size() == 2 || is_first == is_last || contents.has_part() ||
                2 * draft_.count_flowing(draft_.items[scope]) <= draft_.items[scope].size())
                return {};
            return is_first ? "Pre-processing" : "Post-processing";
        }
        if (is_first && !is_last && contents.has("Sin") && contents.has("Cos"))
            return "Sinusoidal embedding";
        if (is_first && !is_last && contents.has("Embedding"))
            return "Embedding";
        if (is_first && contents.has("Patch embedding"))
            return "Patch embedding";
        if (is_first && !is_last && std::ranges::any_of(draft_.items[scope], convolves))
            return "Stem";
        if (is_last && !is_first)
            return "Head";
        return layers == 1 && contents.lowers_resolution ? "Downsample" : "";
    }

    std::string dominant_title(int scope) const {
        const Contents& contents = contents_[scope];
        const ScopeKind kind = draft_.scopes[scope].kind;
        if (kind == ScopeKind::Group || kind == ScopeKind::Stage)
            if (std::string title = title_by_place(scope); !title.empty())
                return title;
        if (kind == ScopeKind::Group) {
            if (const std::string input = contents.rank() >= 2 && !contents.has("Cos") ? prepared_input(scope) : "";
                !input.empty())
                return "From " + input;
        }
        if (contents.ingredients.empty() || contents.rank() > 2)
            return contents.has("Cos") ? "Position tables" : "Constants";
        const Ingredient& dominant = contents.dominant();
        if (dominant.rank == 2 && contents.ingredients.size() > 2)
            return kind_of_work(scope);
        const auto is_convolution = [](const Ingredient& one) {
            return one.is_part && one.rank == 0 && one.title.find("onv ") != std::string::npos;
        };
        if (kind == ScopeKind::Run || !dominant.is_part)
            return dominant.title;
        if (is_convolution(dominant) &&
            (dominant.count > 1 || std::ranges::count_if(contents.ingredients, is_convolution) > 1))
            return "Convolutions";
        return dominant.count > 1 && kind == ScopeKind::Section ? cat(dominant.title, " ×", dominant.count)
                                                                : dominant.title;
    }

    void describe(int at) {
        Scope& scope = draft_.scopes[at];
        const Contents& contents = contents_[at];
        if (scope.kind == ScopeKind::Rest)
            return;
        const bool has_name = (scope.kind == ScopeKind::Named || scope.kind == ScopeKind::Run) && !scope.is_found;
        const auto is_module = [this](Member member) {
            return member.is_scope() && draft_.scopes[member.index()].kind == ScopeKind::Named &&
                   !draft_.scopes[member.index()].is_found;
        };
        if (!has_name && contents.module && std::ranges::none_of(scope.members, is_module))
            scope.module = *contents.module;
        if (!scope.is_part && !draft_.parts->all.empty())
            scope.facts = line_of(contents.ingredients);
        if (!scope.title.empty())
            return;
        if (!has_name) {
            scope.title =
                cat(dominant_title(at), scope.kind == ScopeKind::Run ? cat(" block ×", scope.repeats) : "");
        } else if (draft_.in_series[at] && !contents.ingredients.empty()) {
            // A number says little, so a module around one layer has the title of that.
            const Ingredient& most = contents.dominant();
            if (most.count == 1 && most.is_part && !contents.has("Downsample") &&
                std::ranges::count(contents.ingredients, 0, &Ingredient::rank) == 1)
                scope.title = most.title;
        }
    }

    Draft& draft_;
    const GraphData& graph_;
    /// By scope.
    std::vector<Contents> contents_;
    std::vector<bool> is_branch_ = std::vector<bool>(contents_.size());
    /// By item: the outermost small part that holds it, and whether it counts for that part.
    std::vector<const ModelPart*> layer_of_;
    std::vector<bool> is_heart_;
    /// Whether it is a layer or comes from one, and whether it is one or leads to one.
    std::vector<bool> from_layer_;
    std::vector<bool> to_layer_;
    size_t all_layers_;
};

} // namespace

void describe_contents(Draft& draft) {
    ContentsWriter(draft).write();
}

} // namespace nodeglass
