#include "embedding/working_rows.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "embedding/simd.hpp"

namespace zfree::embedding {
namespace {

// A copy pays for itself in about thirty uses, and the word of rank r is about one token in 8r.
WordId rows_to_copy(const Rows<float>& rows, Writers writers) {
  if (writers.count < 2) return 0;
  const int64_t floats = std::max(1 << 18, (1 << 22) / writers.count);
  return std::min<int64_t>({rows.rows, writers.tokens_each / 256, floats / rows.columns, 32767});
}

}  // namespace

Scratch::Scratch(int64_t rows, int64_t width) : data_(nullptr, std::free), width_(width) {
  constexpr size_t kHugePage = 2 << 20;
  const size_t bytes = rows * width * sizeof(float);
  if (bytes == 0) return;
  const size_t unit = bytes >= kHugePage / 2 ? kHugePage : kRowMultiple * sizeof(float);
  const size_t whole = (bytes + unit - 1) / unit * unit;
  data_.reset(static_cast<float*>(std::aligned_alloc(unit, whole)));
  if (!data_) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  if (unit == kHugePage) madvise(data_.get(), whole, MADV_HUGEPAGE);
#endif
  std::memset(data_.get(), 0, bytes);
}

WorkingRows::WorkingRows(const Weights& weights, Writers writers)
    : weights_(weights),
      copied_(rows_to_copy(weights.rows, writers)),
      merges_per_step_((writers.count + 1) / 2),  // holds the unmerged changes of all threads level
      own_(copied_, width()),
      last_merged_(copied_, width()) {
  merge_all();  // with no changes yet, this fetches the rows
}

void WorkingRows::merge_all() {
  for (WordId row = 0; row < copied_; ++row) merge(row);
}

void WorkingRows::merge_next() {
  for (int i = 0; i < merges_per_step_; ++i) {
    merge(due_);
    tier_size_ *= 2;
    if (tier_size_ > copied_) tier_size_ = 1, ++round_;
    due_ = tier_size_ - 1 + round_ % std::min(tier_size_, copied_ + 1 - tier_size_);
  }
  prefetch_row(weights_.rows[due_], width());
  prefetch_row(last_merged_[due_], width());
}

void WorkingRows::merge(WordId row) {
  float *shared = weights_.rows[row], *own = own_[row], *last = last_merged_[row];
  for (int64_t i = 0, end = width(); i < end; i += kWidth) {
    const Floats merged = load(shared + i) + (load(own + i) - load(last + i));
    store(shared + i, merged), store(own + i, merged), store(last + i, merged);
  }
}

}  // namespace zfree::embedding
