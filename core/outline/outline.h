// The tree of scopes over a graph's items. Folding any of them leaves an acyclic graph acyclic.
#pragma once

#include "core/base/cow_vector.h"
#include "core/base/progress.h"
#include "core/outline/name_tree.h"

#include <mutex>

namespace nodeglass {

/// An item or a scope.
class Member {
public:
    Member() = default;
    static Member item(int index) { return Member(index); }
    static Member scope(int index) { return Member(~index); }

    bool is_scope() const { return code_ < 0; }
    int index() const { return code_ < 0 ? ~code_ : code_; }
    auto operator<=>(const Member&) const = default;

private:
    explicit Member(int code) : code_(code) {}

    int code_ = 0;
};

enum class ScopeKind : uint8_t {
    Named,   ///< A module that the file names, or the root.
    Block,   ///< A repeat that was found from the structure.
    Run,     ///< Consecutive equal siblings.
    Section, ///< A stretch of a scope that is too large to lay out whole.
    Group,   ///< Loose operators between scopes. It has no frame when it is open.
    Family,  ///< Inputs or outputs with like names. No frame either.
    Stage,   ///< The members at one resolution, or a detector's backbone, neck or head.
    Rest,    ///< The blocks of a stack before or after its sample. It has no frame, and is no level.
};

/// What a fold of the last resort holds, in the order in which a first view closes them.
enum class Spare : uint8_t {
    None,
    Border,      ///< Most of many inputs or outputs.
    Row,         ///< Most of many members that lie side by side.
    Stretch,     ///< A fifth of a scope's members.
    WholeBorder, ///< All inputs or outputs.
};

struct Scope {
    ScopeKind kind = ScopeKind::Named;
    std::string label;
    /// The module's class, where the file gives it.
    std::string type;
    /// Unique, and the same each time that the model is opened: "model/layers.0/mlp".
    std::string key;
    /// How it differs from its siblings, or how the blocks of a run differ among themselves.
    std::string note;
    bool differs = false;
    /// The blocks of a run, or the values of a family.
    int repeats = 0;
    /// Whether the first view shows it open.
    bool opens_first = false;

    int parent = -1;
    /// 0 for the root.
    int depth = 0;
    /// In topological order.
    std::vector<Member> members;
    /// It is one match of a pattern, which only the user's own click opens.
    bool is_match = false;
    /// It is a part that the file has no name for, so its label says nothing.
    bool is_found = false;
    /// What it is, "Attention", and the facts of that. Both may be empty.
    std::string title;
    std::string facts;
    /// The title is that of a part or a stack, and not only of what dominates it.
    bool is_part = false;
    /// The main operand and result of the part that it is. Either may be None.
    ValueId input = ValueId::None;
    ValueId output = ValueId::None;
    /// What its weights are named for, where the file has no name for it.
    std::string module;
    /// It is one block of a stack, and the one that the first view shows for them all.
    bool is_block = false;
    bool is_sample = false;
    /// Its note is about one of its blocks that differs.
    bool has_odd_block = false;
    /// For a main stack: which of its blocks that is. Otherwise -1.
    int sample = -1;
    Spare spare = Spare::None;

    /// Whether it is open with that many levels open, or in the first view, unless the user has chosen otherwise.
    bool opens_at(std::optional<int> levels, int top_depth = 0) const {
        return !is_match && (levels ? kind == ScopeKind::Rest || depth - top_depth <= *levels : opens_first);
    }
    /// The file's name for it, where that says more than its title.
    std::string name_beside_title() const;
    bool has_frame() const {
        return kind != ScopeKind::Group && kind != ScopeKind::Family && kind != ScopeKind::Rest;
    }
};

/// What a folded box says of its contents.
struct ScopeSummary {
    uint64_t nodes = 0;
    /// A weight that several nodes read counts once.
    uint64_t parameters = 0;
    /// The operators that have a box, the commonest first.
    std::vector<std::pair<const Operator*, int>> operators;
    /// The first values that enter it and the last that leave it, those between operators before the others. The
    /// main stream is among them.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
};

/// One operator that is a part: a Gather that is an "Embedding", or attention with "12 heads". Either may be empty.
struct LonePart {
    std::string title;
    std::string facts;
};

class Outline {
public:
    /// `parts` gives those of the graph, and is called as late as may be. Without it, only names and repeats of
    /// operators make scopes. `facts` is likewise for the conditions of patterns.
    Outline(GraphDataPtr graph, const Switches& switches, const Progress& progress = {},
            const PartsSource& parts = nullptr, const std::function<const Facts&()>& facts = nullptr);

    /// The same scopes over an edited graph, quickly; null for an edit that needs a new outline. What it says of
    /// repeats may be out of date, so it only stands in until that is made.
    std::shared_ptr<const Outline> patched(GraphDataPtr after) const;

    /// Whether it would be the same if the node had the name that it has in `after`.
    bool ignores_rename(NodeId node, const GraphData& after) const;

    /// The same with the folds of spare_folds.h. Made at first use, from any thread.
    std::shared_ptr<const Outline> with_spare_folds() const;
    bool has_spare_folds() const { return has_spare_folds_; }

    const Flow& flow() const { return flow_; }
    int scope_count() const { return int(scopes_.size()); }
    /// The first is the root.
    const Scope& scope(int index) const { return scopes_[index]; }
    int parent_of(Member member) const;
    /// At any depth.
    std::span<const int> items_of(int scope) const;
    bool holds(int scope, int item) const {
        return position_[item] >= ranges_[scope].begin && position_[item] < ranges_[scope].end;
    }
    /// The file's name for the module that is this one item, such as "conv1"; usually empty.
    std::string_view own_name(int item) const;
    /// For an item that is a whole part and does not say so itself; usually null.
    const LonePart* lone_part(int item) const;
    /// The scopes that the first view opens and could do without, the most telling first.
    const std::vector<int>& openings() const { return openings_; }
    /// Tells the member apart in a saved view.
    std::string key_of(Member member) const;

    /// The items under a scope's key or a module's path, written with slashes or dots, or a unique ending of one.
    /// Throws InvalidArgumentError, with the nearest paths, where there is none.
    std::vector<int> items_under(std::string_view path) const;

    /// Computed at first use, from any thread.
    const ScopeSummary& summary(int scope) const;

private:
    /// What summaries need of an item, close together, so that opening a huge scope takes no noticeable time.
    struct ItemFacts {
        const Operator* op = nullptr;
        /// Of the weights that only it reads.
        uint64_t own_parameters = 0;
        /// Its stretch of SummaryFacts::shared_weights.
        uint32_t first_shared = 0;
        uint32_t end_shared = 0;
    };

    /// No patch changes them.
    struct SummaryFacts {
        std::vector<ItemFacts> items;
        std::vector<ValueId> shared_weights;
    };

    /// A scope's items in `order_`.
    struct Range {
        int begin = 0;
        int end = 0;
    };

    Outline(const Outline& other);
    /// Scopes that it leaves empty go out of the tree, and keep their numbers.
    void drop(int item);
    /// Gives the scopes their parents and unique keys, and the items their order.
    void index_scopes();
    void gather_facts();
    ScopeSummary summarize(int scope) const;

    Flow flow_;
    std::shared_ptr<const NameTree> names_;
    CowVector<Scope> scopes_;
    std::vector<Range> ranges_;
    std::vector<int> scope_of_item_;
    std::vector<int> order_;
    std::vector<int> position_;
    std::vector<bool> has_own_name_;
    /// By item: its name is in a label or a key.
    std::vector<bool> is_quoted_;
    std::shared_ptr<const SummaryFacts> facts_;
    std::vector<int> openings_;
    std::unordered_map<int, LonePart> lone_parts_;
    bool has_spare_folds_ = false;
    mutable std::mutex mutex_;
    mutable std::shared_ptr<const Outline> spared_;
    mutable std::unordered_map<int, ScopeSummary> summaries_;
};
using OutlinePtr = std::shared_ptr<const Outline>;

} // namespace nodeglass
