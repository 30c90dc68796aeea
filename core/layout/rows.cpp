// Rows are ours to choose, not dot's: only with them known can all the edges of a value share one lane.
#include "core/base/digraph.h"
#include "core/layout/frame.h"

#include <climits>
#include <numeric>

namespace nodeglass::layout {
namespace {

class RowChooser {
public:
    RowChooser(State& state, Frame& frame) : state_(state), frame_(frame), count_(frame.children.size()) {
        for (int child = 0; child < int(count_); ++child)
            state.boxes[frame.children[child]].vertex = child;
        std::vector<Arc> reads;
        reads.reserve(frame.nets.size());
        arcs_.reserve(frame.nets.size());
        nets_from_.resize(count_);
        for (int at = 0; at < int(frame.nets.size()); ++at) {
            const Net& net = frame.nets[at];
            if (!net.enters())
                ++nets_from_[child_of(net.source)];
            for (const Net::End target : net.targets) {
                reads.push_back({at, child_of(target)});
                if (!net.enters())
                    arcs_.push_back({child_of(net.source), child_of(target)});
                else
                    ties_.push_back({child_of(net.targets[0]), child_of(target)});
            }
        }
        reads_ = Digraph(std::max(count_, frame.nets.size()), reads);
        digraph_ = Digraph(count_, arcs_);
    }

    /// Each child as early as it can be, and then later where that shortens more lanes than it lengthens.
    std::vector<int> choose_rows() const {
        const std::vector<int> order = digraph_.sorted();
        std::vector<int> row(count_);
        // Nothing holds a loose child up: all that it reads is loose and read by it alone.
        std::vector<bool> loose(count_);
        for (const int child : order) {
            for (const int producer : digraph_.predecessors(child))
                row[child] = std::max(row[child], row[producer] + 1);
            loose[child] =
                std::ranges::all_of(reads_.predecessors(child), [&](int net) { return is_private(net, loose); });
        }
        for (auto child = order.rbegin(); child != order.rend(); ++child) {
            int latest = INT_MAX;
            for (const int reader : digraph_.successors(*child))
                latest = std::min(latest, row[reader] - 1);
            if (latest == INT_MAX || latest == row[*child])
                continue;
            const auto lengthened = std::ranges::count_if(reads_.predecessors(*child),
                                                          [&](int net) { return !is_private(net, loose); });
            if (lengthened < nets_from_[*child])
                row[*child] = latest;
        }
        return row;
    }

    std::vector<int> find_components() const {
        if (ties_.empty())
            return digraph_.weak_components();
        std::vector<Arc> all = arcs_;
        all.insert(all.end(), ties_.begin(), ties_.end());
        return Digraph(count_, all).weak_components();
    }

private:
    int child_of(Net::End end) const { return state_.boxes[end.box].vertex; }

    bool is_private(int at, const std::vector<bool>& loose) const {
        const Net& net = frame_.nets[at];
        return !net.enters() && !net.leaves && net.targets.size() == 1 && loose[child_of(net.source)];
    }

    const State& state_;
    const Frame& frame_;
    size_t count_;
    std::vector<Arc> arcs_;
    /// Between the readers of a net that enters.
    std::vector<Arc> ties_;
    Digraph digraph_;
    /// From nets to the children that read them.
    Digraph reads_;
    std::vector<int> nets_from_;
};

} // namespace

void assign_rows(State& state, Frame& frame) {
    const RowChooser chooser(state, frame);
    std::vector<int> row = chooser.choose_rows();
    std::vector<int> component_of = chooser.find_components();
    // A drawing without any edge is a list, which reads best downwards.
    if (state.request.edges.empty()) {
        std::iota(row.begin(), row.end(), 0);
        std::ranges::fill(component_of, 0);
    }
    for (size_t child = 0; child < frame.children.size(); ++child) {
        frame.components.resize(std::max(frame.components.size(), size_t(component_of[child]) + 1));
        Component& component = frame.components[component_of[child]];
        Placed& box = state.boxes[frame.children[child]];
        box.row = row[child] + 1;
        box.component = component_of[child];
        box.vertex = int(component.boxes.size());
        component.boxes.push_back(frame.children[child]);
        component.rows = std::max(component.rows, box.row + 2);
    }
    for (int at = 0; at < int(frame.nets.size()); ++at) {
        Net& net = frame.nets[at];
        net.component = state.boxes[net.enters() ? net.targets[0].box : net.source.box].component;
        Component& component = frame.components[net.component];
        component.nets.push_back(at);
        net.first_row = net.enters() ? 0 : state.boxes[net.source.box].row + 1;
        int end = net.leaves ? component.rows : 0;
        for (const Net::End target : net.targets)
            end = std::max(end, state.boxes[target.box].row);
        net.lane.resize(size_t(end - net.first_row));
    }
}

} // namespace nodeglass::layout
