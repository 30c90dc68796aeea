// Says what a scope that is no part is made of, and titles it by what dominates it if the file gives it no name.
#include "core/base/text.h"
#include "core/graph/unpacking.h"
#include "core/outline/ingredients.h"
#include "core/outline/passes.h"
#include "core/outline/surroundings.h"

#include <algorithm>

namespace nodeglass {
namespace {

int rank_of(OpFamily family) {
    if (is_heavy(family))
        return 0;
    const bool stands_out = family == OpFamily::Normalization || family == OpFamily::Pooling ||
                            family == OpFamily::Control || family == OpFamily::Other;
    return stands_out ? 1 : 2;
}

class ContentsWriter {
public:
    explicit ContentsWriter(Draft& draft)
        : draft_(draft), graph_(draft.flow.graph()), contents_(draft.scopes.size()),
          layer_of_(draft.flow.items().size()), is_heart_(draft.flow.items().size()), surroundings_(draft),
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
        const auto call = draft_.parts->calls.find(draft_.flow.items()[item].node);
        if (call != draft_.parts->calls.end() && !call->second.title.empty())
            contents.add(call->second.title, 1, 1, std::min(1, rank), true);
        else if (!part)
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
        if (surroundings_.is_unused(scope))
            return "Unused";
        if (contents.rank() == 2 && surroundings_.makes_queries(scope))
            return "Learned queries";
        if (contents.ingredients.size() < 2 || contents.rank() > 2 || 2 * layers >= all_layers_ ||
            is_branch_[scope])
            return {};
        const auto convolves = [this](int item) {
            return draft_.flow.items()[item].family == OpFamily::Convolution;
        };
        const bool is_first = surroundings_.is_at_border(scope, true);
        const bool is_last = surroundings_.is_at_border(scope, false);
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
        const auto prepares_features = [this](int item) {
            const Operator& op = *draft_.node_of(item).op;
            return op.domain == "ai.onnx.ml" && op.family() != OpFamily::Matrix;
        };
        if (is_first && !is_last && std::ranges::any_of(draft_.items[scope], prepares_features))
            return "Pre-processing";
        if (is_last && !is_first)
            return "Head";
        if (draft_.scopes[scope].kind == ScopeKind::Stage && contents.has("Upsample"))
            return "Upsampling stage";
        return layers == 1 && contents.lowers_resolution ? "Downsample" : "";
    }

    std::string dominant_title(int scope) const {
        const Contents& contents = contents_[scope];
        const ScopeKind kind = draft_.scopes[scope].kind;
        // With their dead ends, branches may be too little of their own scope to have titled it.
        if (draft_.found_as[scope] == PartKind::Branches)
            return "Parallel branches";
        if (kind == ScopeKind::Group || kind == ScopeKind::Stage)
            if (std::string title = title_by_place(scope); !title.empty())
                return title;
        if (kind == ScopeKind::Group) {
            if (const std::string input =
                    contents.rank() >= 2 && !contents.has("Cos") ? surroundings_.prepared_input(scope) : "";
                !input.empty())
                return "From " + input;
        }
        // The operators that finish a layer count for that, which may lie in another box.
        if (contents.ingredients.empty() && draft_.count_flowing(draft_.items[scope]) > 0)
            return kind_of_work(scope);
        if (contents.rank() > 2 && !contents.has("Cos") && surroundings_.follows_ids(scope))
            return "Indices and masks";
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

    /// Whether the module is one stack of these blocks, with no more beside it than a change of resolution takes.
    /// One that opens for its sample shows that itself, and the levels of a U are told best by their names.
    bool is_stage_of(int scope, const Ingredient& blocks) const {
        constexpr size_t kMostOtherLayers = 2;
        const std::vector<int>& items = draft_.items[scope];
        const auto holds = [&](int sample) {
            return std::ranges::binary_search(items, draft_.items[sample].front());
        };
        if (blocks.count < 2 || !blocks.is_part || rises_ || std::ranges::any_of(draft_.samples, holds))
            return false;
        const auto heart =
            std::ranges::find_if(items, [this](int item) { return draft_.blocks_at.contains(item); });
        if (heart == items.end())
            return false;
        const Stack& stack = draft_.parts->stacks[draft_.blocks_at.find(*heart)->second.first];
        size_t layers = 0;
        for (size_t at = 0; at < blocks.count && stack.blocks.size() == blocks.count; ++at)
            for (const int item : items_of(draft_.flow, draft_.parts->all[stack.blocks[at]]))
                layers += draft_.flow.items()[item].is_heavy() ? 1 : 0;
        return layers > blocks.count && layers + kMostOtherLayers >= draft_.count_heavy(Member::scope(scope));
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
            scope.facts = contents.line();
        if (!scope.title.empty())
            return;
        if (contents.rank() > 2 && surroundings_.makes_rotation_tables(at)) {
            scope.title = "Rotary positions";
            scope.facts = "cos and sin for RoPE";
        } else if (!has_name) {
            scope.title =
                cat(dominant_title(at), scope.kind == ScopeKind::Run ? cat(" block ×", scope.repeats) : "");
        } else if (draft_.in_series[at] && !contents.ingredients.empty()) {
            // A number says little, so a module around one layer has the title of that.
            const Ingredient& most = contents.dominant();
            if (most.count == 1 && most.is_part && !contents.has("Downsample") &&
                std::ranges::count(contents.ingredients, 0, &Ingredient::rank) == 1)
                scope.title = most.title;
            else if (is_stage_of(at, most))
                scope.title = cat(most.title, " ×", most.count);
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
    Surroundings surroundings_;
    size_t all_layers_;
    bool rises_ = std::ranges::any_of(draft_.parts->all, raises_resolution);
};

} // namespace

void describe_contents(Draft& draft) {
    ContentsWriter(draft).write();
}

} // namespace nodeglass
