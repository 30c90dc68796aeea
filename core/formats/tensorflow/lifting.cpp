// TensorFlow 1 has no bodies. A Switch sends a value one of two ways and a Merge takes whichever arrives; Enter and
// Exit are the borders of a loop, and NextIteration closes it.
#include "core/base/text.h"
#include "core/formats/tensorflow/network.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_set>
#include <utility>

namespace nodeglass::tensorflow {
namespace {

using Positions = std::vector<size_t>;
constexpr size_t kNone = SIZE_MAX;

bool is(const Step& step, std::string_view type) {
    return step.type == type || (step.type.starts_with("Ref") && std::string_view(step.type).substr(3) == type);
}

/// The values that it reads, and that its bodies do.
void change_each_read(Step& step, const std::function<void(std::string&)>& visit) {
    std::ranges::for_each(step.inputs, visit);
    for (Body& body : step.bodies)
        for_each_network(body.network, [&](Network& network) {
            for (Step& inner : network.steps)
                std::ranges::for_each(inner.inputs, visit);
            for (Port& output : network.outputs)
                visit(output.name);
        });
}

void make_glue(Step& step, std::string source) {
    step.type = "Identity";
    step.inputs = {std::move(source)};
    step.outputs.resize(1, step.name);
    step.is_glue = true;
}

/// One round, which lifts the loops or the conditionals that hold no others.
class Lifter {
public:
    explicit Lifter(Network& network) : network_(network), steps_(network.steps) {
        for (size_t at = 0; at < steps_.size(); ++at) {
            named_.emplace(steps_[at].name, at);
            for (const std::string& output : steps_[at].outputs)
                producers_.emplace(output, at);
        }
        for (size_t at = 0; at < steps_.size(); ++at) {
            change_each_read(steps_[at], [&](std::string& read) {
                readers_[read].push_back(at);
                link(producer(read), at);
            });
            for (const std::string& wait : steps_[at].waits)
                link(named_.contains(wait) ? named_.at(wait) : kNone, at);
        }
        for (const Port& output : network.outputs)
            outputs_.insert(output.name);
        // A new step must take none of these names either.
        for_each_network(network, [this](Network& inner) {
            for (const Port& input : inner.inputs)
                named_.emplace(input.name, kNone);
            for (const Step& step : inner.steps)
                named_.emplace(step.name, kNone);
        });
    }

    bool lift_loops() {
        std::map<std::string, Positions> frames;
        for (size_t at = 0; at < steps_.size(); ++at)
            if (is(steps_[at], "Enter") && steps_[at].inputs.size() == 1 && steps_[at].outputs.size() == 1)
                frames[join(steps_[at].texts("frame_name"), "")].push_back(at);
        std::vector<Frame> regular;
        for (const auto& [name, entries] : frames)
            if (Frame frame{entries}; find_members(frame) && find_variables(frame) && find_test(frame))
                regular.push_back(std::move(frame));
        for (const Frame& frame : regular)
            lift(frame);
        return finish();
    }

    bool lift_conditionals() {
        label_sides();
        mark_followers_of_forks();
        std::map<size_t, Positions> groups;
        for (size_t at = 0; at < steps_.size(); ++at)
            if (sides_[at] != 0)
                groups[root_of(at)].push_back(at);
        std::vector<std::pair<Positions, std::string>> regular;
        for (const auto& [root, members] : groups)
            if (std::string condition = condition_of(members); !condition.empty())
                regular.emplace_back(members, std::move(condition));
        for (const auto& [members, condition] : regular)
            lift(members, condition);
        for (size_t at = 0; at < steps_.size(); ++at)
            if (!is_gone_[at] && is_fork(at) && is_spent(at))
                is_gone_[at] = true;
        return finish();
    }

private:
    struct Variable {
        size_t entry = kNone;
        size_t merge = kNone;
        size_t next = kNone;
        size_t fork = kNone;
    };

    struct Frame {
        Positions entries;
        std::set<size_t> members;
        std::vector<Variable> variables;
        size_t condition = kNone;
        /// The members that compute the condition, and those that only spell the loop.
        std::set<size_t> test;
        std::set<size_t> spelling;
    };

    static constexpr unsigned kFalseSide = 1;
    static constexpr unsigned kTrueSide = 2;

    void link(size_t from, size_t to) {
        if (from == kNone)
            return;
        followers_[from].push_back(to);
        leaders_[to].push_back(from);
    }

    size_t producer(const std::string& value) const {
        const auto found = producers_.find(value);
        return found == producers_.end() ? kNone : found->second;
    }

    bool is_at(size_t at, std::string_view type, size_t operands) const {
        return at != kNone && is(steps_[at], type) && steps_[at].inputs.size() == operands &&
               steps_[at].outputs.size() >= (type == "Switch" ? 2 : 1);
    }

    bool is_read(const std::string& value) const { return readers_.contains(value) || outputs_.contains(value); }

    std::string new_name(const std::string& member, const char* otherwise) {
        const std::string scope = scope_of(member);
        const std::string wanted = scope.empty() ? otherwise : scope.substr(0, scope.size() - 1);
        std::string name = wanted;
        while (!named_.emplace(name, kNone).second)
            name = cat(wanted, '_', ++suffixes_[wanted]);
        return name;
    }

    void move_into(Network& body, size_t at) {
        body.steps.push_back(std::move(steps_[at]));
        // What is assigned there may be read on the next trip.
        body.steps.back().is_from_function = true;
        is_gone_[at] = true;
    }

    bool finish() {
        const bool has_lifted = !owners_.empty();
        std::vector<Step> kept;
        for (size_t at = 0; at < steps_.size(); ++at) {
            if (const auto owner = owners_.find(at); owner != owners_.end())
                kept.push_back(std::move(owner->second));
            if (!is_gone_[at])
                kept.push_back(std::move(steps_[at]));
        }
        network_.steps = std::move(kept);
        return has_lifted;
    }

    /// All that follows the entries, up to the exits.
    bool find_members(Frame& frame) {
        for (Positions pending = frame.entries; !pending.empty();) {
            const size_t at = pending.back();
            pending.pop_back();
            if (is(steps_[at], "Exit"))
                continue;
            for (const size_t follower : followers_[at]) {
                if (!frame.members.insert(follower).second)
                    continue;
                if (is(steps_[follower], "Enter") || is_claimed_[follower])
                    return false;
                is_claimed_[follower] = true;
                pending.push_back(follower);
            }
        }
        return true;
    }

    bool find_variables(Frame& frame) const {
        for (const size_t at : frame.members) {
            if (is_at(at, "LoopCond", 1) && std::exchange(frame.condition, at) != kNone)
                return false;
            if (!is_at(at, "Merge", 2))
                continue;
            const Variable variable{producer(steps_[at].inputs[0]), at, producer(steps_[at].inputs[1])};
            if (!is_at(variable.next, "NextIteration", 1))
                continue;
            if (!is_at(variable.entry, "Enter", 1) || !frame.members.contains(variable.next))
                return false;
            frame.variables.push_back(variable);
        }
        if (frame.condition == kNone)
            return false;
        frame.spelling = {frame.condition};
        for (Variable& variable : frame.variables) {
            for (const size_t at : followers_[variable.merge])
                if (is_at(at, "Switch", 2) && producer(steps_[at].inputs[1]) == frame.condition)
                    variable.fork = at;
            frame.spelling.insert({variable.merge, variable.next, variable.fork});
        }
        return !frame.variables.empty() && !frame.spelling.contains(kNone);
    }

    /// And checks that neither body reads from the other, nor the graph from either.
    bool find_test(Frame& frame) const {
        for (Positions pending = {frame.condition}; !pending.empty();) {
            const size_t at = pending.back();
            pending.pop_back();
            for (const size_t leader : leaders_[at])
                if (frame.members.contains(leader) && !frame.spelling.contains(leader) &&
                    frame.test.insert(leader).second)
                    pending.push_back(leader);
        }
        return std::ranges::all_of(frame.members, [&](size_t at) {
            const Step& step = steps_[at];
            if (is(step, "Exit"))
                return is_at(at, "Exit", 1) && frame.spelling.contains(producer(step.inputs[0])) &&
                       is(steps_[producer(step.inputs[0])], "Switch");
            if (is(step, "NextIteration") && !frame.spelling.contains(at))
                return false;
            if (frame.spelling.contains(at) && !is(step, "NextIteration"))
                return true;
            return std::ranges::none_of(step.inputs, [&](const std::string& input) {
                const size_t source = producer(input);
                const bool is_of_test = frame.test.contains(source) ||
                                        (frame.spelling.contains(source) && !is(steps_[source], "Switch"));
                return frame.members.contains(source) && is_of_test != frame.test.contains(at);
            });
        });
    }

    /// Whether each trip only hands it on. A While that TensorFlow 2 has spelled out carries even its limit so.
    bool is_fixed(const Variable& variable) const {
        constexpr int kMostCopies = 8;
        std::string value = steps_[variable.next].inputs[0];
        for (int copy = 0; copy < kMostCopies && is_at(producer(value), "Identity", 1); ++copy)
            value = steps_[producer(value)].inputs[0];
        return value == steps_[variable.fork].outputs[1];
    }

    /// Stands for one result of the step at `at`.
    Step glue_for(size_t at, size_t port, const std::string& source) const {
        Step glue{{.name = steps_[at].name}, {steps_[at].outputs[port]}};
        make_glue(glue, source);
        return glue;
    }

    void lift(const Frame& frame) {
        Step loop{{.name = new_name(steps_[frame.condition].name, "while"), .type = "While"}};
        Network test{.outputs = {{steps_[frame.condition].inputs[0]}}};
        Network body;
        std::unordered_map<size_t, std::string> results;
        const bool carries_any =
            !std::ranges::all_of(frame.variables, [this](const Variable& variable) { return is_fixed(variable); });
        for (const Variable& variable : frame.variables) {
            if (carries_any && is_fixed(variable)) {
                const std::string& source = results[variable.fork] = steps_[variable.entry].inputs[0];
                test.steps.push_back(glue_for(variable.merge, 0, source));
                body.steps.push_back(glue_for(variable.fork, 1, source));
                continue;
            }
            loop.outputs.push_back(cat(loop.name, ':', loop.inputs.size()));
            loop.inputs.push_back(steps_[variable.entry].inputs[0]);
            test.inputs.push_back({steps_[variable.merge].outputs[0]});
            body.inputs.push_back({steps_[variable.fork].outputs[1]});
            body.outputs.push_back({steps_[variable.next].inputs[0]});
            results[variable.fork] = loop.outputs.back();
        }
        for (const size_t at : frame.entries) {
            loop.waits.insert(loop.waits.end(), steps_[at].waits.begin(), steps_[at].waits.end());
            make_glue(steps_[at], steps_[at].inputs[0]);
        }
        std::unordered_set<std::string> spelt;
        for (const size_t at : frame.spelling)
            spelt.insert(steps_[at].name);
        for (const size_t at : frame.members) {
            Step& step = steps_[at];
            std::erase_if(step.waits, [&](const std::string& wait) { return spelt.contains(wait); });
            if (is(step, "Exit")) {
                step.type = "Identity";
                step.inputs = {results[producer(step.inputs[0])]};
                step.is_glue = !outputs_.contains(step.name);
            } else if (frame.spelling.contains(at)) {
                is_gone_[at] = true;
            } else {
                step.is_glue |= is_at(at, "Identity", 1) && results.contains(producer(step.inputs[0]));
                move_into(frame.test.contains(at) ? test : body, at);
            }
        }
        loop.bodies.push_back({"cond", std::move(test)});
        loop.bodies.push_back({"body", std::move(body)});
        std::erase_if(network_.outputs, [&](const Port& output) {
            return output.key.empty() && frame.members.contains(producer(output.name)) &&
                   is_gone_[producer(output.name)];
        });
        owners_.emplace(frame.condition, std::move(loop));
    }

    /// A Switch of a conditional.
    bool is_fork(size_t at) const {
        return is_at(at, "Switch", 2) && !is_at(producer(steps_[at].inputs[1]), "LoopCond", 1);
    }

    /// All that read it are in branches now.
    bool is_spent(size_t fork) const {
        return !followers_[fork].empty() &&
               std::ranges::all_of(followers_[fork], [this](size_t at) { return bool(is_claimed_[at]); });
    }

    size_t root_of(size_t at) {
        while (groups_[at] != at)
            at = groups_[at] = groups_[groups_[at]];
        return at;
    }

    /// Marks what follows each side of a Switch up to a Merge, and groups the steps that hang together.
    void label_sides() {
        std::iota(groups_.begin(), groups_.end(), 0);
        Positions pending;
        const auto mark = [&](size_t at, unsigned sides) {
            if ((sides_[at] | sides) != sides_[at])
                pending.push_back(at);
            sides_[at] |= sides;
        };
        for (size_t at = 0; at < steps_.size(); ++at)
            for (const size_t port : {0, 1})
                if (is_fork(at) && readers_.contains(steps_[at].outputs[port]))
                    for (const size_t reader : readers_.at(steps_[at].outputs[port]))
                        mark(reader, port == 0 ? kFalseSide : kTrueSide);
        while (!pending.empty()) {
            const size_t at = pending.back();
            pending.pop_back();
            if (is(steps_[at], "Merge") || is(steps_[at], "Switch") || is(steps_[at], "Enter"))
                continue;
            for (const size_t follower : followers_[at]) {
                mark(follower, sides_[at]);
                groups_[root_of(follower)] = root_of(at);
            }
        }
    }

    void mark_followers_of_forks() {
        Positions pending;
        for (size_t at = 0; at < steps_.size(); ++at)
            if (is_fork(at))
                pending.push_back(at);
        while (!pending.empty()) {
            const size_t at = pending.back();
            pending.pop_back();
            for (const size_t follower : followers_[at]) {
                if (!follows_fork_[follower] && !is(steps_[follower], "NextIteration"))
                    pending.push_back(follower);
                follows_fork_[follower] = true;
            }
        }
    }

    unsigned side_of(const std::string& value) const {
        const size_t at = producer(value);
        if (is_fork(at))
            return value == steps_[at].outputs[0] ? kFalseSide : kTrueSide;
        return at == kNone || is(steps_[at], "Merge") ? 0 : sides_[at];
    }

    std::string source_of(std::string value) const {
        constexpr int kMostSteps = 8;
        for (int step = 0; step < kMostSteps; ++step) {
            const size_t at = producer(value);
            if (!is_at(at, "Identity", 1) && !is_fork(at))
                break;
            value = steps_[at].inputs[0];
        }
        return value;
    }

    /// Empty unless the steps are the two branches of one condition, and the Merges that end them.
    std::string condition_of(const Positions& members) const {
        std::set<std::string> sources;
        std::string condition;
        bool has_merge = false;
        for (const size_t at : members) {
            const Step& step = steps_[at];
            if (is(step, "Merge")) {
                if (!is_at(at, "Merge", 2) || (step.outputs.size() > 1 && is_read(step.outputs[1])) ||
                    side_of(step.inputs[0]) * side_of(step.inputs[1]) != kFalseSide * kTrueSide)
                    return {};
                has_merge = true;
            } else if (is(step, "Switch") || is(step, "Enter") || sides_[at] == (kFalseSide | kTrueSide)) {
                return {};
            }
            for (const size_t leader : leaders_[at]) {
                if (is_fork(leader)) {
                    condition = steps_[leader].inputs[1];
                    sources.insert(source_of(condition));
                } else if (follows_fork_[leader] && (sides_[leader] == 0 || is(steps_[leader], "Merge"))) {
                    // It comes from within the branch, through something that must be lifted first.
                    return {};
                }
            }
        }
        return sources.size() == 1 && (has_merge || is_unused(members)) ? condition : "";
    }

    bool is_unused(const Positions& members) const {
        return std::ranges::none_of(members, [this](size_t at) { return outputs_.contains(steps_[at].name); });
    }

    void lift(const Positions& members, const std::string& condition) {
        Step choice{{.type = "If", .inputs = {condition}}, {}, {}, {{"then_branch"}, {"else_branch"}}};
        const auto branch_of = [&](unsigned side) -> Network& {
            return choice.bodies[side == kTrueSide ? 0 : 1].network;
        };
        const auto bypass = [this](std::string& value) {
            if (const size_t at = producer(value); is_fork(at))
                value = steps_[at].inputs[0];
        };
        const std::string last = steps_[members.back()].name;
        Positions merges;
        std::ranges::copy_if(members, std::back_inserter(merges),
                             [this](size_t at) { return is(steps_[at], "Merge"); });
        choice.name = new_name(merges.empty() ? last : steps_[merges[0]].name, "cond");
        for (const size_t at : merges) {
            for (std::string input : steps_[at].inputs) {
                Network& branch = branch_of(side_of(input));
                bypass(input);
                branch.outputs.push_back({input});
            }
            choice.outputs.push_back(cat(choice.name, ':', choice.outputs.size()));
        }
        bool computes = !merges.empty();
        for (const size_t at : members) {
            is_claimed_[at] = true;
            Step& step = steps_[at];
            if (is(step, "Merge"))
                continue;
            step.is_glue |= is_at(at, "Identity", 1) && step.waits.empty() && is_fork(producer(step.inputs[0]));
            computes |= !step.is_glue;
            change_each_read(step, bypass);
            std::erase_if(network_.outputs,
                          [&](const Port& output) { return output.key.empty() && producer(output.name) == at; });
            move_into(branch_of(sides_[at]), at);
        }
        for (size_t port = 0; port < merges.size(); ++port)
            make_glue(steps_[merges[port]], choice.outputs[port]);
        if (computes)
            owners_.emplace(members.back(), std::move(choice));
    }

    Network& network_;
    std::vector<Step>& steps_;
    std::unordered_map<std::string, size_t> named_;
    std::unordered_map<std::string, size_t> suffixes_;
    std::unordered_map<std::string, size_t> producers_;
    std::unordered_map<std::string, Positions> readers_;
    std::unordered_set<std::string> outputs_;
    // By position. Control dependencies count as edges.
    std::vector<Positions> followers_ = std::vector<Positions>(steps_.size());
    std::vector<Positions> leaders_ = std::vector<Positions>(steps_.size());
    std::vector<unsigned> sides_ = std::vector<unsigned>(steps_.size());
    Positions groups_ = Positions(steps_.size());
    std::vector<bool> is_claimed_ = std::vector<bool>(steps_.size());
    std::vector<bool> follows_fork_ = std::vector<bool>(steps_.size());
    std::vector<bool> is_gone_ = std::vector<bool>(steps_.size());
    /// The new steps, by the position that each takes.
    std::map<size_t, Step> owners_;
};

/// A Merge names the step that it no longer reads.
void open_cycles(Network& network) {
    std::unordered_set<std::string> closing;
    for (const Step& step : network.steps)
        if (is(step, "NextIteration"))
            closing.insert(step.name);
    for (Step& step : network.steps) {
        const auto closes = [&](const std::string& input) { return closing.contains(input); };
        const auto found = std::ranges::find_if(step.inputs, closes);
        if (!is(step, "Merge") || found == step.inputs.end())
            continue;
        step.attributes.push_back({"next_iteration", *found});
        std::erase_if(step.inputs, closes);
    }
}

} // namespace

void lift_control_flow(Network& network, const Progress& progress) {
    constexpr int kMostRounds = 32;
    const auto is_old_form = [](const Step& step) { return is(step, "Switch") || is(step, "Merge"); };
    for (int round = 0; round < kMostRounds && std::ranges::any_of(network.steps, is_old_form); ++round) {
        progress.check();
        if (!Lifter(network).lift_conditionals() && !Lifter(network).lift_loops())
            break;
    }
    open_cycles(network);
}

} // namespace nodeglass::tensorflow
