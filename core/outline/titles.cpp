// Titles each scope by the part that it is.
#include "core/base/text.h"
#include "core/outline/passes.h"

#include <algorithm>

namespace nodeglass {
namespace {

class Titler {
public:
    explicit Titler(Draft& draft)
        : draft_(draft), parts_(*draft.parts), places_(draft.scopes.size()),
          scope_of_item_(draft.flow.items().size()) {
        int count = 0;
        number(0, count);
    }

    void title_all() {
        for (const ModelPart& part : parts_.all)
            if (part.nodes.size() > 1)
                offer_part(part);
        for (const Stack& stack : parts_.stacks)
            if (!stack.is_within_call)
                offer_stack(stack);
        for (Scope& scope : draft_.scopes)
            if (scope.title.empty() && scope.kind == ScopeKind::Run)
                title_run(scope);
    }

private:
    /// Of some items.
    struct Share {
        size_t all = 0;
        size_t flowing = 0;
        size_t heavy = 0;
    };

    struct Place {
        int parent = -1;
        /// It and the scopes within it are numbered from `first` up to `end`.
        int first = 0;
        int end = 0;
        Share size;
        /// How much of it the part is that it has its title from.
        size_t best = 0;
    };

    void add(Share& share, int item) const {
        ++share.all;
        if (draft_.flows(item)) {
            ++share.flowing;
            share.heavy += draft_.flow.items()[item].is_heavy() ? 1 : 0;
        }
    }

    // Recurses over scopes, whose nesting is limited.
    void number(int scope, int& count) {
        Place& place = places_[scope];
        place.first = count++;
        for (const Member member : draft_.scopes[scope].members) {
            if (!member.is_scope()) {
                scope_of_item_[member.index()] = scope;
                add(place.size, member.index());
                continue;
            }
            Place& inner = places_[member.index()];
            inner.parent = scope;
            number(member.index(), count);
            place.size = {place.size.all + inner.size.all, place.size.flowing + inner.size.flowing,
                          place.size.heavy + inner.size.heavy};
        }
        place.end = count;
    }

    Share share_in(int scope, const std::vector<int>& items) const {
        Share share;
        for (const int item : items)
            if (const int own = places_[scope_of_item_[item]].first;
                own >= places_[scope].first && own < places_[scope].end)
                add(share, item);
        return share;
    }

    /// The innermost scope that holds nearly all the items.
    int scope_around(const std::vector<int>& items) const {
        int scope = scope_of_item_[heart_of(draft_.flow, items)];
        while (scope != 0 && 10 * share_in(scope, items).all < 9 * items.size())
            scope = places_[scope].parent;
        return scope;
    }

    /// Whether the share is more of the scope than any before, and all its layers. Notes it if so.
    bool claim(int scope, Share share) {
        Place& place = places_[scope];
        const size_t size = place.size.flowing == 0 ? share.all : share.flowing;
        const Scope& own = draft_.scopes[scope];
        if (scope == 0 || (!own.title.empty() && !own.is_part) || size <= place.best ||
            (share.heavy < place.size.heavy && own.kind != ScopeKind::Run))
            return false;
        place.best = size;
        return true;
    }

    void set_title(int scope, std::string title, std::string facts, bool is_exact, ValueId input, ValueId output) {
        Scope& own = draft_.scopes[scope];
        own.title = std::move(title);
        own.facts = std::move(facts);
        own.is_part = true;
        // A scope that is more or less than the part has borders of its own.
        own.input = is_exact ? input : ValueId::None;
        own.output = is_exact ? output : ValueId::None;
    }

    /// To the scope around it if it is most of that, and to those further out that are a sublayer of it.
    void offer_part(const ModelPart& part) {
        const std::vector<int> items = items_of(draft_.flow, part);
        if (items.empty())
            return;
        int innermost = part.kind == PartKind::Mask || handles_boxes(part.kind) ? found_scope(part, items)
                                                                                : scope_around(items);
        // One module may be nearly all of a block, and lack only its sum.
        const int parent = places_[innermost].parent;
        const bool is_within =
            part.kind == PartKind::Block
                ? parent > 0 && draft_.scopes[parent].is_block && !draft_.scopes[innermost].is_block
                : part.kind == PartKind::Residual && parent > 0 &&
                      share_in(innermost, items).all < share_in(parent, items).all;
        if (is_within && is_most_of(share_in(parent, items).flowing, places_[parent].size.flowing))
            innermost = parent;
        for (int scope = innermost; scope > 0 && draft_.scopes[scope].kind != ScopeKind::Run;
             scope = places_[scope].parent) {
            const Share share = share_in(scope, items);
            const size_t others = places_[scope].size.flowing - share.flowing;
            const bool fits = (scope == innermost && is_most_of(share.flowing, share.flowing + others)) ||
                              (draft_.scopes[scope].kind == ScopeKind::Named && is_sublayer(part.kind, others));
            if (!fits || !claim(scope, share))
                return;
            set_title(scope, part.title, facts_line(part), others == 0 && share.all == items.size(), part.input,
                      part.output);
            if (Scope& own = draft_.scopes[scope]; others > 0 && is_sublayer(part.kind, others) && own.note.empty())
                own.note = surroundings(scope, part);
        }
    }

    /// Of a part that may have left some of its items to the modules around it.
    int found_scope(const ModelPart& part, const std::vector<int>& items) const {
        for (const int item : items)
            if (draft_.found_as[scope_of_item_[item]] == part.kind)
                return scope_of_item_[item];
        return scope_around(items);
    }

    /// "with RMSNorm and residual"
    std::string surroundings(int scope, const ModelPart& part) {
        if (norm_of_.empty()) {
            norm_of_.resize(draft_.flow.items().size());
            for (const ModelPart& norm : parts_.all)
                for (const int item :
                     norm.kind == PartKind::Norm ? items_of(draft_.flow, norm) : std::vector<int>())
                    norm_of_[item] = &norm;
        }
        const ModelPart* norm = nullptr;
        bool has_residual = false;
        // A sum before the part adds positions.
        const int last = std::ranges::max(items_of(draft_.flow, part));
        for (const int item : draft_.items[scope]) {
            if (std::ranges::binary_search(part.nodes, draft_.flow.items()[item].node))
                continue;
            norm = norm_of_[item] ? norm_of_[item] : norm;
            const NodeData& node = draft_.node_of(item);
            has_residual |=
                item > last &&
                (node.op->code() == OpCode::Add || node.op->code() == OpCode::QLinearAdd ||
                 node.op->code() == OpCode::SkipLayerNormalization) &&
                std::ranges::count_if(draft_.flow.digraph().predecessors(item), [&](int source) {
                    return draft_.flows(source) && !std::ranges::binary_search(draft_.items[scope], source);
                }) > 0;
        }
        if (!norm)
            return has_residual ? "with residual" : "";
        return cat("with ", norm->title, has_residual ? " and residual" : "");
    }

    void offer_stack(const Stack& stack) {
        std::vector<int> items;
        for (const size_t block : stack.blocks)
            std::ranges::copy(items_of(draft_.flow, parts_.all[block]), std::back_inserter(items));
        if (items.empty())
            return;
        const int scope = scope_around(items);
        const Share share = share_in(scope, items);
        const size_t size = places_[scope].size.flowing;
        const int repeats = int(stack.blocks.size());
        Scope& own = draft_.scopes[scope];
        // A module of two large blocks and a small one is not a stack of the two.
        const bool fits = own.repeats == 0 || own.repeats == repeats;
        if (!fits ||
            (own.kind != ScopeKind::Run &&
             (!is_most_of(share.flowing, size) || share.heavy < share_in(0, items).heavy)) ||
            !claim(scope, share))
            return;
        set_title(scope, label_of(parts_, stack), facts_line(parts_, stack),
                  share.flowing == size && share.all == items.size(), parts_.all[stack.blocks.front()].input,
                  parts_.all[stack.blocks.back()].output);
        own.repeats = repeats;
        if (own.kind == ScopeKind::Named && !own.differs)
            own.note.clear();
    }

    /// Some of the blocks of a stack, or like modules that are no stack.
    void title_run(Scope& run) const {
        const Scope* first = nullptr;
        for (const Member member : run.members) {
            if (!member.is_scope())
                continue;
            const Scope& block = draft_.scopes[member.index()];
            if (block.title.empty() || block.repeats > 1 || (first && block.title != first->title))
                return run.facts.clear();
            run.facts = !first || run.facts == block.facts ? block.facts : "";
            first = &block;
        }
        if (first) {
            run.title = cat(first->title, " ×", run.repeats);
            run.is_part = true;
        }
    }

    Draft& draft_;
    const Parts& parts_;
    /// By scope.
    std::vector<Place> places_;
    // By item.
    std::vector<int> scope_of_item_;
    std::vector<const ModelPart*> norm_of_;
};

} // namespace

void title_scopes(Draft& draft) {
    if (!draft.parts->all.empty())
        Titler(draft).title_all();
}

} // namespace nodeglass
