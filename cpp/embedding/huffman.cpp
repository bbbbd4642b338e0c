#include "embedding/huffman.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace zfree::embedding {

// Nodes are made in order of weight, so the lightest subtree heads one of two sorted queues.
void huffman_tree(std::span<const int64_t> counts, std::span<int64_t> leaf_links,
                  std::span<int64_t> node_links) {
  std::vector<int64_t> leaves(counts.size());
  std::iota(leaves.begin(), leaves.end(), 0);
  std::stable_sort(leaves.begin(), leaves.end(),
                   [&](int64_t a, int64_t b) { return counts[a] < counts[b]; });
  std::vector<double> weights(node_links.size());
  auto leaf = leaves.begin();
  int64_t orphan = std::ssize(node_links) - 1;
  for (int64_t node = orphan; node >= 0; --node) {
    for (int branch = 0; branch < 2; ++branch) {
      if (leaf != leaves.end() && (orphan == node || counts[*leaf] <= weights[orphan])) {
        weights[node] += counts[*leaf];
        leaf_links[*leaf++] = 2 * node + branch;
      } else {
        weights[node] += weights[orphan];
        node_links[orphan--] = 2 * node + branch;
      }
    }
  }
  (node_links.empty() ? leaf_links : node_links)[0] = -1;
}

}  // namespace zfree::embedding
