// Operators of TensorFlow that TFLite has too, with the same ports and attributes.
#pragma once

#include "core/meaning/idioms.h"

namespace nodeglass {

/// Slice. A size of -1 goes to the end. The others are those of the result, even where the beginning is not known.
void slice_by_sizes(Translation& t);
/// What a StridedSlice node asks for.
StridedSlice strided_slice_of(Translation& t);
/// Gather, with "batch_dims". Without an axis, it takes the first after those.
void gather_in_batches(Translation& t, std::optional<int64_t> named_axis);

void split_into(Translation& t, Local x, int64_t axis, const Dims& sizes);
/// SplitV. One size may be -1, for the rest.
void split_by_sizes(Translation& t);
void pack_operands(Translation& t);
void unpack_operand(Translation& t);
/// The second operand has a pair for each axis, and the vocabulary all beginnings and then all ends.
Dims paired_pads(Translation& t);
void mirror_pad(Translation& t);
Local reversed_along(Translation& t, Local x, const Sizes& axes);
/// With its last two axes swapped, if the attribute says so.
Local adjoint_if(Translation& t, Local x, const char* attribute);
/// The first operand, along the axes that the second lists, with "keep_dims".
Local reduced_along_operand(Translation& t, OpCode code);

} // namespace nodeglass
