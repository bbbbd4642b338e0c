#pragma once

#include "common/rows.hpp"
#include "common/threads.hpp"

namespace zfree::embedding {

// For each query of length 1, the rows of `matrix` with the largest cosines, best first, and of
// equals the earliest. Rows of zeros are never found; places left over get the index −1.
//
// The matrix is read once, in blocks, and nothing about it is cached: it may be a mapped file.
void nearest(Rows<const float> matrix, Rows<const float> queries, Rows<int64_t> indices,
             Rows<float> cosines, Job& job);

}  // namespace zfree::embedding
