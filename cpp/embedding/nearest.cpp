#include "embedding/nearest.hpp"

#include <Eigen/Core>
#include <vector>

namespace zfree::embedding {
namespace {

using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

auto as_eigen(Rows<const float> rows) {
  return Eigen::Map<const RowMajor, 0, Eigen::OuterStride<>>(rows.data, rows.rows, rows.columns,
                                                             Eigen::OuterStride<>(rows.stride));
}

struct Match {
  float cosine;
  int64_t row;

  bool operator<(const Match& other) const {
    return cosine != other.cosine ? cosine > other.cosine : row < other.row;
  }
};

// The best k so far, among at most 2k candidates.
struct Shortlist {
  std::vector<Match> matches;
  float floor = -2;

  void add(Match match, size_t k) {
    matches.push_back(match);
    if (matches.size() < 2 * k) return;
    std::nth_element(matches.begin(), matches.begin() + k - 1, matches.end());
    matches.resize(k);
    floor = matches.back().cosine;
  }
};

}  // namespace

void nearest(Rows<const float> matrix, Rows<const float> queries, Rows<int64_t> indices,
             Rows<float> cosines, Job& job) {
  constexpr int64_t kQueries = 128;
  const size_t k = indices.columns;
  // One query takes blocks that stay in the first cache between their two readings.
  const int64_t block =
      std::max<int64_t>(16, (queries.rows == 1 ? 1 << 12 : 1 << 16) / matrix.columns);
  const int64_t task =
      block * std::max<int64_t>(1, (1 << 19) / (block * matrix.columns * queries.rows));
  const int64_t tasks = (matrix.rows + task - 1) / task;
  std::vector<std::vector<Shortlist>> lists(std::clamp<int64_t>(tasks, 1, job.threads()),
                                            std::vector<Shortlist>(queries.rows));

  job.for_each(tasks, [&](int64_t index, int worker) {
    Eigen::ArrayXf inverse_lengths, scaled;
    Eigen::MatrixXf dots;
    const int64_t end = std::min(matrix.rows, (index + 1) * task);
    for (int64_t first = index * task; first < end; first += block) {
      const auto rows = as_eigen(matrix.slice(first, std::min(block, end - first)));
      inverse_lengths = rows.rowwise().squaredNorm();
      inverse_lengths = 1 / inverse_lengths.sqrt();  // a row of zeros then scores NaN
      for (int64_t query = 0; query < queries.rows; query += kQueries) {
        const auto some = as_eigen(queries.slice(query, std::min(kQueries, queries.rows - query)));
        dots.noalias() = rows * some.transpose();
        for (int64_t j = 0; j < dots.cols(); ++j) {
          Shortlist& list = lists[worker][query + j];
          scaled = dots.col(j).array() * inverse_lengths;
          for (int64_t i = 0; i < scaled.size(); ++i) {
            if (scaled[i] >= list.floor && scaled[i] < 2) list.add({scaled[i], first + i}, k);
          }
        }
        if (query > 0) job.advance();
      }
    }
  });

  for (int64_t query = 0; query < queries.rows; ++query, job.advance()) {
    std::vector<Match> all;
    for (const auto& own : lists) {
      all.insert(all.end(), own[query].matches.begin(), own[query].matches.end());
    }
    std::sort(all.begin(), all.end());
    all.resize(k, {0, -1});
    for (size_t i = 0; i < k; ++i) {
      indices[query][i] = all[i].row;
      cosines[query][i] = std::clamp(all[i].cosine, -1.0f, 1.0f);
    }
  }
}

}  // namespace zfree::embedding
