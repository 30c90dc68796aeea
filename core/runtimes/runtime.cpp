#include "core/runtimes/runtime.h"

#include "core/base/error.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/ops/op_table.h"

#include <algorithm>
#include <charconv>

namespace nodeglass {
namespace {

template <class Number>
Number parsed_number(std::string_view text, int base = 10) {
    Number number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number, base);
    return number;
}

Runtime parse_table(std::string_view text) {
    constexpr int kHexadecimal = 16;
    enum Column : uint8_t { Domain, Type, First, Last, Ports };
    Runtime runtime;
    for (const std::string_view line : split(text, '\n')) {
        if (line.empty() || line[0] == '#')
            continue;
        const std::vector<std::string_view> cells = split(line, '\t');
        if (runtime.title.empty()) {
            runtime = {std::string(cells[0]), parsed_number<int64_t>(cells[1]), parsed_number<int64_t>(cells[2])};
            continue;
        }
        Runtime::Kernel kernel{parsed_number<int64_t>(cells[First]), parsed_number<int64_t>(cells[Last])};
        for (const std::string_view port : split(cells[Ports], ' '))
            if (const size_t equals = port.find('='); equals != std::string_view::npos)
                kernel.ports.push_back({port[0] == 'o', parsed_number<size_t>(port.substr(1)),
                                        parsed_number<uint64_t>(port.substr(equals + 1), kHexadecimal)});
        runtime.kernels[Runtime::key_of(cells[Domain], cells[Type])].push_back(std::move(kernel));
    }
    return runtime;
}

/// "cuda" for "onnxruntime-cuda", "ort_cuda" and "CUDAExecutionProvider".
std::string short_name(std::string_view name) {
    std::string plain = lowercase(name);
    std::erase_if(plain, [](char c) { return c == '-' || c == '_' || c == ' ' || c == ':'; });
    for (const std::string_view prefix : {"onnxruntime", "ort"})
        if (plain.starts_with(prefix))
            plain = plain == prefix ? "cpu" : plain.substr(prefix.size());
    return plain == "trt" ? "tensorrt" : plain.substr(0, plain.find("executionprovider"));
}

} // namespace

std::string title_of_table(std::string_view table) {
    while (table.starts_with('#'))
        table.remove_prefix(table.find('\n') + 1);
    return std::string(table.substr(0, table.find('\t')));
}

std::string Runtime::key_of(std::string_view domain, std::string_view type) {
    return lowercase(domain.empty() || domain == kStandardDomain ? std::string(type) : cat(domain, '.', type));
}

Runtime Runtime::named(const std::string& name) {
    for (const auto& [known, table] : runtime_tables())
        if (short_name(known) == short_name(name))
            return parse_table(table);
    if (stamp_of(name) || file_name(name) != name)
        return read_operator_list(name);
    throw InvalidArgumentError(cat(quote(name), " is neither a runtime nor a file; there are ",
                                   join(runtime_tables(), ", ", [](const auto& table) { return table.first; })));
}

} // namespace nodeglass
