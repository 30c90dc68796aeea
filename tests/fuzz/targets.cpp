// libFuzzer's targets. NODEGLASS_FUZZ_FILE is the file that each input is written to; its name chooses the parser.
// Any other is part of the model NODEGLASS_FUZZ_OPENED, which goes through the registry of formats.
#include "core/analysis/check.h"
#include "core/edit/script.h"
#include "core/formats/integrity.h"
#include "core/formats/load.h"
#include "core/formats/save.h"
#include "core/layout/worker.h"
#include "core/overlay/overlay.h"
#include "core/scene/card.h"
#include "core/search/search.h"
#include "core/view/saved_view.h"

#include <array>
#include <cstdio>
#include <fstream>
#include <random>

namespace nodeglass {
namespace {

const Analysis& sample() {
    static const Analysis analysis(load(std::getenv("NODEGLASS_FUZZ_MODEL")).model());
    return analysis;
}

void read_ends(const Tensor& tensor) {
    if (!tensor.available() || tensor.element_count() == 0)
        return;
    tensor.read(0, 1);
    tensor.read(tensor.element_count() - 1, 1);
}

void draw(const Analysis& analysis, const ViewSpec& spec) {
    const auto outline =
        std::make_shared<const Outline>(analysis.model()->find_graph(spec.graph), spec.switches_in_effect(),
                                        Progress(), [&] { return analysis.parts(spec.graph); });
    make_cards(build_view(outline, spec), spec.graph, analysis);
}

/// What opening it in the window does, and then a check, an edit and a save.
void open_model(const std::string& path) {
    const Graph graph = load(path);
    draw(Analysis(graph.model()), {});
    check_integrity(*graph.model());
    for (const Value& weight : graph.constants())
        read_ends(*weight.tensor());
    if (!graph.nodes().empty() && explain_read_only(*graph.model()).empty()) {
        graph.nodes().back().rename("renamed");
        save(graph, "/dev/null");
    }
}

void feed(const std::string& path, const std::string& input) {
    static const SearchIndex index(*sample().model());
    if (path.ends_with("query")) {
        index.find(input);
    } else if (path.ends_with("pattern")) {
        index.match(input);
    } else if (path.ends_with("tensor")) {
        read_ends(load_tensor(path));
    } else if (path.ends_with("script")) {
        run_script(History(Graph(sample().model())).present(), read_script(path), path);
    } else if (path.ends_with("overlay")) {
        OverlayData(sample(), path).notices();
    } else if (path.ends_with("view")) {
        ViewSpec spec = read_saved_view(path).spec;
        fit_to_model(spec, *sample().model());
        draw(sample(), spec);
    } else {
        open_model(std::getenv("NODEGLASS_FUZZ_OPENED"));
    }
}

} // namespace
} // namespace nodeglass

// DOT is parsed in a worker, which is this same program.
// NOLINTNEXTLINE(readability-identifier-naming, readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
    if (*argc > 1 && std::string_view((*argv)[1]) == nodeglass::kLayoutWorkerFlag)
        std::_Exit(nodeglass::run_layout_worker());
    return 0;
}

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t most);

// Sums and products of sizes overflow only at the ends of their range, which random digits hardly reach.
extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t most, unsigned seed) {
    constexpr std::array kNumbers = {"0",
                                     "1",
                                     "2",
                                     "-1",
                                     "-2",
                                     "65537",
                                     "2147483647",
                                     "-2147483648",
                                     "4294967296",
                                     "4611686018427387904",
                                     "9223372036854775807",
                                     "-9223372036854775808",
                                     "1e300"};
    constexpr const char* kDigits = "0123456789";
    std::mt19937 random(seed);
    std::string text(data, size);
    const size_t first = text.find_first_of(kDigits, random() % (size + 1));
    if (first == std::string::npos || random() % 3 != 0)
        return LLVMFuzzerMutate(data, size, most);
    text.replace(first, text.find_first_not_of(kDigits, first) - first, kNumbers[random() % kNumbers.size()]);
    return text.copy(data, most);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
    static const std::string path = std::getenv("NODEGLASS_FUZZ_FILE");
    const std::string input(data, size);
    // ext4 writes a file that was truncated to the disk when it is closed, which takes longer than most inputs.
    std::remove(path.c_str());
    std::ofstream(path, std::ios::binary) << input;
    try {
        nodeglass::feed(path, input);
    } catch (const nodeglass::Error&) {
        // A refusal is the right answer to most inputs.
    }
    return 0;
}
