// A model's configuration in one form, whichever version of Keras wrote it.
#pragma once

#include "core/base/progress.h"
#include "core/graph/model_data.h"
#include "core/tensor/array.h"

namespace nodeglass::keras {

// Attributes that the reader adds to those of the file.
/// Why the values of a node cannot be computed.
inline constexpr const char* kWithheld = "not_evaluated";
/// How many TimeDistributed wrappers a layer is in.
inline constexpr const char* kDistributed = "time_distributed";
/// Keras 2 has another than Keras 3.
inline constexpr const char* kHardSigmoidSlope = "hard_sigmoid_slope";

/// One result of one call of a layer.
struct Reference {
    std::string layer;
    int64_t call = 0;
    int64_t port = 0;
    /// Only Keras 3 gives it.
    Type type;
};

/// A tensor or a constant that a call passes.
struct Operand {
    /// Empty for one that goes by its position.
    std::string keyword;
    std::optional<Reference> source;
    /// Nested lists of numbers are flat, and have their shape beside them.
    AttrValue constant;
    Sizes shape;
};

using Call = std::vector<Operand>;

struct Layer {
    enum class Kind : uint8_t { Plain, Input, Model };

    Kind kind = Kind::Plain;
    std::string name;
    /// Its Python class, or that of its outermost wrapper.
    std::string class_name;
    /// The type of its nodes.
    std::string type;
    /// It is the user's own, whatever it is called.
    bool is_custom = false;
    bool is_trainable = true;
    int64_t time_axes = 0;
    std::vector<Attr> settings;
    /// What only matters to training.
    Metadata notes;
    std::vector<Call> calls;
    Type input_type;

    // Of a model.
    std::vector<Layer> layers;
    std::vector<Reference> inputs;
    std::vector<Reference> outputs;

    /// Filled by bind_weights().
    std::vector<BoundTensor> weights;
    /// The file has other weights for it than its class is known to have.
    bool has_odd_weights = false;

    const AttrValue& setting(std::string_view wanted) const;
    bool flag(std::string_view wanted, bool otherwise) const;
    std::string text(std::string_view wanted) const;
    void set(const std::string& wanted, AttrValue value);
};

/// What a file says of the program that wrote it. Either may be empty.
struct Writer {
    std::string version;
    std::string backend;
};

/// Reads a model's JSON, notes what is damaged in `model`, and completes `writer`. The result is no Model if its
/// graph is Python code. Throws InvalidArgumentError if the text is no configuration at all.
Layer read_config(std::string text, Writer& writer, ModelData& model, const Progress& progress);
/// The keys and values of a JSON object; nothing for any other text.
Metadata read_metadata(std::string text);

/// Gives a layer of Keras 1 the names and settings that it has had since.
void respell_keras1(Layer& layer);
/// A layer of QKeras is the plain one between quantisers, which change neither its shapes nor its cost.
void respell_qkeras(Layer& layer);

/// As Keras derives names from classes.
std::string snake_case(std::string_view name);

} // namespace nodeglass::keras
