#include "core/outline/outline.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/outline/passes.h"
#include "core/outline/spare_folds.h"

#include <algorithm>

namespace nodeglass {
namespace {

/// Slashes and dots are one separator, and those at the ends do not count.
std::string plain_path(std::string_view path) {
    std::string plain(path);
    std::ranges::replace(plain, '.', '/');
    plain.erase(plain.find_last_not_of('/') + 1);
    return plain.erase(0, plain.find_first_not_of('/'));
}

/// The position of `wanted` among `paths`, or else of the only one that ends in it.
std::optional<size_t> find_path(const std::vector<std::string>& paths, std::string_view wanted) {
    const std::string plain = plain_path(wanted);
    std::optional<size_t> ending;
    bool ambiguous = false;
    for (size_t i = 0; i < paths.size(); ++i) {
        const std::string path = plain_path(paths[i]);
        if (path == plain)
            return i;
        if (!path.ends_with('/' + plain))
            continue;
        ambiguous |= ending && paths[*ending] != paths[i];
        ending = ending.value_or(i);
    }
    return ambiguous ? std::nullopt : ending;
}

} // namespace

std::string Scope::name_beside_title() const {
    if (is_found || (kind != ScopeKind::Named && kind != ScopeKind::Run)) {
        // The last word, with its number: "layer.3".
        const size_t word = module.find_last_not_of(".0123456789");
        return module.substr(word == std::string::npos ? 0 : module.rfind('.', word) + 1);
    }
    if (lowercase(label) == lowercase(title))
        return {};
    return kind == ScopeKind::Run ? label.substr(0, label.rfind(" ×")) : label;
}

Outline::Outline(GraphDataPtr graph, const Switches& switches, const Progress& progress, const PartsSource& parts,
                 const std::function<const Facts&()>& facts)
    : flow_(std::move(graph), switches, parts) {
    NameTree names = read_name_tree(flow_);
    if (!switches.folds.empty())
        add_pattern_names(names, flow_, facts ? facts() : Facts(), progress);
    const PartsPtr found = parts ? parts() : nullptr;
    if (found)
        add_part_names(names, flow_, *found);
    names_ = std::make_shared<const NameTree>(std::move(names));
    Draft draft(flow_, *names_, found.get());
    build_scopes(draft, progress);
    if (found) {
        title_scopes(draft);
        set_samples_apart(draft);
        describe_contents(draft);
        lone_parts_ = find_lone_parts(draft);
    }
    openings_ = choose_first_view(draft);
    for (size_t scope = 1; scope < draft.scopes.size() && !switches.folds.empty(); ++scope) {
        const std::vector<int>& items = draft.items[scope];
        const NameTree::Name& name = names_->names[items.empty() ? 0 : names_->of_item[items[0]]];
        const auto is_in_match = [&](int item) { return names_->of_item[item] == names_->of_item[items[0]]; };
        if (Scope& own = draft.scopes[scope];
            name.is_match && own.kind == ScopeKind::Named && std::ranges::all_of(items, is_in_match)) {
            own.is_match = true;
            own.title.clear();
            own.type = own.label.starts_with(name.type) ? "" : name.type;
        }
    }
    add_inputs_and_outputs(draft);
    has_own_name_ = std::move(draft.has_own_name);
    is_quoted_ = std::move(draft.is_quoted);
    draft.arcs.clear();
    draft.items.clear();
    for (; !draft.scopes.empty(); draft.scopes.pop_front())
        scopes_.push_back(std::move(draft.scopes.front()));
    index_scopes();
    gather_facts();
}

OutlinePtr Outline::with_spare_folds() const {
    if (const std::scoped_lock lock(mutex_); spared_)
        return spared_;
    const std::shared_ptr<Outline> spared(new Outline(*this));
    spared->has_spare_folds_ = true;
    add_spare_folds(*this, spared->scopes_);
    spared->index_scopes();
    const std::scoped_lock lock(mutex_);
    if (!spared_)
        spared_ = spared;
    return spared_;
}

void Outline::index_scopes() {
    order_.clear();
    order_.reserve(flow_.items().size());
    ranges_.resize(scopes_.size());
    scope_of_item_.resize(flow_.items().size());
    position_.resize(flow_.items().size());
    // The first with a key keeps it unchanged.
    std::unordered_map<std::string_view, int> uses_of_key;
    uses_of_key.reserve(scopes_.size());
    std::vector<std::pair<int, size_t>> stack = {{0, 0}};
    while (!stack.empty()) {
        const int at = stack.back().first;
        const Scope& scope = scopes_.edit(at);
        if (stack.back().second == scope.members.size()) {
            ranges_[at].end = int(order_.size());
            stack.pop_back();
            continue;
        }
        const Member member = scope.members[stack.back().second++];
        if (!member.is_scope()) {
            scope_of_item_[member.index()] = at;
            position_[member.index()] = int(order_.size());
            order_.push_back(member.index());
            continue;
        }
        Scope& child = scopes_.edit(member.index());
        child.parent = at;
        child.depth = scope.depth + (scope.kind == ScopeKind::Rest || scope.spare != Spare::None ? 0 : 1);
        ranges_[member.index()].begin = int(order_.size());
        if (const int earlier = uses_of_key[child.key]++; earlier > 0)
            child.key += cat('#', earlier + 1);
        stack.emplace_back(member.index(), 0);
    }
}

int Outline::parent_of(Member member) const {
    return member.is_scope() ? scopes_[member.index()].parent : scope_of_item_[member.index()];
}

std::span<const int> Outline::items_of(int scope) const {
    return {order_.data() + ranges_[scope].begin, order_.data() + ranges_[scope].end};
}

std::string_view Outline::own_name(int item) const {
    return has_own_name_[item] ? std::string_view(names_->names[names_->of_item[item]].label) : std::string_view();
}

const LonePart* Outline::lone_part(int item) const {
    const auto found = lone_parts_.find(item);
    return found == lone_parts_.end() ? nullptr : &found->second;
}

std::string Outline::key_of(Member member) const {
    if (member.is_scope())
        return cat("scope:", scopes_[member.index()].key);
    return cat(flow_.items()[member.index()].node == NodeId::None ? "value:" : "node:",
               flow_.name_of(member.index()));
}

std::vector<int> Outline::items_under(std::string_view path) const {
    std::vector<std::string> paths;
    paths.reserve(names_->names.size() + scopes_.size());
    for (int name = 0; name < int(names_->names.size()); ++name)
        paths.push_back(names_->path(name));
    for (int scope = 0; scope < scope_count(); ++scope)
        paths.push_back(scopes_[scope].key);
    const std::optional<size_t> found = find_path(paths, path);
    if (!found) {
        std::vector<std::string_view> known(paths.begin(), paths.end());
        std::ranges::sort(known);
        known.erase(std::unique(known.begin(), known.end()), known.end());
        throw InvalidArgumentError(cat("no one scope is named ", quote(path), suggest_names(path, known)));
    }
    if (*found >= names_->names.size()) {
        const std::span<const int> items = items_of(int(*found - names_->names.size()));
        return {items.begin(), items.end()};
    }
    // A module that several blocks call has a name for each.
    std::vector<int> items;
    const int depth = names_->names[*found].depth;
    const bool is_found = names_->names[*found].is_found;
    std::vector<bool> is_under(names_->names.size());
    for (int name = 0; name < int(is_under.size()); ++name) {
        is_under[name] = names_->ancestor(name, depth) == int(*found);
        for (int above = name; above > 0 && !is_found && !is_under[name]; above = names_->names[above].parent)
            is_under[name] = !names_->names[above].is_found && paths[above] == paths[*found];
    }
    for (int item = 0; item < int(names_->of_item.size()); ++item)
        if (is_under[names_->of_item[item]])
            items.push_back(item);
    return items;
}

} // namespace nodeglass
