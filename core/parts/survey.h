// The parts that have been found so far in a stream, and the recognisers that add to them.
#pragma once

#include "core/parts/part.h"
#include "core/parts/stream.h"

namespace nodeglass {

/// Its parts have the stream's ids.
class Survey {
public:
    Survey(const Stream& of_stream, const Progress& with_progress);

    const Stream& stream;
    const Progress& progress;
    Parts parts;

    /// One without nodes is passed over.
    void add(ModelPart part);
    /// Adds the part with the nodes from its input to its output.
    void add_between(ModelPart part);
    /// The last that was added of those that hold the node: the outermost, since they are found from within. Null
    /// if there is none. It lasts until the next is added.
    const ModelPart* owner(NodeId id) const;
    /// Null unless that part is of this kind.
    const ModelPart* owner(NodeId id, PartKind kind) const;

private:
    std::vector<int> owners_;
};

// In the order in which they run. Each builds on what those before it found.
void find_norms(Survey& survey);
void find_rotations(Survey& survey);
void find_attention(Survey& survey);
void find_activations(Survey& survey);
void find_cells(Survey& survey);
void find_squeeze_excites(Survey& survey);
void find_mlps(Survey& survey);
void find_experts(Survey& survey);
/// Those that are one operator, with its bias, batch normalisation and activation.
void find_layers(Survey& survey);
/// Box decoding, NMS and the pooling of regions.
void find_box_steps(Survey& survey);
/// Residual blocks, parallel branches and stacks.
void find_blocks(Survey& survey);

/// An elementwise function that starts at a value.
struct ActivationUse {
    /// Empty if there is none.
    std::string name;
    /// The value itself if there is none.
    ValueId output = ValueId::None;
};
/// The activation that is all that reads `value`, or that is fused into `layer`, which gives the value.
ActivationUse activation_after(const Survey& survey, NodeId layer, ValueId value);

/// Compilers spell a softmax out. The division that ends the one with this exponential, or None.
NodeId end_of_softmax(const Stream& stream, NodeId exponential);

/// As find_parts(), but only as far as attention, and the parts that it steps over.
Parts find_attention_parts(const GraphData& graph, const Facts& facts, const Progress& progress);

} // namespace nodeglass
