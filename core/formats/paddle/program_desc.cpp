// The ProgramDesc of framework.proto, which Paddle wrote before release 3.
#include "core/base/text.h"
#include "core/formats/paddle/program.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace nodeglass::paddle {
namespace {

struct ProgramField {
    enum : uint32_t { Block = 1, Version = 4 };
};
struct BlockField {
    enum : uint32_t { Variable = 3, Op };
};
struct VariableField {
    enum : uint32_t { Name = 1, Type, Persistable };
};
struct TypeField {
    enum : uint32_t { Dense = 3 };
};
struct OpField {
    enum : uint32_t { Input = 1, Output, Type, Attribute };
};
struct AttributeField {
    enum : uint32_t {
        Name = 1,
        Kind,
        Int,
        Float,
        String,
        Ints,
        Floats,
        Strings,
        Bool = 10,
        Bools,
        Block,
        Long,
        Blocks,
        Longs,
        Doubles,
        Variable,
        Variables,
        Double,
        Scalar,
        Scalars
    };
};
struct ScalarField {
    enum : uint32_t { Bool = 2, Long, Double };
};
/// A port, a version, a TensorDesc and what holds that.
struct PairField {
    enum : uint32_t { First = 1, Second };
};

DType dtype_of_code(int64_t number) {
    switch (number) {
    case 0: return DType::Bool;
    case 1: return DType::Int16;
    case 2: return DType::Int32;
    case 3: return DType::Int64;
    case 4: return DType::Float16;
    case 5: return DType::Float32;
    case 6: return DType::Float64;
    case 20: return DType::UInt8;
    case 21: return DType::Int8;
    case 22: return DType::BFloat16;
    case 23: return DType::Complex64;
    case 24: return DType::Complex128;
    case 32: return DType::Float8E4M3FN;
    case 33: return DType::Float8E5M2;
    case 37: return DType::UInt32;
    case 38: return DType::UInt64;
    default: return DType::Unknown;
    }
}

void for_each_field(WireMessage message, uint32_t field, const std::function<void(const WireMessage&)>& visit) {
    while (message.next())
        if (message.field() == field)
            visit(message);
}

template <class Number>
void append_reals(const WireMessage& message, AttrList& items) {
    std::string bytes;
    message.append_fixed(bytes, sizeof(Number) == 4 ? WireType::Fixed32 : WireType::Fixed64);
    for (size_t at = 0; at + sizeof(Number) <= bytes.size(); at += sizeof(Number)) {
        Number number = 0;
        std::memcpy(&number, bytes.data() + at, sizeof number);
        items.emplace_back(double(number));
    }
}

void append_integers(const WireMessage& message, AttrList& items) {
    std::vector<int64_t> numbers;
    message.append_integers(numbers);
    items.insert(items.end(), numbers.begin(), numbers.end());
}

void append_scalar(WireMessage message, AttrList& items) {
    while (message.next()) {
        if (message.field() == ScalarField::Bool || message.field() == ScalarField::Long)
            append_integers(message, items);
        else if (message.field() == ScalarField::Double)
            append_reals<double>(message, items);
    }
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
}

/// The name of the same operand in the dialect's rows.
std::string slot_of(const std::string& parameter) {
    static const std::map<std::string_view, std::string_view> slots = {{"Input", "x"},
                                                                       {"Operands", "x"},
                                                                       {"Filter", "weight"},
                                                                       {"W", "weight"},
                                                                       {"Ids", "indices"},
                                                                       {"Index", "indices"},
                                                                       {"Alpha", "slope"},
                                                                       {"Variance", "var"},
                                                                       {"ScaleTensor", "scale"},
                                                                       {"ShapeTensor", "shape"},
                                                                       {"ShapeTensorList", "shape"},
                                                                       {"expand_shapes_tensor", "shape"},
                                                                       {"ValueTensor", "value"},
                                                                       {"OutSize", "sizes"},
                                                                       {"SizeTensor", "size_list"},
                                                                       {"AxisTensor", "axis"},
                                                                       {"AxesTensor", "axis"},
                                                                       {"AxesTensorList", "axis"},
                                                                       {"StartsTensor", "starts"},
                                                                       {"StartsTensorList", "starts"},
                                                                       {"EndsTensor", "ends"},
                                                                       {"EndsTensorList", "ends"},
                                                                       {"StridesTensor", "strides"},
                                                                       {"StridesTensorList", "strides"},
                                                                       {"StepsTensorList", "steps"},
                                                                       {"SectionsTensorList", "sections"},
                                                                       {"RepeatTimes", "repeat_times"},
                                                                       {"repeat_times_tensor", "repeat_times"},
                                                                       {"ExpandTimes", "repeat_times"},
                                                                       {"expand_times_tensor", "repeat_times"},
                                                                       {"depth_tensor", "depth"},
                                                                       {"FactorTensor", "factor"},
                                                                       {"MomentumTensor", "momentum"},
                                                                       {"PreState", "state"},
                                                                       {"WeightList", "weight"},
                                                                       {"SequenceLength", "lengths"},
                                                                       {"Cond", "condition"},
                                                                       {"dropout_prob", "p"},
                                                                       {"dim", "axis"}};
    const auto found = slots.find(parameter);
    return found == slots.end() ? lowercase(parameter) : std::string(found->second);
}

Port read_port(WireMessage message) {
    Port port;
    while (message.next()) {
        if (message.field() == PairField::First)
            port.slot = message.text();
        else if (message.field() == PairField::Second)
            port.variables.push_back(message.text());
    }
    std::ranges::replace(port.variables, std::string("@EMPTY@"), std::string());
    return port;
}

AttrValue single_value(const std::string& name, const AttrItem& item, bool is_bool) {
    const auto* number = std::get_if<int64_t>(&item);
    if (number && is_bool)
        return *number != 0;
    if (number && *number >= 0 && is_among(name, {"dtype", "in_dtype", "out_dtype"}))
        return dtype_of_code(*number);
    return std::visit([](const auto& value) { return AttrValue(value); }, item);
}

void read_attribute(WireMessage message, Op& op) {
    // The kinds of AttrType that are lists, of which an empty one has no field.
    constexpr std::array kListKinds = {3, 4, 5, 7, 11, 12, 17};
    std::string name;
    AttrList items;
    Port variables;
    bool is_list = false;
    bool is_bool = false;
    while (message.next()) {
        switch (message.field()) {
        case AttributeField::Name: name = message.text(); break;
        case AttributeField::Kind: is_list = std::ranges::count(kListKinds, message.integer()) > 0; break;
        case AttributeField::Bool: is_bool = true; [[fallthrough]];
        case AttributeField::Int:
        case AttributeField::Ints:
        case AttributeField::Bools:
        case AttributeField::Long:
        case AttributeField::Longs: append_integers(message, items); break;
        case AttributeField::Float:
        case AttributeField::Floats: append_reals<float>(message, items); break;
        case AttributeField::Double:
        case AttributeField::Doubles: append_reals<double>(message, items); break;
        case AttributeField::String:
        case AttributeField::Strings: items.emplace_back(message.text()); break;
        case AttributeField::Scalar:
        case AttributeField::Scalars: append_scalar(message.message(), items); break;
        case AttributeField::Block: op.blocks.push_back(size_t(message.integer())); break;
        case AttributeField::Variable:
        case AttributeField::Variables: variables.variables.push_back(message.text()); break;
        default: break;
        }
        // Most of a file is these stack traces.
        if (is_among(name, {"op_callstack", "op_role", "op_role_var", "op_device", "with_quant_attr"}))
            return;
    }
    if (!variables.variables.empty())
        op.inputs.push_back({name, std::move(variables.variables)});
    else if (name == "op_namescope" && !items.empty() && std::holds_alternative<std::string>(items[0]))
        op.scope = std::get<std::string>(items[0]);
    else if (is_list)
        op.attributes.push_back({name, std::move(items)});
    else if (!items.empty())
        op.attributes.push_back({name, single_value(name, items.back(), is_bool)});
}

int rank_of_result(const Port& port) {
    if (is_among(port.slot, {"Out", "Output", "Y"}))
        return 0;
    return is_among(port.slot, {"State", "Indices"}) ? 1 : 2;
}

Op read_op(WireMessage message) {
    Op op;
    while (message.next()) {
        switch (message.field()) {
        case OpField::Input: op.inputs.push_back(read_port(message.message())); break;
        case OpField::Output: op.outputs.push_back(read_port(message.message())); break;
        case OpField::Type: op.type = message.text(); break;
        case OpField::Attribute: read_attribute(message.message(), op); break;
        default: break;
        }
    }
    std::erase_if(op.inputs, [](const Port& port) { return port.variables.empty(); });
    for (Port& port : op.inputs)
        port.slot = slot_of(port.slot);
    // A norm names its running statistics among its results, though only training changes them.
    std::erase_if(op.outputs, [](const Port& port) {
        return port.variables.empty() ||
               is_among(port.slot, {"MeanOut", "VarianceOut", "DropoutState", "StepScopes", "Scope"});
    });
    std::ranges::stable_sort(op.outputs, {}, rank_of_result);
    std::ranges::stable_sort(op.attributes, {}, &Attr::name);
    // Release 3 gave these names to other operators.
    static const std::map<std::string_view, std::string_view> rows = {
        {"sum", "add_n"}, {"flatten", "flatten2"}, {"expand", "tile"}};
    if (const auto row = rows.find(op.type); row != rows.end())
        op.row = row->second;
    return op;
}

void read_variable(WireMessage message, Program& program) {
    std::string name;
    Type type;
    bool is_persistable = false;
    while (message.next()) {
        if (message.field() == VariableField::Name)
            name = message.text();
        else if (message.field() == VariableField::Persistable)
            is_persistable = message.integer() != 0;
        else if (message.field() == VariableField::Type)
            for_each_field(message.message(), TypeField::Dense, [&](const WireMessage& dense) {
                for_each_field(dense.message(), PairField::First,
                               [&](const WireMessage& desc) { type = read_tensor_desc(desc.message()); });
            });
    }
    if (is_persistable && type.is_tensor() && name != "feed" && name != "fetch")
        program.weights.emplace(name, type);
    program.types.emplace(std::move(name), std::move(type));
}

/// `feed` and `fetch` are no computations: they say which variable is which input or output.
void take_interface(Block& block) {
    std::multimap<int64_t, std::string> inputs;
    std::multimap<int64_t, std::string> outputs;
    std::erase_if(block.ops, [&](const Op& op) {
        const std::vector<Port>& ports = op.type == "feed" ? op.outputs : op.inputs;
        if (!is_among(op.type, {"feed", "fetch", "fetch_v2"}) || ports.empty())
            return false;
        const auto column = std::ranges::find(op.attributes, "col", &Attr::name);
        const auto* place = column == op.attributes.end() ? nullptr : std::get_if<int64_t>(&column->value);
        (op.type == "feed" ? inputs : outputs).emplace(place ? *place : 0, ports[0].variables[0]);
        return true;
    });
    for (const auto& [column, name] : inputs)
        block.inputs.push_back(name);
    for (const auto& [column, name] : outputs)
        block.outputs.push_back(name);
}

class ProgramDescReader {
public:
    ProgramDescReader(const File& file, ModelData& model, const Progress& progress)
        : source_(file), model_(model), progress_(progress) {}

    Program read() {
        // The end is left open, so that a block which passes it can be read as far as it goes.
        attempt("the rest of the file", [&] {
            for (WireMessage message(source_, {0, uint64_t(INT64_MAX)});
                 message.payload().end < source_.size() && message.next();) {
                if (message.field() == ProgramField::Block)
                    attempt("the rest of a block", [&] { read_block(message.message()); });
                else if (message.field() == ProgramField::Version)
                    for_each_field(message.message(), PairField::First,
                                   [&](const WireMessage& version) { note_version(version.integer()); });
                else if (message.cut_off())
                    note_cut();
            }
        });
        if (program_.blocks.empty())
            program_.blocks.emplace_back();
        take_interface(program_.blocks[0]);
        return std::move(program_);
    }

private:
    void attempt(std::string_view what, const std::function<void()>& read) {
        progress_.check();
        try {
            read();
        } catch (const WireError& error) {
            if (!error.truncated())
                note_damage(model_, cat(what, " is damaged and left out: ", error.what()));
            else
                note_cut();
        }
    }

    void note_cut() {
        if (!std::exchange(is_truncated_, true))
            note_damage(model_, cat("the file is truncated: it stops after ", count_of(source_.size(), "byte")));
    }

    void note_version(int64_t version) {
        if (version > 0)
            model_.properties.emplace_back(
                "Producer", cat("Paddle ", version / 1'000'000, '.', version / 1000 % 1000, '.', version % 1000));
    }

    void read_block(WireMessage message) {
        Block& block = program_.blocks.emplace_back();
        while (message.next()) {
            if (message.field() == BlockField::Variable)
                attempt("a variable", [&] { read_variable(message.message(), program_); });
            else if (message.field() == BlockField::Op)
                attempt("an operator", [&] { block.ops.push_back(read_op(message.message())); });
        }
    }

    WireSource source_;
    ModelData& model_;
    const Progress& progress_;
    Program program_{.has_variables = true};
    bool is_truncated_ = false;
};

} // namespace

Type read_tensor_desc(WireMessage message) {
    DType dtype = DType::Unknown;
    std::vector<int64_t> dims;
    while (message.next()) {
        if (message.field() == PairField::First)
            dtype = dtype_of_code(message.integer());
        else if (message.field() == PairField::Second)
            message.append_integers(dims);
    }
    return Type::tensor(dtype, dims);
}

Program read_program_desc(const File& file, ModelData& model, const Progress& progress) {
    model.properties.emplace_back("Form", "ProgramDesc");
    return ProgramDescReader(file, model, progress).read();
}

} // namespace nodeglass::paddle
