// Sets one block of the model's main stack apart from the others, so that it can be drawn for them all.
#include "core/base/text.h"
#include "core/outline/passes.h"

#include <algorithm>

namespace nodeglass {
namespace {

std::vector<int> positions_of_blocks(const Draft& draft, int scope) {
    std::vector<int> blocks;
    const std::vector<Member>& members = draft.scopes[scope].members;
    for (int position = 0; position < int(members.size()); ++position)
        if (members[position].is_scope() && draft.scopes[members[position].index()].is_block)
            blocks.push_back(position);
    return blocks;
}

/// The first that is about as large as most are: the first of a stage often has a projection that the others lack.
int typical_block(const Draft& draft, int scope, const std::vector<int>& blocks) {
    const auto block_at = [&](int position) { return draft.scopes[scope].members[position].index(); };
    const auto size_of = [&](int position) { return draft.count_flowing(draft.items[block_at(position)]); };
    const auto layers_of = [&](int position) { return draft.count_heavy(Member::scope(block_at(position))); };
    const auto boxes_of = [&](int position) { return draft.scopes[block_at(position)].members.size(); };
    constexpr size_t kMostCompared = 100;
    const std::span<const int> some = std::span(blocks).first(std::min(blocks.size(), kMostCompared));
    std::map<size_t, int> with_size;
    for (const int block : some)
        ++with_size[size_of(block)];
    const int usual = std::ranges::max(some, {}, [&](int block) { return with_size[size_of(block)]; });
    for (int at = 0; at < int(some.size()); ++at) {
        const auto [smaller, larger] = std::minmax({size_of(blocks[at]), size_of(usual)});
        if (12 * larger <= 13 * smaller && layers_of(blocks[at]) == layers_of(usual) &&
            2 * boxes_of(blocks[at]) <= 3 * boxes_of(usual) && !draft.scopes[block_at(blocks[at])].differs)
            return at;
    }
    return 0;
}

/// With the loose members between them.
Gathering rest_of(std::span<const int> blocks, std::string_view where) {
    Gathering rest{{.kind = ScopeKind::Rest, .key = std::string(where), .repeats = int(blocks.size())}, {}};
    rest.scope.label = cat(blocks.size(), ' ', where);
    for (int position = blocks.front(); position <= blocks.back(); ++position)
        rest.positions.push_back(position);
    return rest;
}

void set_apart(Draft& draft, int scope, const std::vector<int>& blocks) {
    const std::map<std::string, int>& chosen = draft.flow.switches().samples;
    const auto wanted = chosen.find(draft.scopes[scope].key);
    const int sample = wanted == chosen.end() ? typical_block(draft, scope, blocks)
                                              : std::clamp(wanted->second, 0, int(blocks.size()) - 1);
    draft.scopes[scope].sample = sample;
    draft.scopes[scope].repeats = int(blocks.size());
    draft.samples.push_back(draft.scopes[scope].members[blocks[sample]].index());
    draft.scopes[draft.samples.back()].is_sample = true;
    gather_arithmetic(draft, draft.samples.back());

    std::vector<Gathering> rests;
    const std::span<const int> all(blocks);
    if (sample > 1)
        rests.push_back(rest_of(all.first(size_t(sample)), "before"));
    if (sample + 2 < int(blocks.size()))
        rests.push_back(rest_of(all.subspan(size_t(sample) + 1), "more"));
    for (const int rest : draft.gather(scope, std::move(rests)))
        for (const Member member : draft.scopes[rest].members)
            if (member.is_scope() && draft.scopes[member.index()].differs)
                draft.scopes[rest].differs = true;
}

ptrdiff_t count_transformers(const Parts& parts) {
    return std::ranges::count_if(parts.stacks, [&parts](const Stack& stack) {
        return !stack.is_nested && first_within(parts, stack.blocks.back(), PartKind::Attention);
    });
}

void choose_samples(Draft& draft) {
    const ptrdiff_t transformers = count_transformers(*draft.parts);
    // An encoder and a decoder, or two towers, have one each.
    const size_t most = transformers == 2 ? 2 : 1;
    // Of the model, in hundredths.
    const size_t least_share = transformers > 0 ? 15 : 25;
    std::vector<int> stacks;
    for (int scope = 0; scope < int(draft.scopes.size()); ++scope)
        if (draft.scopes[scope].repeats > 1 &&
            100 * draft.items[scope].size() >= least_share * draft.items[0].size())
            stacks.push_back(scope);
    std::ranges::stable_sort(stacks, std::greater(), [&](int scope) { return draft.items[scope].size(); });
    for (const int scope : stacks) {
        // A block of one layer has nothing more to show.
        if (const std::vector<int> blocks = positions_of_blocks(draft, scope);
            blocks.size() > 1 && draft.count_heavy(draft.scopes[scope].members[blocks.back()]) > 1 &&
            draft.samples.size() < most)
            set_apart(draft, scope, blocks);
    }
}

} // namespace

void set_samples_apart(Draft& draft) {
    if (!is_shown_whole(draft.flow, draft.parts))
        choose_samples(draft);
    for (int scope = 1, count = int(draft.scopes.size()); scope < count; ++scope)
        if (draft.scopes[scope].members.size() > kMostMembers && draft.scopes[scope].repeats > 1)
            gather_sections(draft, scope);
}

} // namespace nodeglass
