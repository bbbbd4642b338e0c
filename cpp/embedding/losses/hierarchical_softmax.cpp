// Hierarchical softmax: a target is a leaf of a binary tree, and its probability is the product of
// σ(±h · u_node) along its path, with + for branch 0.
#include <algorithm>
#include <stdexcept>
#include <vector>

#include "embedding/loss.hpp"
#include "embedding/losses/logistic.hpp"
#include "embedding/working_rows.hpp"

namespace zfree::embedding {
namespace {

constexpr size_t kMaxDepth = 512;
constexpr int kDeepNodes = 3;  // those of a path that are seldom in the cache

struct Layer : OutputLayer {
  Layer(Weights weights, std::span<const int64_t> leaf_links, std::span<const int64_t> node_links)
      : OutputLayer(weights, leaf_links.size(), 16) {
    for (int64_t link : leaf_links) {
      for (; link != -1; link = node_links[link / 2]) {
        if (link < 0 || link / 2 >= std::ssize(node_links) ||
            links.size() - path_starts.back() >= kMaxDepth) {
          throw std::invalid_argument("the links of the hierarchical softmax do not form a tree");
        }
        links.push_back(link);
      }
      path_starts.push_back(links.size());
    }
    links.resize(links.size() + kDeepNodes);  // so that any path's first nodes can be prefetched
  }
  std::unique_ptr<Loss> make_loss(Writers writers, int span) const override;

  // From the leaf up.
  std::span<const uint32_t> path(WordId target) const {
    return {links.data() + path_starts[target], links.data() + path_starts[target + 1]};
  }

  std::vector<uint32_t> links;
  std::vector<size_t> path_starts{0};
};

template <bool kLearn>
class HierarchicalSoftmax : public Loss {
 public:
  HierarchicalSoftmax(const Layer& layer, Writers writers)
      : layer_(layer), rows_(layer.weights, writers) {}

  void step(std::span<const Batch> batches) override {
    for (const Batch& batch : batches) {
      for (int first = 0; first < batch.size; first += kTogether) {
        const int count = std::min(kTogether, batch.size - first);
        find_nodes(batch, first, count);
        for (int i = 0; i < count; ++i) score(batch, first + i, starts_[i], starts_[i + 1]);
        turn_scores_into_steps(starts_[count]);
        for (int i = 0; i < count; ++i) descend(batch, first + i, starts_[i], starts_[i + 1]);
        rows_.merge_some();
      }
    }
  }

  double finish() override {
    rows_.merge_all();
    return loss_.value();
  }

 private:
  // Lanes that are scored before any of them descends. More would overshoot at the root.
  static constexpr int kTogether = 4;
  static constexpr int kRoom = kTogether * kMaxDepth + kWidth;

  // Lays the lanes' paths end to end.
  void find_nodes(const Batch& batch, int first, int count) {
    const RowFinder rows = rows_.finder();
    std::span<const uint32_t> paths[kTogether];
    for (int i = 0; i < count; ++i) {
      const WordId* targets = batch.targets[first + i];
      paths[i] = layer_.path(*targets);
      starts_[i + 1] = starts_[i] + paths[i].size();
      prefetch(&layer_.path_starts[targets[3 * batch.lookahead]]);
      prefetch(layer_.path(targets[2 * batch.lookahead]).data());
    }
    int k = 0;
    for (int i = 0; i < count; ++i) {
      const float rate = batch.rate[first + i];
      for (const uint32_t link : paths[i]) {
        nodes_[k] = rows[link / 2], links_[k] = link, rates_[k] = rate, parts_[k] = Floats{};
        ++k;
      }
    }
    for (int i = 0; i < kWidth; ++i) links_[k + i] = 0, rates_[k + i] = 0, parts_[k + i] = Floats{};
  }

  void score(const Batch& batch, int lane, int begin, int end) {
    const uint32_t* next = layer_.path(batch.targets[lane][batch.lookahead]).data();
    for_each_strip(rows_.width(), [&]<int N>(int64_t offset) {
      for (int i = 0; i < kDeepNodes; ++i)
        prefetch_row(in_register(rows_[next[i] / 2] + offset), N * kWidth);
      const Strip<N> h(batch.hidden[lane] + offset);
      for (int k = begin; k < end; ++k) {
        const float* node = in_register(nodes_[k] + offset);
        Floats sums[2] = {parts_[k]};
        for (int n = 0; n < N; ++n) sums[n % 2] += h.of[n] * load(node + n * kWidth);
        parts_[k] = sums[0] + sums[1];
      }
    });
  }

  void turn_scores_into_steps(int count) {
    for (int k = 0; k < count; k += kWidth) {
      const Logistic decisions(totals(parts_ + k),
                               load<Ints>(links_ + k) & 1 ? splat(-1) : splat(1));
      const Floats steps = load(rates_ + k) * decisions.step;
      store(steps_ + k, steps), store(node_steps_ + k, steps);
      if (kLearn) loss_.add_log_of(count_from(k) < count ? decisions.surprise : splat(1));
    }
    for (int k = 0; kLearn && k < count && !layer_.weights.rates.empty(); ++k) {
      node_steps_[k] *= rows_.rate(links_[k] / 2);
    }
  }

  void descend(const Batch& batch, int lane, int begin, int end) {
    const float* const hidden = batch.hidden[lane];
    float* const gradient = batch.gradient[lane];
    const int64_t width = kLearn ? rows_.width() : batch.gradient_width;
    for_each_strip<kLearn ? std::min(8, kRegisters / 2 - 3) : 8>(width, [&]<int N>(int64_t offset) {
      const Strip<N> h(hidden + offset);
      Strip<N> sum(gradient + offset);
      for (int k = begin; k < end; ++k) {
        float* node = in_register(nodes_[k] + offset);
        const float step = steps_[k], node_step = node_steps_[k];
        for (int n = 0; n < N; ++n) {
          const Floats u = in_register(load(node + n * kWidth));
          sum.of[n] += step * u;
          if constexpr (kLearn) store(node + n * kWidth, u + node_step * h.of[n]);
        }
      }
      sum.store_at(gradient + offset);
    });
  }

  const Layer& layer_;
  WorkingRows rows_;
  int starts_[kTogether + 1] = {};
  // An entry for each node on the lanes' paths.
  float* nodes_[kRoom];
  Floats parts_[kRoom];
  uint32_t links_[kRoom];
  float rates_[kRoom], steps_[kRoom], node_steps_[kRoom];
  LogSum loss_;
};

std::unique_ptr<Loss> Layer::make_loss(Writers writers, int) const {
  if (writers.count == 0) return std::make_unique<HierarchicalSoftmax<false>>(*this, writers);
  return std::make_unique<HierarchicalSoftmax<true>>(*this, writers);
}

}  // namespace

std::unique_ptr<OutputLayer> hierarchical_softmax(Weights weights,
                                                  std::span<const int64_t> leaf_links,
                                                  std::span<const int64_t> node_links) {
  return std::make_unique<Layer>(weights, leaf_links, node_links);
}

}  // namespace zfree::embedding
