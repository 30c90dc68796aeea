// XLA's HLO modules, as text.
#pragma once

#include "core/codec/format.h"
#include "core/formats/hlo/module.h"
#include "core/ops/dialect.h"

namespace nodeglass::hlo {

ModelData read(const Reading& reading);
const Dialect& dialect();

// Attributes that the reader gives a bitcast: the layouts of its operand and its result.
inline constexpr const char* kOperandLayout = "operand_layout";
inline constexpr const char* kResultLayout = "result_layout";
/// Marks the start of an asynchronous operation that also gives its operands and its context, since more than its
/// end reads it.
inline constexpr const char* kKeepsContext = "keeps_context";

OperatorRows library_calls();
/// What those calls and loops have in the JSON of their backend_config.
void add_configured_attributes(std::string config, std::vector<Attr>& attributes);

/// Compound settings, such as a window, become several attributes.
void add_attributes(const Setting& setting, std::vector<Attr>& attributes);
/// `literal` lies in `text`, and is decoded at its first read.
Tensor constant_of(std::string name, const Type& type, std::string_view literal,
                   const std::shared_ptr<const std::string>& text);

} // namespace nodeglass::hlo
