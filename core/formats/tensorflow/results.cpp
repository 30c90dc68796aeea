#include "core/formats/tensorflow/results.h"

#include <algorithm>
#include <set>

namespace nodeglass::tensorflow {
namespace {

struct NamedResults {
    std::vector<const char*> types;
    std::vector<std::string> names;
};

std::map<std::string, std::vector<std::string>> names_by_type() {
    const std::vector<NamedResults> rows = {
        {{"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"},
         {"y", "batch_mean", "batch_variance", "reserve_space_1", "reserve_space_2", "reserve_space_3"}},
        {{"TopK", "TopKV2"}, {"values", "indices"}},
        {{"Unique"}, {"y", "idx"}},
        {{"ListDiff"}, {"out", "idx"}},
        {{"Switch", "RefSwitch"}, {"output_false", "output_true"}},
        {{"Merge", "RefMerge"}, {"output", "value_index"}},
        {{"BroadcastGradientArgs"}, {"r0", "r1"}},
        {{"SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"}, {"loss", "backprop"}},
        {{"TensorArrayV3"}, {"handle", "flow"}},
        {{"StatelessRandomGetKeyCounter"}, {"key", "counter"}},
        {{"CudnnRNN"}, {"output", "output_h", "output_c", "reserve_space"}},
        {{"CudnnRNNV2", "CudnnRNNV3"}, {"output", "output_h", "output_c", "reserve_space", "host_reserved"}},
        {{"CudnnRNNBackprop", "CudnnRNNBackpropV2", "CudnnRNNBackpropV3"},
         {"input_backprop", "input_h_backprop", "input_c_backprop", "params_backprop"}},
        {{"DecodeWav"}, {"audio", "sample_rate"}},
        {{"SparseReshape"}, {"output_indices", "output_shape"}},
        {{"SparseReorder"}, {"output_indices", "output_values"}},
        {{"NonMaxSuppressionV4"}, {"selected_indices", "valid_outputs"}},
        {{"NonMaxSuppressionV5"}, {"selected_indices", "selected_scores", "valid_outputs"}},
        {{"CombinedNonMaxSuppression"}, {"nmsed_boxes", "nmsed_scores", "nmsed_classes", "valid_detections"}},
        {{"LSTMBlockCell"}, {"i", "cs", "f", "o", "ci", "co", "h"}},
    };
    std::map<std::string, std::vector<std::string>> names;
    for (const NamedResults& row : rows)
        for (const char* type : row.types)
            names.emplace(type, row.names);
    return names;
}

} // namespace

std::vector<std::string> result_names(const std::string& type) {
    static const std::map<std::string, std::vector<std::string>> names = names_by_type();
    const auto found = names.find(type);
    return found == names.end() ? std::vector<std::string>() : found->second;
}

int64_t least_results(const NodeDef& node) {
    static const std::set<std::string_view> without = {"NoOp",
                                                       "Assert",
                                                       "AssignVariableOp",
                                                       "AssignAddVariableOp",
                                                       "AssignSubVariableOp",
                                                       "Save",
                                                       "SaveV2",
                                                       "SaveSlices",
                                                       "MergeV2Checkpoints",
                                                       "DisableCopyOnRead",
                                                       "PrintV2",
                                                       "ControlTrigger",
                                                       "InitializeTableV2",
                                                       "InitializeTableFromTextFileV2",
                                                       "LookupTableImportV2"};
    static const std::map<std::string_view, const char*> counted_by = {
        {"Split", "num_split"}, {"SplitV", "num_split"}, {"Unpack", "num"},
        {"ShapeN", "N"},        {"ConcatOffset", "N"},   {"IdentityN", "T"},
        {"While", "T"},         {"StatelessWhile", "T"}, {"RestoreV2", "dtypes"}};
    if (without.contains(node.type) || node.type.starts_with("ResourceApply") ||
        node.type.starts_with("ResourceSparseApply") || node.type.starts_with("ResourceScatter"))
        return 0;
    const auto found = counted_by.find(node.type);
    const AttrValue& count = node.attribute(found == counted_by.end() ? "Tout" : found->second);
    if (const auto* list = std::get_if<AttrList>(&count))
        return std::ssize(*list);
    if (const auto* number = std::get_if<int64_t>(&count))
        return std::max<int64_t>(*number, 0);
    return node.type.starts_with("TopK") || node.type.ends_with("Switch") ? 2 : 1;
}

} // namespace nodeglass::tensorflow
