// The two small matrix products at the heart of a step: all lanes against a few rows of U.
//
// A tile has kShared rows that every lane meets, and kOwn further rows for each lane. Sharing
// rows is what makes training fast: they are fetched once for sixteen predictions, and stay in
// registers while the lanes pass by. All scores come before any write, so no lane waits on another.
#pragma once

#include <algorithm>
#include <array>

#include "embedding/loss.hpp"
#include "embedding/simd.hpp"
#include "embedding/working_rows.hpp"

namespace zfree::embedding {

inline constexpr int kShared = 5;

// A value for each lane.
struct alignas(64) LaneValues {
  float of[kLanes];
};

struct Tile {
  explicit Tile(int64_t width) : shared_before(kShared, width) {}

  Scratch shared_before;  // the shared rows as they were scored, once they have descended
  float* shared[kShared] = {};
  float shared_rate[kShared] = {};
  float* own[kLanes][kMaxSpan] = {};
  const float* next_own[kLanes][kMaxSpan] = {};
  LaneValues own_step[kMaxSpan] = {};  // the own rows' steps, times their rates
};

// Asks for the rows that a lane will meet in the next step, a cache line of each for every two
// registers of work. `half` is 0 or 1: scoring and descending each ask for half of the rows.
template <int kOwn, int kHalf>
class RowsAhead {
 public:
  RowsAhead(const Tile& tile, int lane) {
    std::copy_n(tile.next_own[lane] + kFirst, kCount, rows_);
  }

  void fetch(int64_t offset) const {
    for (int j = 0; j < kCount; ++j) prefetch(rows_[j] + offset);
  }

 private:
  static constexpr int kFirst = kHalf * (kOwn / 2), kCount = (kOwn + kHalf) / 2;
  const float* rows_[kCount + 1];
};

// The floats from `begin` to `end` of every row.
struct Columns {
  int64_t begin, end;
};

// Calls body(offset) for each register of some columns, and `ahead` for each cache line.
template <class Ahead, class Body>
[[gnu::always_inline]] inline void along_row(Columns columns, Ahead ahead, Body body) {
  int64_t line = columns.begin;
  do {
    ahead(line);
#pragma GCC unroll 4
    for (int i = 0; i < kRowMultiple; i += kWidth) body(line + i);
  } while ((line += kRowMultiple) < columns.end);
}

// scores[k].of[lane] = hidden[lane] · row k, with the shared rows first.
template <int kOwn>
void score(const Tile& tile, const Batch& batch, int64_t width, LaneValues* scores) {
  constexpr int kRows = kShared + kOwn;
  constexpr int kTogether = 2 * kRows + 3 <= kRegisters ? 2 : 1;
  const int size = batch.size;
  Floats parts[kRows][kLanes / kTogether];
  for (int first = 0; first < size; first += kTogether) {
    const int lanes[] = {first, first + 1 < size ? first + 1 : first};
    const RowsAhead<kOwn, 0> ahead[] = {{tile, lanes[0]}, {tile, lanes[1]}};
    Floats sums[kTogether][kRows] = {};
    const auto fetch = [&](int64_t i) {
      for (int n = 0; n < kTogether; ++n) ahead[n].fetch(i);
    };
    along_row({0, width}, fetch, [&](int64_t i) {
      Floats h[kTogether];
      for (int n = 0; n < kTogether; ++n) h[n] = in_register(load(batch.hidden[lanes[n]] + i));
      for (int k = 0; k < kShared; ++k) {
        const Floats u =
            kTogether > 1 ? in_register(load(tile.shared[k] + i)) : load(tile.shared[k] + i);
        for (int n = 0; n < kTogether; ++n) sums[n][k] += h[n] * u;
      }
      for (int n = 0; n < kTogether; ++n) {
        for (int j = 0; j < kOwn; ++j)
          sums[n][kShared + j] += h[n] * load(tile.own[lanes[n]][j] + i);
      }
    });
    for (int k = 0; k < kRows; ++k) {
      parts[k][first / kTogether] =
          kTogether == 2 ? fold<2>(sums[0][k], sums[kTogether - 1][k]) : sums[0][k];
    }
  }
  for (int first = 0; first < size; first += kWidth) {
    for (int k = 0; k < kRows; ++k) {
      store(scores[k].of + first, totals<kTogether>(parts[k] + first / kTogether, size - first));
    }
  }
}

// gradient += Σ step · row and, with kLearn, own row += its step · hidden.
template <int kOwn, bool kLearn>
[[gnu::always_inline]] inline void descend_lane(const Tile& tile, const Batch& batch, int lane,
                                                Columns columns, const LaneValues* steps) {
  // Copies, which no store to a row can change, so that they stay in registers.
  const float* const hidden = batch.hidden[lane];
  float *const gradient = batch.gradient[lane], *rows[kShared + kOwn];
  float step[kShared + kOwn], own_step[kOwn + 1];
  for (int k = 0; k < kShared + kOwn; ++k) {
    rows[k] = k >= kShared ? tile.own[lane][k - kShared]
              : kLearn     ? tile.shared_before[k]
                           : tile.shared[k];
    step[k] = steps[k].of[lane];
  }
  for (int j = 0; j < kOwn; ++j) own_step[j] = tile.own_step[j].of[lane];
  const RowsAhead<kOwn, 1> ahead(tile, lane);
  along_row(
      columns, [&](int64_t i) { ahead.fetch(i); },
      [&](int64_t i) {
        const Floats h = load(hidden + i);
        Floats sum = load(gradient + i), own_sum = step[0] * load(rows[0] + i);
        for (int k = 1; k < kShared; ++k) sum += step[k] * load(rows[k] + i);
        for (int j = 0; j < kOwn; ++j) {
          const Floats u =
              kLearn ? in_register(load(rows[kShared + j] + i)) : load(rows[kShared + j] + i);
          (j < 6 ? own_sum : sum) += step[kShared + j] * u;
          if constexpr (kLearn) store(rows[kShared + j] + i, u + own_step[j] * h);
        }
        store(gradient + i, sum + own_sum);
      });
}

// shared row += rate · Σ step · hidden[lane]
inline void descend_shared(const Tile& tile, const Batch& batch, Columns columns,
                           const LaneValues* steps) {
  const auto shared = std::to_array(tile.shared);
  const auto rates = std::to_array(tile.shared_rate);
  float* before[kShared];
  for (int k = 0; k < kShared; ++k) before[k] = tile.shared_before[k];
  const auto descend_strip = [&]<int N>(int64_t offset) {
    Strip<N> change[kShared];
    for (int lane = 0; lane < batch.size; ++lane) {
      const Strip<N> h(batch.hidden[lane] + offset);
      for (int k = 0; k < kShared; ++k) change[k].add(steps[k].of[lane], h);
    }
    for (int k = 0; k < kShared; ++k) {
      Strip<N> row(shared[k] + offset);
      row.store_at(before[k] + offset);
      row.add(rates[k], change[k]);
      row.store_at(shared[k] + offset);
    }
  };
  for_each_strip<(kRegisters - 2) / (kShared + 1)>(columns.end, descend_strip, columns.begin);
}

// `steps` is laid out as the scores are. Long rows go in blocks that fit the first cache.
template <int kOwn, bool kLearn>
void descend(const Tile& tile, const Batch& batch, int64_t width, const LaneValues* steps) {
  constexpr int64_t kBlock = 256;
  if (!kLearn) width = batch.gradient_width;
  for (Columns columns{0, 0}; columns.end < width;) {
    columns = {columns.end, width - columns.end < 2 * kBlock ? width : columns.end + kBlock};
    if (kLearn) descend_shared(tile, batch, columns, steps);
    for (int lane = 0; lane < batch.size; ++lane)
      descend_lane<kOwn, kLearn>(tile, batch, lane, columns, steps);
  }
}

}  // namespace zfree::embedding
