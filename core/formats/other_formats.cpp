#include "core/formats/other_formats.h"

#include "core/base/text.h"
#include "core/io/source.h"

#include <algorithm>

namespace nodeglass {
namespace {

std::optional<std::string> explain_zip(const Archive& archive) {
    std::vector<std::string> names = archive.list();
    for (const std::string& top : archive.list())
        if (top.ends_with('/'))
            std::ranges::move(archive.list(top), std::back_inserter(names));
    // The names of arrays may have any number of slashes.
    constexpr int kDeepest = 64;
    for (int depth = 0; depth < kDeepest && !names.empty() && names.back().ends_with('/'); ++depth)
        std::ranges::move(archive.list(names.back()), std::back_inserter(names));
    // These are read, though a folder does not take them for its model.
    const auto holds_data = [](const std::string& name) {
        return name.ends_with("data.pkl") || name.ends_with(".npy");
    };
    if (std::ranges::any_of(names, holds_data))
        return std::nullopt;
    return "is a zip archive; unpack it first";
}

} // namespace

std::optional<std::string> explain_other_format(const Source& source) {
    const Archive* archive = source.archive();
    if (archive && source.file())
        return explain_zip(*archive);
    if (archive && archive->has("coremldata.bin"))
        return "is a compiled Core ML model; open the .mlmodel or .mlpackage that it was compiled from";
    const std::string_view head = source.head();
    const std::string_view mark = head.substr(std::min<size_t>(4, head.size()), 4);
    const auto has = [head](std::string_view text) { return head.find(text) != std::string_view::npos; };
    if (head.size() > 2 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5)
        return "is a pickle that torch.save did not write; load it where it was made, and export it as ONNX";
    // Ultralytics puts a length and some JSON before an engine.
    if (head.starts_with("ptrt") || head.starts_with("ftrt") ||
        (mark.starts_with("{\"") && (has("}ptrt") || has("}ftrt"))))
        return "is a TensorRT engine, which is compiled for one GPU; open the ONNX model that it was built from, "
               "or "
               "the JSON from trtexec --exportLayerInfo";
    if (mark.starts_with("ET") && mark.size() == 4 && is_digit(mark[2]))
        return "is an ExecuTorch program of a version that Nodeglass does not read";
    if (head.starts_with("lmgg") || head.starts_with("fmgg") || head.starts_with("tjgg"))
        return "is in a format of GGML from before GGUF; convert it with llama.cpp";
    return std::nullopt;
}

} // namespace nodeglass
