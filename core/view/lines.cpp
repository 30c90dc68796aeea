#include "core/view/lines.h"

#include "core/base/hash.h"

#include <algorithm>
#include <array>

namespace nodeglass {
namespace {

template <class Id>
void keep_distinct(std::vector<Id>& ids) {
    std::ranges::sort(ids);
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

class LineBuilder {
public:
    explicit LineBuilder(View& view) : view_(view), flow_(view.outline->flow()) {}

    void build() {
        merge_links();
        measure();
        const std::vector<bool> stubbed = choose_stubs();
        std::vector<int> stubs_into(view_.boxes.size());
        view_.lines.reserve(view_.lines.size() + wanted_.size());
        for (size_t i = 0; i < wanted_.size(); ++i)
            stubs_into[wanted_[i].to] += stubbed[i] ? 1 : 0;
        for (size_t i = 0; i < wanted_.size(); ++i) {
            if (stubbed[i])
                add_stub_pair(wanted_[i], stubs_into[wanted_[i].to]);
            else
                view_.lines.push_back(wanted_[i]);
        }
        for (Stub& stub : view_.stubs) {
            keep_distinct(stub.others);
            keep_distinct(stub.more_values);
        }
    }

private:
    const Link& link_of(const Line& line) const { return flow_.links()[line.link]; }
    bool is_folded(int box) const { return view_.boxes[box].kind == BoxKind::Folded; }

    std::optional<ScopeKind> kind_of(int box) const {
        const Member member = view_.boxes[box].member;
        return member.is_scope() ? std::optional(view_.outline->scope(member.index()).kind) : std::nullopt;
    }

    /// By the boxes of a scope that is shown alone: the value that each reads from outside, or None for several.
    std::unordered_map<int, ValueId> find_only_values() const {
        std::unordered_map<int, ValueId> values;
        for (const Link& link : flow_.links())
            if (const int to = view_.box_of_item[link.to];
                !view_.is_focused && to >= 0 && view_.box_of_item[link.from] < 0)
                if (const auto [known, is_new] = values.try_emplace(to, link.value); known->second != link.value)
                    known->second = ValueId::None;
        return values;
    }

    /// A block's operand enters once, and forks to its residual sum.
    void add_from_outside(int reader, int at, const std::unordered_map<int, ValueId>& only_values) {
        constexpr int kMostSharing = 3;
        const Link& link = flow_.links()[at];
        const auto only = only_values.find(reader);
        if (only == only_values.end() || only->second == ValueId::None) {
            stub_for(StubKind::MoreAbove, reader, 0, at, link.from);
            return;
        }
        std::vector<int>& lines = entries_[pair_key(view_.boxes[reader].parent, int(index(link.value)))];
        const auto own = std::ranges::find(lines, reader, [this](int line) { return view_.lines[line].to; });
        if (own != lines.end()) {
            ++view_.lines[*own].links;
        } else if (lines.empty() || std::ssize(lines) == kMostSharing) {
            lines = {view_.stubs[stub_for(StubKind::MoreAbove, reader, 0, at, link.from)].line};
        } else {
            view_.lines.push_back({view_.lines[lines.front()].from, reader, at});
            lines.push_back(int(view_.lines.size()) - 1);
        }
    }

    /// Links at a folded box merge into one line for each pair of boxes. Those that leave the view get a marker.
    void merge_links() {
        std::unordered_map<uint64_t, size_t> merged;
        const std::unordered_map<int, ValueId> only_values = find_only_values();
        for (int at = 0; at < int(flow_.links().size()); ++at) {
            const Link& link = flow_.links()[at];
            const int from = view_.box_of_item[link.from];
            const int to = view_.box_of_item[link.to];
            if (from == to && (from < 0 || is_folded(from)))
                continue;
            if (from < 0) {
                add_from_outside(to, at, only_values);
            } else if (to < 0) {
                stub_for(StubKind::MoreBelow, from, 0, at, link.to);
            } else if (link.runs_back() || (!is_folded(from) && !is_folded(to))) {
                wanted_.push_back({from, to, at});
            } else if (const auto [line, is_new] = merged.try_emplace(pair_key(from, to), wanted_.size()); is_new) {
                wanted_.push_back({from, to, at});
            } else {
                ++wanted_[line->second].links;
                if (link.value != link_of(wanted_[line->second]).value)
                    merged_values_[wanted_[line->second].link].push_back(link.value);
            }
        }
    }

    /// For each line, the siblings that hold its ends, and the fewest rows that any layout can put between them.
    void measure() {
        std::vector<Arc> arcs;
        arcs.reserve(wanted_.size());
        ends_.reserve(wanted_.size());
        span_.reserve(wanted_.size());
        way_.reserve(wanted_.size());
        for (const Line& line : wanted_) {
            const int frame = common_frame(view_, view_.boxes[line.from].parent, view_.boxes[line.to].parent);
            Arc ends{line.from, line.to};
            for (int* end : {&ends.from, &ends.to})
                while (view_.boxes[*end].parent != frame)
                    *end = view_.boxes[*end].parent;
            ends_.push_back(ends);
            if (!link_of(line).runs_back())
                arcs.push_back(ends);
        }
        const Digraph digraph(view_.boxes.size(), arcs);
        const std::vector<int> order = digraph.sorted();
        std::vector<int> above(order.size());
        std::vector<int> below(order.size());
        for (const int box : order)
            for (const int producer : digraph.predecessors(box))
                above[box] = std::max(above[box], above[producer] + 1);
        for (auto box = order.rbegin(); box != order.rend(); ++box)
            for (const int reader : digraph.successors(*box))
                below[*box] = std::max(below[*box], below[reader] + 1);
        for (size_t i = 0; i < ends_.size(); ++i) {
            const Arc ends = ends_[i];
            span_.push_back(std::min(above[ends.to] - above[ends.from], below[ends.from] - below[ends.to]));
            way_.push_back(span_.back());
            for (int box = wanted_[i].from; box != ends.from; box = view_.boxes[box].parent)
                way_.back() += below[box];
            for (int box = wanted_[i].to; box != ends.to; box = view_.boxes[box].parent)
                way_.back() += above[box];
        }
    }

    /// Lines that leave by one port: a value of a node, or everything of a folded box.
    uint64_t source_key(const Line& line) const {
        return pair_key(line.from, is_folded(line.from) ? -1 : int(index(link_of(line).value)));
    }

    /// DenseNet's many skips into concatenations are its structure.
    bool is_concatenated(const Line& line) const {
        const Item& reader = flow_.items()[link_of(line).to];
        return reader.kind == ItemKind::Operator && flow_.graph().node(reader.node).op->code() == OpCode::Concat &&
               flow_.graph().node(reader.node).inputs.size() <= kLongestLine &&
               flow_.items()[link_of(line).from].kind == ItemKind::Operator && !is_size(link_of(line).from);
    }

    bool is_size(int item) const {
        const OpCode code = flow_.graph().node(flow_.items()[item].node).op->code();
        return code == OpCode::Unsqueeze || code == OpCode::Shape || code == OpCode::Reshape ||
               code == OpCode::Constant;
    }

    std::vector<bool> choose_stubs() const {
        constexpr int kMostInRow = 32;
        // A mask that is read deep within a few open layers would cut through each of them.
        constexpr int kDeepRows = 8;
        constexpr int kMostDeepReaders = 3;
        constexpr int kMostAcrossSections = 16;
        struct Readers {
            int all = 0;
            int adjacent = 0;
            int deep = 0;
        };
        std::unordered_map<uint64_t, Readers> readers;
        std::vector<int> lines_from(view_.boxes.size());
        std::vector<int> lines_into(view_.boxes.size());
        std::unordered_map<int, int> across_sections;
        for (const Line& line : wanted_) {
            ++lines_from[line.from];
            ++lines_into[line.to];
        }
        const auto is_adjacent = [&](size_t i) { return way_[i] <= 2; };
        const auto skips_section = [&](size_t i) {
            return span_[i] > 1 &&
                   (kind_of(ends_[i].from) == ScopeKind::Section || kind_of(ends_[i].to) == ScopeKind::Section);
        };
        for (size_t i = 0; i < wanted_.size(); ++i) {
            if (lines_from[wanted_[i].from] > kMostDeepReaders) {
                Readers& of_source = readers[source_key(wanted_[i])];
                ++of_source.all;
                of_source.adjacent += is_adjacent(i) ? 1 : 0;
                of_source.deep += way_[i] - span_[i] > kDeepRows ? 1 : 0;
            }
            if (skips_section(i))
                ++across_sections[view_.boxes[ends_[i].from].parent];
        }

        std::vector<bool> stubbed(wanted_.size());
        for (size_t i = 0; i < wanted_.size(); ++i) {
            const Line& line = wanted_[i];
            const Readers of_source =
                lines_from[line.from] > kMostDeepReaders ? readers[source_key(line)] : Readers();
            const bool fans_out = (of_source.all > kMostReaders || of_source.deep > kMostDeepReaders) &&
                                  !(is_adjacent(i) && of_source.adjacent <= kMostInRow) &&
                                  !(of_source.all <= kLongestLine && is_concatenated(line));
            const bool fans_in =
                lines_into[line.to] > (kind_of(line.to) == ScopeKind::Family ? kMostReaders : kLongestLine);
            const bool crowded =
                skips_section(i) && across_sections[view_.boxes[ends_[i].from].parent] > kMostAcrossSections;
            stubbed[i] = link_of(line).runs_back() || span_[i] > kLongestLine || fans_out || fans_in || crowded;
        }
        return stubbed;
    }

    /// Finds or makes the stub of `owner` that `part` tells from its others, and adds a link to it.
    int stub_for(StubKind kind, int owner, int part, int link, int other) {
        const ValueId value = flow_.links()[link].value;
        const auto [known, is_new] =
            stubs_[size_t(kind)].try_emplace(pair_key(owner, part), int(view_.stubs.size()));
        if (is_new) {
            const int box = int(view_.boxes.size());
            view_.boxes.push_back(
                {BoxKind::Stub, view_.boxes[owner].parent, view_.boxes[owner].member, known->second});
            view_.stubs.push_back({kind, owner, int(view_.lines.size()), {}, value});
            view_.lines.push_back(view_.stubs.back().is_above() ? Line{box, owner, link, 0}
                                                                : Line{owner, box, link, 0});
        }
        Stub& stub = view_.stubs[known->second];
        stub.others.push_back(other);
        if (value != stub.value)
            stub.more_values.push_back(value);
        if (const auto merged = merged_values_.find(link); merged != merged_values_.end())
            std::ranges::copy_if(merged->second, std::back_inserter(stub.more_values),
                                 [&stub](ValueId one) { return one != stub.value; });
        stub.closes_cycle |= flow_.links()[link].runs_back();
        ++view_.lines[stub.line].links;
        return known->second;
    }

    void add_stub_pair(const Line& line, int stubs_into_reader) {
        constexpr int kMostApart = 3;
        const Link& link = link_of(line);
        const int value = int(index(link.value));
        const int below = stub_for(StubKind::To, line.from, is_folded(line.from) ? 0 : value, line.link, link.to);
        const int above =
            stub_for(StubKind::From, line.to, stubs_into_reader > kMostApart ? -1 : value, line.link, link.from);
        view_.stubbed.push_back({line.from, line.to, below, above});
    }

    View& view_;
    const Flow& flow_;
    std::vector<Line> wanted_;
    /// By the first link of a line: the other values that it stands for.
    std::unordered_map<int, std::vector<ValueId>> merged_values_;
    /// By a frame and a value from outside the view: the lines from its latest marker.
    std::unordered_map<uint64_t, std::vector<int>> entries_;
    std::vector<Arc> ends_;
    std::vector<int> span_;
    /// The span with the rows that a line passes within frames.
    std::vector<int> way_;
    std::array<std::unordered_map<uint64_t, int>, 4> stubs_;
};

} // namespace

void add_lines(View& view) {
    LineBuilder(view).build();
}

int common_frame(const View& view, int a, int b) {
    // A frame comes before what it holds, so the later of the two cannot be around the other.
    while (a != b) {
        int& later = a > b ? a : b;
        later = view.boxes[later].parent;
    }
    return a;
}

} // namespace nodeglass
