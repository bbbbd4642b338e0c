// The hot loop: sums of products over a block of rows, a tile of moments at a time.
//
// Vectors run along the rows, so a tile can pair any outputs, with no packing. A tile of 4 × 6
// does 24 multiply-adds for 10 loads, and its lanes are added up once a block.
#include <condition_variable>
#include <mutex>
#include <utility>

#include "score/eigen.hpp"
#include "score/moments.hpp"

// Vector types lose their aliasing attribute as template arguments, which is harmless here.
#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace zfree::score {
namespace {

namespace simd = Eigen::internal;
constexpr int kLanes = simd::packet_traits<double>::size;
using Packet = simd::packet_traits<double>::type;

// A tile's sums, its lefts and one right fill the vector registers.
constexpr int kLefts = kLanes == 8 ? 4 : 3, kRights = kLanes == 8 ? 6 : 4;

// Adds to sums[right × Lefts + left], and adds zero to fewer than kLanes places after those.
template <int Lefts, int Rights>
void add_tile(const double* const* lefts, const double* const* rights, int length, double* sums) {
  constexpr int kGroups = (Lefts * Rights + kLanes - 1) / kLanes;
  Packet totals[kGroups * kLanes];
#pragma GCC unroll 24
  for (Packet& total : totals) total = simd::pset1<Packet>(0);
  for (int i = 0; i < length; i += kLanes) {
    Packet left[Lefts];
#pragma GCC unroll 4
    for (int l = 0; l < Lefts; ++l) left[l] = simd::pload<Packet>(lefts[l] + i);
#pragma GCC unroll 6
    for (int r = 0; r < Rights; ++r) {
      const Packet right = simd::pload<Packet>(rights[r] + i);
#pragma GCC unroll 4
      for (int l = 0; l < Lefts; ++l) {
        totals[r * Lefts + l] = simd::pmadd(left[l], right, totals[r * Lefts + l]);
      }
    }
  }
#pragma GCC unroll 6
  for (int group = 0; group < kGroups; ++group) {
    simd::PacketBlock<Packet, kLanes> square;
#pragma GCC unroll 8
    for (int k = 0; k < kLanes; ++k) square.packet[k] = totals[group * kLanes + k];
    simd::ptranspose(square);
    Packet sum = square.packet[0];
#pragma GCC unroll 8
    for (int k = 1; k < kLanes; ++k) sum = simd::padd(sum, square.packet[k]);
    double* place = sums + group * kLanes;
    simd::pstoreu(place, simd::padd(sum, simd::ploadu<Packet>(place)));
  }
}

constexpr auto kTiles = []<int... Shape>(std::integer_sequence<int, Shape...>) {
  return std::array{add_tile<Shape / kRights + 1, Shape % kRights + 1>...};
}(std::make_integer_sequence<int, kLefts * kRights>());

void multiply(const double* a, const double* b, int length, double* out) {
  for (int i = 0; i < length; i += kLanes) {
    simd::pstore(out + i, simd::pmul(simd::pload<Packet>(a + i), simd::pload<Packet>(b + i)));
  }
}

// Lets workers add their chunks' sums in the order of the chunks.
class Turns {
 public:
  template <class Action>
  void take(int64_t turn, Job& job, Action&& action) {
    std::unique_lock lock(mutex_);
    while (!passed_.wait_for(lock, std::chrono::milliseconds(20), [&] { return next_ == turn; })) {
      lock.unlock();
      job.advance();
      lock.lock();
    }
    action();
    ++next_;
    passed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable passed_;
  int64_t next_ = 0;
};

}  // namespace

const int MomentPlan::kTileLefts = kLefts;

// `upcoming` is the next block of X. Fetching it between tiles hides the wait for memory.
void MomentPlan::add_block(const Block& block, const double* weights,
                           std::span<const char> upcoming, double* sums, Job& job) const {
  const int length = block.length();
  const size_t fetch_per_tile = 64 + upcoming.size() * kLefts * kRights / size_;
  Block::Slot weighted[kLefts], both_weights;
  size_t fetched = 0, strips_done = 0;
  for (const Strip& strip : strips_) {
    const double* weight = strip.weight == 0 ? weights : block.output(strip.weight);
    if (strip.weight != 0 && weights) {
      multiply(weight, weights, length, both_weights.values);
      weight = both_weights.values;
    }
    const double *lefts[kLefts], *rights[kRights];
    const int height = std::ssize(strip.lefts);
    for (int l = 0; l < height; ++l) {
      lefts[l] = block.output(strip.lefts[l]);
      if (!weight) continue;
      multiply(lefts[l], weight, length, weighted[l].values);
      lefts[l] = weighted[l].values;
    }
    for (size_t first = 0; first < strip.rights.size(); first += kRights) {
      const int width = std::min<size_t>(kRights, strip.rights.size() - first);
      for (int r = 0; r < width; ++r) rights[r] = block.output(strip.rights[first + r]);
      for (const size_t end = std::min(upcoming.size(), fetched + fetch_per_tile); fetched < end;
           fetched += 64) {
        __builtin_prefetch(upcoming.data() + fetched, 0, 2);
      }
      kTiles[(height - 1) * kRights + width - 1](lefts, rights, length,
                                                 sums + strip.place + first * height);
    }
    if (++strips_done % 1024 == 0) job.advance();
  }
}

bool MomentPlan::add_moments(const Points& points, std::span<const double> weights, double floor,
                             std::span<double> moments, Job& job) const {
  if (size_ == 0) return false;
  // Chunks depend on the problem alone. They are long enough to repay a thread, and on a large
  // input so many that the threads finish together.
  const int64_t blocks = (points.rows + kBlockRows - 1) / kBlockRows;
  const int64_t least = 1 + 16384 / (size_ + 32 * program_.outputs());
  const int64_t chunk_rows = kBlockRows * std::max(least, std::min<int64_t>(blocks / 32, 128));
  const bool packed = points.row_bytes == points.column_bytes * program_.columns() &&
                      points.column_bytes == (points.single ? 4 : 8);
  const int64_t chunks = (points.rows + chunk_rows - 1) / chunk_rows;
  std::atomic<int64_t> next_chunk{0};
  Turns turns;
  bool met_floor = false;

  job.run(chunks, [&](int) {
    Block block(program_, floor);
    Block::Slot row_weights;
    std::vector<double> sums;
    for (int64_t chunk; (chunk = next_chunk++) < chunks;) {
      sums.assign(size_ + kLanes, 0);
      const int64_t start = chunk * chunk_rows, end = std::min(points.rows, start + chunk_rows);
      for (int64_t first = start; first < end; first += kBlockRows) {
        const int rows = std::min<int64_t>(kBlockRows, end - first);
        block.run(points, first, rows);
        const bool weighted = !weights.empty() || rows < block.length();
        if (weighted) {
          if (weights.empty()) std::fill_n(row_weights.values, rows, 1.0);
          if (!weights.empty()) std::copy_n(&weights[first], rows, row_weights.values);
          std::fill(row_weights.values + rows, row_weights.values + block.length(), 0.0);
        }
        const int64_t ahead = packed ? std::min<int64_t>(kBlockRows, end - first - rows) : 0;
        const std::span upcoming(points.data + (ahead ? first + rows : 0) * points.row_bytes,
                                 ahead * points.row_bytes);
        add_block(block, weighted ? row_weights.values : nullptr, upcoming, sums.data(), job);
        if (size_ > 4096) job.advance();
      }
      turns.take(chunk, job, [&] {
        for (int64_t k = 0; k < size_; ++k) moments[k] += sums[k];
        met_floor |= block.met_floor();
      });
      job.advance();
    }
  });
  return met_floor;
}

}  // namespace zfree::score
