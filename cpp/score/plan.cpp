// Finds the distinct moments, covers them with strips of tiles, and turns them into M and r.
#include <algorithm>
#include <cmath>

#include "score/moments.hpp"

namespace zfree::score {
namespace {

// Strips are cut into panels of this many right outputs, whose values stay in the L2 cache.
constexpr int kPanel = 144;

// The entries' distinct outputs, in order. Each entry's output becomes an index into them.
std::vector<int32_t> index_outputs(std::vector<Entry>& entries) {
  std::vector<int32_t> outputs;
  for (const Entry& entry : entries) outputs.push_back(entry.output);
  std::ranges::sort(outputs);
  outputs.erase(std::unique(outputs.begin(), outputs.end()), outputs.end());
  for (Entry& entry : entries) {
    entry.output = std::ranges::lower_bound(outputs, entry.output) - outputs.begin();
  }
  return outputs;
}

}  // namespace

// Numbers keys in the order in which they are first met. Keys are random, so need no hashing.
class MomentPlan::KeyTable {
 public:
  int32_t size() const { return std::ssize(keys_); }

  int32_t number(Key key) {
    int32_t& cell = find(key);
    if (cell >= 0) return cell;
    cell = size();
    keys_.push_back(key);
    if (keys_.size() * 2 > cells_.size()) {
      cells_.assign(cells_.size() * 4, -1);
      for (int32_t i = 0; i < size(); ++i) find(keys_[i]) = i;
    }
    return size() - 1;
  }

 private:
  int32_t& find(Key key) {
    for (size_t i = key >> 64;; ++i) {
      int32_t& cell = cells_[i & (cells_.size() - 1)];
      if (cell < 0 || keys_[cell] == key) return cell;
    }
  }

  std::vector<Key> keys_;
  std::vector<int32_t> cells_ = std::vector<int32_t>(4096, -1);
};

MomentPlan::MomentPlan(Program program, std::span<const Key> keys, std::vector<Product> products,
                       int64_t statistics, Job& job)
    : program_(std::move(program)), statistics_(statistics), products_(std::move(products)) {
  KeyTable known;
  for (const Product& product : products_) cover(product, keys, known, job);
}

// Greedy: take the lefts in order, a tile's height at a time, against just those rights with which
// they make a moment that is new.
void MomentPlan::cover(Product product, std::span<const Key> keys, KeyTable& known, Job& job) {
  const bool square = product.left == product.right;
  const auto lefts = product.left.empty() ? std::vector<int32_t>{0} : index_outputs(product.left);
  const auto rights = index_outputs(product.right);
  const int64_t height = std::ssize(lefts), width = std::ssize(rights);
  const bool symmetric = lefts == rights;
  std::vector<int32_t> moments(height * width), group;
  const size_t first_strip = strips_.size();

  const auto close_group = [&] {
    const int32_t first_new = distinct();
    places_.resize(known.size());
    const size_t strips_before = strips_.size();
    for (int64_t right = 0; right < width; ++right) {
      const auto is_new = [&](int32_t left) { return moments[left * width + right] >= first_new; };
      if (right < (symmetric ? group[0] : 0) || std::ranges::none_of(group, is_new)) continue;
      const int32_t panel = right / kPanel;
      if (strips_.size() == strips_before || strips_.back().panel != panel) {
        strips_.push_back({product.weight, panel, {}, {}, size_});
        for (int32_t left : group) strips_.back().lefts.push_back(lefts[left]);
      }
      strips_.back().rights.push_back(rights[right]);
      for (int32_t left : group) places_[moments[left * width + right]] = size_++;
    }
    group.clear();
    job.advance();
  };

  for (int64_t left = 0; left < height; ++left) {
    const int32_t before = known.size();
    const Key partial = keys[product.weight] + keys[lefts[left]];
    for (int64_t right = 0; right < width; ++right) {
      moments[left * width + right] = symmetric && right < left
                                          ? moments[right * width + left]
                                          : known.number(partial + keys[rights[right]]);
    }
    if (known.size() > before) group.push_back(left);
    if (std::ssize(group) == kTileLefts || (left == height - 1 && !group.empty())) close_group();
  }
  std::stable_sort(strips_.begin() + first_strip, strips_.end(),
                   [](const Strip& a, const Strip& b) { return a.panel < b.panel; });
  grids_.push_back({std::move(product), square, width, std::move(moments)});
}

void MomentPlan::assemble(std::span<const double> moments, Rows<double> M, std::span<double> r,
                          Job& job) const {
  std::vector<double> partial, gross(statistics_);
  for (const auto& [product, square, width, numbers] : grids_) {
    const auto moment = [&, &numbers = numbers](int64_t cell) {  // as Clang 14 needs it
      return moments[places_[numbers[cell]]];
    };
    if (product.left.empty()) {
      for (const Entry& entry : product.right) {
        r[entry.statistic] += product.scale * entry.coefficient * moment(entry.output);
      }
    }
    if (M.rows == 0) continue;
    // Only the lower triangle is summed, so that M is symmetric to the bit.
    for (auto left = product.left.begin(); left != product.left.end(); job.advance()) {
      const int32_t row = left->statistic;
      partial.assign(width, 0);
      for (; left != product.left.end() && left->statistic == row; ++left) {
        const double factor = product.scale * left->coefficient;
        for (int64_t k = 0; k < width; ++k) partial[k] += factor * moment(left->output * width + k);
      }
      for (const auto& [column, output, coefficient] : product.right) {
        if (square && column > row) break;
        const double part = partial[output] * coefficient;
        if (column == row) gross[row] += std::abs(part);
        M[std::max(row, column)][std::min(row, column)] +=
            square || column == row ? part : part / 2;
      }
    }
  }
  // A statistic that is constant on the domain, such as |x|² on the sphere, leaves only rounding.
  std::vector<char> flat(statistics_);
  for (int64_t k = 0; k < M.rows; ++k) flat[k] = M[k][k] < 1e-14 * gross[k];
  for (int64_t band = 0; band < M.rows; band += 16, job.advance()) {
    const int64_t end = std::min(band + 16, statistics_);
    for (int64_t column = 0; column < end; ++column) {
      for (int64_t row = std::max(band, column); row < end; ++row) {
        M[column][row] = M[row][column] = flat[row] || flat[column] ? 0 : M[row][column];
      }
    }
  }
}

}  // namespace zfree::score
