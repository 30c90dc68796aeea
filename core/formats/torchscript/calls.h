// Calls of operators: those on Python's own values, which are worked out where they can be, and ATen's.
#pragma once

#include "core/formats/torchscript/machine.h"

namespace nodeglass::torchscript {

struct Call {
    /// As a node has it: "conv2d" for torch.conv2d, and "quantized.add" for ops.quantized.add.
    std::string type;
    Terms arguments;
    std::vector<std::pair<std::string, Term>> keywords;
    /// More than one come as a tuple.
    size_t result_count = 1;
};

/// Empty for a call that is not about numbers, texts, lists or the sizes of a tensor.
std::optional<Term> call_builtin(Machine& machine, const Call& call);
/// Empty for a call that neither packs the weights of a layer nor takes them packed.
std::optional<Term> call_packed(Machine& machine, const Call& call);
/// Adds a node, in the form that the dialect of PyTorch's exports reads.
Term call_operator(Machine& machine, const Call& call);
/// The `count` items of a tuple or a list.
Terms unpacked(Machine& machine, const Term& term, size_t count);

/// The names of the arguments that are given by position, for the overload that fits them. It may have fewer.
std::vector<const char*> argument_names(std::string_view plain_type, const Terms& arguments);

/// Marks a node that takes or gives a list of tensors whose length only a run tells.
inline constexpr const char* kOpenList = "has_open_list";
/// Marks a node with an argument that has no name or no form among its attributes.
inline constexpr const char* kUnreadArgument = "has_unread_argument";

} // namespace nodeglass::torchscript
