#pragma once

#include <cstdint>
#include <span>

namespace zfree::embedding {

// Builds the Huffman tree of n ≥ 1 counts, as the links of `hierarchical_softmax`: n for the leaves
// and n − 1 for the nodes. Nodes are numbered from the most visited, so the root is node 0.
void huffman_tree(std::span<const int64_t> counts, std::span<int64_t> leaf_links,
                  std::span<int64_t> node_links);

}  // namespace zfree::embedding
