// Darknet's .cfg and .weights: what the files of this folder offer each other.
#pragma once

#include "core/codec/reading.h"

namespace nodeglass::darknet {

struct Section {
    /// Without its brackets.
    std::string type;
    size_t line = 0;
    /// Of a key that comes twice, only the first.
    Metadata options;
};

struct Config {
    std::vector<Section> sections;
    /// Where and why it broke off. Empty for a sound file.
    std::string fault;
};

Config parse_config(std::string_view text, const Progress& progress = {});

const Dialect& dialect();
/// Those within a recurrent section, in the order of their weights. Empty for any other.
std::vector<const char*> inner_layers(std::string_view type);

/// Gives the model its graph, with the weights of its companion if it has one. The first section is the net's.
void add_graph(ReadingState& state, const Config& config);

} // namespace nodeglass::darknet
