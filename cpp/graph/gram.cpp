#include "graph/gram.hpp"

#include "graph/pack.hpp"

namespace zfree::graph {
namespace {

// Every job here is the product of two matrices, one of which may hold products of two columns.
// That one is made a panel at a time, in the first-level cache, while a tile of sums stays in
// registers. Eigen's product would copy both factors again for each panel, and the threads of
// NumPy's BLAS go on spinning after it, which took the solver's second core.
constexpr int kTileRows = kLanes == 8 ? 6 : 4;
constexpr int kTilePacks = kLanes == 8 ? 4 : 3;
constexpr int kPanelWidth = kTilePacks * kLanes;
constexpr int kPanelDepth = 128;
constexpr double kWorkPerThread = 4e6;

// A matrix cut into strips of kTileRows columns, each of them contiguous.
class Strips {
 public:
  void assign(Rows<const double> matrix, Crew& crew) {
    depth_ = matrix.rows;
    count_ = (matrix.columns + kTileRows - 1) / kTileRows;
    values_.resize(count_ * depth_ * kTileRows);
    crew.for_each(count_, 8.0 * values_.size(), [&](int64_t strip, int) {
      double* to = values_.data() + strip * depth_ * kTileRows;
      for (int64_t i = 0; i < depth_; ++i) {
        for (int64_t column = strip * kTileRows; column < (strip + 1) * kTileRows; ++column) {
          *to++ = matrix[i][std::min(column, matrix.columns - 1)];
        }
      }
    });
  }

  const double* at(int64_t strip, int64_t row) const {
    return &values_[(strip * depth_ + row) * kTileRows];
  }

 private:
  int64_t depth_ = 0;
  int64_t count_ = 0;
  Doubles values_;
};

void add_tile(const double* strip, const double* panel, int depth, double* tile) {
  Pack sums[kTileRows * kTilePacks];
#pragma GCC unroll 32
  for (int at = 0; at < kTileRows * kTilePacks; ++at) sums[at] = load(tile + at * kLanes);
  for (int i = 0; i < depth; ++i, strip += kTileRows, panel += kPanelWidth) {
#pragma GCC unroll 32
    for (int at = 0; at < kTileRows * kTilePacks; ++at) {
      sums[at] += strip[at / kTilePacks] * load(panel + at % kTilePacks * kLanes);
    }
  }
#pragma GCC unroll 32
  for (int at = 0; at < kTileRows * kTilePacks; ++at) store(tile + at * kLanes, sums[at]);
}

void fill_panel(Rows<const double> left, Rows<const double> right, const Factors* pairs, int count,
                double* panel) {
  for (int first = 0; first < count; first += kLanes) {
    const Factors* own = pairs + first;
    const int lanes = std::min(kLanes, count - first);
    bool adjacent = lanes == kLanes;
    for (int p = 1; p < lanes; ++p) {
      adjacent &= own[p].first == own->first && own[p].second == own->second + p;
    }
    for (int64_t i = 0; i < left.rows; ++i) {
      double* to = panel + i * kPanelWidth + first;
      if (adjacent) {
        store(to, left[i][own->first] * load(right[i] + own->second));
      } else {
        for (int p = 0; p < lanes; ++p) to[p] = left[i][own[p].first] * right[i][own[p].second];
      }
    }
  }
}

// Multiplies the transpose of `matrix` by a virtual matrix of `width` columns, a panel at a time.
// fill(row, depth, first, count, panel) writes that part of the virtual matrix. add(first, c, sums,
// count) receives partial sums for column c of `matrix`; if `upper`, only for c < first + count.
template <class Fill, class Add>
void panel_sums(Rows<const double> matrix, int64_t width, bool upper, Crew& crew, Fill fill,
                Add add) {
  const int64_t panels = (width + kPanelWidth - 1) / kPanelWidth;
  const int64_t rows_per_pass = kPanelDepth * (matrix.columns > 1000 ? 4 : 8);
  Strips strips;
  std::vector<Doubles> scratch(crew.workers());
  for (int64_t top = 0; top < matrix.rows; top += rows_per_pass) {
    const int64_t bottom = std::min(top + rows_per_pass, matrix.rows);
    strips.assign(matrix.slice(top, bottom - top), crew);
    const double cost = 1.0 * width * (bottom - top) * matrix.columns;
    crew.for_each(panels, cost, [&](int64_t task, int worker) {
      const int64_t first = (panels - 1 - task) * kPanelWidth;  // the longest first
      const int count = std::min<int64_t>(kPanelWidth, width - first);
      const int64_t reach = upper ? first + count : matrix.columns;
      Doubles& sums = scratch[worker];
      sums.assign((reach + kTileRows) * kPanelWidth, 0.0);
      alignas(Pack) double panel[kPanelDepth * kPanelWidth] = {};
      for (int64_t row = top; row < bottom; row += kPanelDepth) {
        const int depth = std::min<int64_t>(kPanelDepth, bottom - row);
        fill(row, depth, first, count, panel);
        for (int64_t c = 0; c < reach; c += kTileRows) {
          add_tile(strips.at(c / kTileRows, row - top), panel, depth, &sums[c * kPanelWidth]);
        }
      }
      for (int64_t c = 0; c < reach; ++c) add(first, c, &sums[c * kPanelWidth], count);
    });
  }
}

// Σ_i left[i][first] · right[i][second] · third[i][c], for each pair and each c.
template <class Add>
void triple_sums(Rows<const double> left, Rows<const double> right, Rows<const double> third,
                 std::span<const Factors> pairs, Crew& crew, Add add) {
  const auto fill = [&](int64_t row, int depth, int64_t first, int count, double* panel) {
    fill_panel(left.slice(row, depth), right.slice(row, depth), &pairs[first], count, panel);
  };
  panel_sums(third, pairs.size(), false, crew, fill, add);
}

void clear(Rows<double> out, Crew& crew) {
  crew.for_each((out.rows + 63) / 64, 2.0 * out.rows * out.columns, [&](int64_t task, int) {
    for (int64_t row = task * 64; row < std::min(task * 64 + 64, out.rows); ++row) {
      std::fill_n(out[row], out.columns, 0.0);
    }
  });
}

// Copies the upper triangle of each square matrix in `out` to its lower one.
void mirror(Rows<double> out, Crew& crew) {
  const int64_t size = out.columns, bands = (size + 7) / 8;
  crew.for_each(out.rows / size * bands, 4.0 * out.rows * size, [&](int64_t task, int) {
    const Rows<double> square = out.slice(task / bands * size, size);
    const int64_t first = task % bands * 8, end = std::min(first + 8, size);
    for (int64_t k = 0; k < end; ++k) {
      for (int64_t l = std::max(first, k + 1); l < end; ++l) square[l][k] = square[k][l];
    }
  });
}

}  // namespace

void cross(Rows<const double> left, Rows<const double> right, Rows<double> out, Job& job) {
  const bool same =
      left.data == right.data && left.columns == right.columns && left.stride == right.stride;
  Crew::gather(job, 1.0 * left.rows * left.columns * right.columns / kWorkPerThread,
               [&](Crew& crew) {
                 clear(out, crew);
                 panel_sums(
                     left, right.columns, same, crew,
                     [&](int64_t row, int depth, int64_t first, int count, double* panel) {
                       for (int i = 0; i < depth; ++i)
                         std::copy_n(right[row + i] + first, count, panel + i * kPanelWidth);
                     },
                     [&](int64_t first, int64_t c, const double* sums, int count) {
                       for (int p = 0; p < count; ++p) out[c][first + p] += sums[p];
                     });
                 if (same) mirror(out, crew);
               });
}

void weighted_grams(Rows<const double> weights, Rows<const double> features, Rows<double> out,
                    Job& job) {
  const int size = features.columns;
  std::vector<Factors> pairs;
  for (int k = 0; k < size; ++k) {
    for (int l = k; l < size; ++l) pairs.push_back({k, l});
  }
  const double cost = 1.0 * pairs.size() * weights.columns * weights.rows;
  Crew::gather(job, cost / kWorkPerThread, [&](Crew& crew) {
    clear(out, crew);
    triple_sums(features, features, weights, pairs, crew,
                [&](int64_t first, int64_t w, const double* sums, int count) {
                  for (int p = 0; p < count; ++p) {
                    out[w * size + pairs[first + p].first][pairs[first + p].second] += sums[p];
                  }
                });
    mirror(out, crew);
  });
}

void gram_columns(Rows<const double> weights, Rows<const double> features,
                  std::span<const Factors> wanted, Rows<double> out, Crew& crew) {
  triple_sums(weights, features, features, wanted, crew,
              [&](int64_t first, int64_t l, const double* sums, int count) {
                for (int p = 0; p < count; ++p) out[first + p][l] += sums[p];
              });
}

double quadratic_form(Rows<const double> gram, int width, Sparse matrix, Job& job) {
  const int64_t size = gram.columns;
  const auto& [starts, columns, values] = matrix;
  double total = 0;
  for (int64_t row = 0; row < size; ++row, job.advance()) {
    const int64_t node = row / width;
    for (int piece = 0; piece < width; ++piece) {
      const int64_t weight = gram.rows == size ? 0 : node * (2 * width - 1) + row % width + piece;
      const int64_t other = node * width + piece;
      for (int64_t a = starts[row]; a < starts[row + 1]; ++a) {
        const double* column = gram[weight * size + columns[a]];
        double sum = 0;
        for (int64_t b = starts[other]; b < starts[other + 1]; ++b) {
          sum += column[columns[b]] * values[b];
        }
        total += values[a] * sum;
      }
    }
  }
  return total;
}

}  // namespace zfree::graph
