// Recurrent layers and attention.
#include "core/base/text.h"
#include "core/formats/keras/layer.h"
#include "core/formats/keras/meanings.h"

#include <algorithm>
#include <cmath>

namespace nodeglass::keras {
namespace {

using enum OpCode;

/// These have fixed activations, and a second bias for the state.
bool is_of_cudnn(const Translation& t) {
    return t.op().type.starts_with("CuDNN") || t.text("layer").starts_with("CuDNN");
}

/// The ports are x, then three weights for each direction, then the first states of each direction.
class Recurrence {
public:
    explicit Recurrence(Translation& t)
        : t_(t), directions_(t.op().type == "Bidirectional" ? 2 : 1), states_(t.code() == LSTM ? 2 : 1),
          units_(positive_attribute(t, "units")), x_(real_input(t)) {
        // Keras has an LSTM's gates as input, forget, cell, output.
        if (t.code() == LSTM)
            gates_ = {0, 3, 1, 2};
        else if (t.code() == GRU)
            gates_ = {0, 1, 2};
    }

    void give() {
        const bool goes_backwards = t_.flag("go_backwards");
        if (goes_backwards && directions_ == 2)
            t_.lack("around a layer that goes backwards");
        const Sizes time_first = t_.flag("time_major") ? Sizes{0, 1, 2} : Sizes{1, 0, 2};
        const Expr features = shape_of_rank(t_, x_, 3)[2];
        Local x = permuted(t_, x_, time_first);
        // Its results are then in the order of its steps, and not of time.
        if (goes_backwards)
            x = t_.adapt(Slice, {x, t_.sizes(Sizes{-1}), t_.sizes(Sizes{INT64_MIN}), t_.sizes(Sizes{0}),
                                 t_.sizes(Sizes{-1})});
        Locals operands = {x, matrices(1, features), matrices(2, units_), biases(), Local::None};
        for (size_t state = 0; state < states_; ++state)
            operands.push_back(first_state(state));
        const Locals results = t_.apply_for(1 + states_, t_.code(), operands, arguments());

        Locals outputs;
        for (size_t way = 0; way < directions_; ++way)
            outputs.push_back(t_.flag("return_sequences")
                                  ? permuted(t_, of_direction(results[0], 1, way), time_first)
                                  : of_direction(results[1], 0, way));
        outputs = merged(outputs);
        for (size_t way = 0; way < directions_ && t_.flag("return_state"); ++way)
            for (size_t state = 0; state < states_; ++state)
                outputs.push_back(of_direction(results[1 + state], 0, way));
        t_.give(outputs);
    }

private:
    Expr width() const { return Expr(units_) * std::ssize(gates_); }

    Local joined(const std::function<Local(size_t)>& of_way) const {
        Locals parts;
        for (size_t way = 0; way < directions_; ++way)
            parts.push_back(unsqueezed(t_, of_way(way), {0}));
        return parts.size() == 1 ? parts[0] : t_.adapt(Concat, parts, {{"axis", 0}});
    }

    Local of_direction(Local result, int64_t axis, size_t way) const {
        return squeezed(t_, directions_ == 1 ? result : part_of(t_, result, axis, int64_t(way), int64_t(way) + 1),
                        {axis});
    }

    Local matrices(size_t port, const Expr& rows) const {
        return joined([&](size_t way) {
            return reordered_blocks(t_, permuted(t_, weight(t_, port + 3 * way, {rows, width()}, x_), {1, 0}), 0,
                                    gates_);
        });
    }

    /// Only a GRU that resets after its product has a second bias, for its state.
    Local biases() const {
        if (!t_.has(3))
            return Local::None;
        return joined([&](size_t way) {
            const size_t port = 3 + 3 * way;
            if (is_of_cudnn(t_))
                return weight(t_, port, {width() * 2}, x_);
            if (t_.code() == GRU && t_.flag("reset_after"))
                return reshaped(t_, weight(t_, port, {2, width()}, x_), {width() * 2});
            const Local own = reordered_blocks(t_, weight(t_, port, {width()}, x_), 0, gates_);
            return t_.adapt(Pad, {own, t_.sizes(Dims{0, width()})});
        });
    }

    Local first_state(size_t state) const {
        const size_t port = 1 + 3 * directions_ + state;
        return t_.has(port) ? joined([&](size_t way) { return t_.in(port + states_ * way); }) : Local::None;
    }

    Arguments arguments() const {
        static const std::map<std::string, std::string> known = {
            {"tanh", "Tanh"},         {"sigmoid", "Sigmoid"},  {"relu", "Relu"}, {"hard_sigmoid", "HardSigmoid"},
            {"softsign", "Softsign"}, {"softplus", "Softplus"}};
        Arguments arguments = {{"hidden_size", units_},
                               {"direction", directions_ == 2 ? "bidirectional" : "forward"}};
        if (is_of_cudnn(t_)) {
            t_.withhold_values("with its weights in the order of cuDNN");
            return arguments;
        }
        std::vector<std::string> wanted(states_, t_.text("activation"));
        if (t_.code() != RNN)
            wanted.insert(wanted.begin(), t_.text("recurrent_activation"));
        std::vector<std::string> names;
        for (size_t at = 0; at < wanted.size() * directions_; ++at) {
            const auto found = known.find(wanted[at % wanted.size()]);
            if (found == known.end())
                t_.withhold_values("with the activation " + quote(wanted[at % wanted.size()]));
            names.push_back(found == known.end() ? "Tanh" : found->second);
        }
        if (t_.text("activation") != "tanh" || (t_.code() != RNN && t_.text("recurrent_activation") != "sigmoid"))
            arguments.emplace_back("activations", names);
        if (std::ranges::count(names, "HardSigmoid") > 0) {
            arguments.emplace_back("activation_alpha",
                                   std::vector<double>(names.size(), t_.real(kHardSigmoidSlope, 1.0 / 6)));
            arguments.emplace_back("activation_beta", std::vector<double>(names.size(), 0.5));
        }
        if (t_.code() == GRU)
            arguments.emplace_back("linear_before_reset", t_.flag("reset_after"));
        return arguments;
    }

    Locals merged(const Locals& outputs) const {
        static const std::map<std::string, OpCode> codes = {{"sum", Add}, {"mul", Mul}, {"ave", Mean}};
        const std::string mode = t_.text("merge_mode");
        if (directions_ == 1 || mode.empty())
            return outputs;
        if (mode == "concat")
            return {t_.apply(Concat, outputs, {{"axis", -1}})};
        if (!codes.contains(mode))
            t_.lack("with the merge_mode " + quote(mode));
        return {t_.apply(codes.at(mode), outputs)};
    }

    Translation& t_;
    size_t directions_;
    size_t states_;
    int64_t units_;
    Local x_;
    Sizes gates_ = {0};
};

void recurrent(Translation& t) {
    Recurrence(t).give();
}

/// The softmax of scores, whose last two axes are the queries and the keys. `allowed` may be None.
Local attention_weights(Translation& t, Local scores, Local allowed) {
    const auto keep = [&](Local mask) {
        const double least = t.dtype(scores) == DType::Float16 ? -3e4 : -1e9;
        scores = t.apply(Where, {mask, scores, t.scalar_like(least, scores)});
    };
    if (allowed != Local::None)
        keep(converted(t, allowed, DType::Bool));
    if (t.flag("use_causal_mask") || t.flag("causal")) {
        const Dims shape = t.shape(scores);
        keep(t.apply(GreaterOrEqual,
                     {unsqueezed(t, positions_up_to(t, shape[-2]), {1}), positions_up_to(t, shape[-1])}));
    }
    return t.apply(Softmax, {scores}, {{"axis", -1}});
}

/// No adapter, since the heads of attention are read off the shapes on both sides of it.
Local transposed(Translation& t, Local x, const Sizes& order) {
    return t.apply(Transpose, {x}, {{"perm", order}});
}

/// From [batch, positions..., features] to [batch, heads, positions, size].
Local heads_of(Translation& t, Local x, size_t port, const Expr& heads, const Expr& size) {
    const Dims shape = t.shape(x);
    const Expr positions = shape.slice(1, shape.rank() - 1).product();
    const Local w = weight(t, port, {shape[-1], heads, size}, x);
    Local y = t.apply(
        MatMul, {reshaped(t, x, {shape[0], positions, shape[-1]}), reshaped(t, w, {t.shape(w)[0], heads * size})});
    if (t.has(port + 1))
        y = t.apply(Add, {y, reshaped(t, weight(t, port + 1, {heads, size}, x), {heads * size})});
    return transposed(t, t.apply(Reshape, {y, t.sizes(Dims{0, 0, heads, size})}), {0, 2, 1, 3});
}

/// Each head of keys or values serves a group of the heads of queries.
Local shared_heads(Translation& t, Local x, int64_t heads) {
    const Dims shape = t.shape(x);
    if (shape[1] == heads)
        return x;
    const Dims repeated = {shape[0], shape[1], floor_div(heads, shape[1]), shape[2], shape[3]};
    return t.apply(Reshape, {t.apply(Expand, {unsqueezed(t, x, {2}), t.sizes(repeated)}),
                             t.sizes(Dims{0, heads, -1, shape[3]})});
}

void multi_head_attention(Translation& t) {
    constexpr size_t kQuery = 3;
    constexpr size_t kKey = 5;
    constexpr size_t kValue = 7;
    constexpr size_t kOutput = 9;
    constexpr size_t kMask = 11;
    const bool is_grouped = t.op().type == "GroupedQueryAttention";
    const char* size_name = is_grouped ? "head_dim" : "key_dim";
    if (!t.is_set(size_name) || t.flag("use_gate") || t.is_set("sliding_window"))
        t.lack("with a gate or a sliding window, or without key_dim");
    const Local query = t.in(0);
    const Local value = t.in(1);
    const Dims shape = t.shape(query);
    if (shape.rank() < 3 || t.rank(value) != shape.rank())
        t.fail("needs a query and a value of one rank, of at least 3");
    const Dims positions = shape.slice(1, shape.rank() - 1);
    if (t.is_set("attention_axes") && axes_of(t, query, "attention_axes").size() != positions.size())
        t.lack("over only some of its axes");
    if (positions.size() > 1 && (t.has(kMask) || t.flag("use_causal_mask")))
        t.lack("with a mask over several axes");
    const int64_t heads = positive_attribute(t, is_grouped ? "num_query_heads" : "num_heads");
    const int64_t key_heads = is_grouped ? positive_attribute(t, "num_key_value_heads") : heads;
    const int64_t key_size = positive_attribute(t, size_name);
    const Expr value_size = t.is_set("value_dim") ? positive_attribute(t, "value_dim") : key_size;

    const Local q = heads_of(t, query, kQuery, heads, key_size);
    const Local k = shared_heads(t, heads_of(t, t.has(2) ? t.in(2) : value, kKey, key_heads, key_size), heads);
    const Local v = shared_heads(t, heads_of(t, value, kValue, key_heads, value_size), heads);
    const Local scores = t.apply(Mul, {t.apply(MatMul, {q, transposed(t, k, {0, 1, 3, 2})}),
                                       t.scalar_like(1 / std::sqrt(double(key_size)), q)});
    Local mask = t.is_set("attention_mask") ? constant_of(t, "attention_mask", DType::Float32) : t.maybe(kMask);
    if (mask != Local::None && t.rank(mask) == 3)
        mask = unsqueezed(t, mask, {1});
    const Local weights = attention_weights(t, scores, mask);
    const Local by_position = transposed(t, t.apply(MatMul, {weights, v}), {0, 2, 1, 3});
    const Local mixed = t.apply(Reshape, {by_position, t.sizes(Dims{0, 0, heads * value_size})});

    const Sizes given = whole_numbers(t, "output_shape");
    const Dims features = given.empty() ? Dims{shape[-1]} : Dims(given.begin(), given.end());
    const Local w = reshaped(t, weight(t, kOutput, Dims{heads, value_size} + features, query),
                             {heads * value_size, features.product()});
    t.give(biased(t, reshaped(t, t.apply(MatMul, {mixed, w}), Dims{shape[0]} + positions + features), kOutput + 1,
                  features));
    if (t.output_count() > 1)
        t.give(1,
               reshaped(t, weights, Dims{shape[0], heads} + positions + t.shape(value).slice(1, shape.rank() - 1)));
}

Local dot_scores(Translation& t, Local query, Local key) {
    Sizes order = axes_from(t, key);
    std::swap(order.at(order.size() - 2), order.back());
    const Local scores = t.apply(MatMul, {query, permuted(t, key, order)});
    return t.has(3) ? t.apply(Mul, {scores, weight(t, 3, {}, query)}) : scores;
}

Local additive_scores(Translation& t, Local query, Local key) {
    const Local terms = t.apply(Tanh, {t.apply(Add, {unsqueezed(t, query, {-2}), unsqueezed(t, key, {-3})})});
    const Local scaled = t.has(3) ? t.apply(Mul, {terms, weight(t, 3, {t.shape(query)[-1]}, query)}) : terms;
    return reduced(t, ReduceSum, scaled, {-1}, false);
}

void attention(Translation& t) {
    // Many have written a class of this name, which then has other settings.
    if (!t.is_set("use_scale") || t.text("score_mode") == "concat")
        t.lack("without use_scale, or with concatenated scores");
    const Local key = t.has(2) ? t.in(2) : t.in(1);
    const Local scores = (t.op().type == "Attention" ? dot_scores : additive_scores)(t, t.in(0), key);
    const Local weights = attention_weights(t, scores, Local::None);
    t.give({t.apply(MatMul, {weights, t.in(1)}), weights});
}

std::vector<Slot> recurrent_slots(OpCode code, bool is_bidirectional) {
    std::vector<Slot> slots = {"x", "weight", "r", optional_slot("bias")};
    if (is_bidirectional)
        slots.insert(slots.end(), {"backward_weight", "backward_r", optional_slot("backward_bias")});
    slots.push_back(optional_slot("initial_h"));
    if (code == LSTM)
        slots.push_back(optional_slot("initial_c"));
    if (is_bidirectional)
        slots.push_back(optional_slot("backward_initial_h"));
    if (is_bidirectional && code == LSTM)
        slots.push_back(optional_slot("backward_initial_c"));
    return slots;
}

} // namespace

OperatorRows sequence_layers() {
    OperatorRows rows = {
        {{"MultiHeadAttention", "GroupedQueryAttention"},
         MultiHeadAttention,
         multi_head_attention,
         {"query", "value", optional_slot("key"), "query_weight", optional_slot("query_bias"), "key_weight",
          optional_slot("key_bias"), "value_weight", optional_slot("value_bias"), "output_weight",
          optional_slot("output_bias"), optional_slot("attention_mask")},
         {int_attribute("num_heads"), int_attribute("key_dim")},
         OpFamily::Attention},
        {{"Attention", "AdditiveAttention"},
         Attention,
         attention,
         {"query", "value", optional_slot("key"), optional_slot("scale")},
         {},
         OpFamily::Attention},
        {.types = {"RNN", "Bidirectional"}, .family = OpFamily::Recurrent},
    };
    struct Kind {
        const char* layer;
        const char* cell;
        OpCode code;
    };
    const std::vector<AttrSchema> units = {int_attribute("units")};
    for (const auto& [layer, cell, code] :
         {Kind{"LSTM", "LSTMCell", LSTM}, Kind{"GRU", "GRUCell", GRU}, Kind{"SimpleRNN", "SimpleRNNCell", RNN}}) {
        rows.push_back({{layer}, code, recurrent, recurrent_slots(code, false), units});
        rows.push_back({{"RNN"}, code, recurrent, recurrent_slots(code, false), units, OpFamily::Recurrent, cell});
        rows.push_back(
            {{"Bidirectional"}, code, recurrent, recurrent_slots(code, true), units, OpFamily::Recurrent, layer});
    }
    for (const auto& [layer, code] : {std::pair("CuDNNLSTM", LSTM), {"CuDNNGRU", GRU}}) {
        rows.push_back({{layer}, code, recurrent, recurrent_slots(code, false), units});
        rows.push_back(
            {{"Bidirectional"}, code, recurrent, recurrent_slots(code, true), units, OpFamily::Recurrent, layer});
    }
    return rows;
}

} // namespace nodeglass::keras
