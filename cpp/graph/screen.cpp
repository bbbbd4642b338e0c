#include "graph/screen.hpp"

#include <bit>
#include <utility>

namespace zfree::graph {
namespace {

// An edge's gradient is an entry plus its mirror image. Reading a band of rows beside the same band
// of columns uses whole cache lines of both.
constexpr int kBand = 16;

template <int Width>
double pull(Rows<double> gradient, int j, int k) {
  double square = 0, tied = 0;
  for (int row = j * Width; row < (j + 1) * Width; ++row) {
    for (int column = k * Width; column < (k + 1) * Width; ++column) {
      tied = gradient[row][column] + gradient[column][row];
      square += tied * tied;
    }
  }
  return 0.5 * (Width == 1 ? std::abs(tied) : std::sqrt(square));
}

}  // namespace

Screen::Screen(const Problem& problem)
    : problem_(problem), bands_((problem.nodes + kBand - 1) / kBand) {
  const int64_t size = problem.feature_count();
  const int64_t stride = whole_packs(size) | 8;  // never a power of two, which thrashes the cache
  storage_.resize(size * stride);
  whole_ = {storage_.data(), size, size, stride};
}

void Screen::refresh(WorkingSet& set, const Doubles& theta, Doubles& gradient, double least_pull,
                     Crew& crew) {
  set.gradient(theta, whole_, crew);
  collect(set, 0, gradient);
  scan(least_pull, crew);
}

bool Screen::admit(double least_pull, int64_t most, WorkingSet& set, Doubles& gradient,
                   Crew& crew) {
  auto chosen = std::partition(candidates_.begin(), candidates_.end(),
                               [&](const Candidate& each) { return each.pull <= least_pull; });
  const bool all = candidates_.end() - chosen <= most;
  if (!all) {
    std::ranges::nth_element(chosen, candidates_.end() - most, candidates_.end(), {},
                             &Candidate::pull);
    chosen = candidates_.end() - most;
  }
  std::vector<Edge> edges;
  for (auto each = chosen; each != candidates_.end(); ++each) edges.push_back(each->edge);
  candidates_.erase(chosen, candidates_.end());
  const size_t first_new = set.edges().size();
  set.add(edges, crew);
  collect(set, first_new, gradient);
  return all;
}

void Screen::collect(const WorkingSet& set, size_t first_edge, Doubles& gradient) {
  gradient.resize(set.padded_parameters());
  for (size_t edge = first_edge; edge < set.edges().size(); ++edge) {
    for (int within = 0; within < set.cell(); ++within) {
      const auto [row, column] = set.place(set.edges()[edge], within);
      const double own = std::exchange(whole_[row][column], 0);
      gradient[set.parameter(edge, within)] = own + std::exchange(whole_[column][row], 0);
    }
  }
}

void Screen::scan(double least_pull, Crew& crew) {
  std::vector<double> strongest(bands_.size());
  crew.for_each(bands_.size(), 4.0 * storage_.size(), [&](int64_t band, int) {
    strongest[band] = problem_.width == 1 ? scan_band<1>(band, least_pull, bands_[band])
                                          : scan_band<2>(band, least_pull, bands_[band]);
  });
  strongest_pull_ = std::ranges::max(strongest);
  candidates_.clear();
  for (const auto& found : bands_)
    candidates_.insert(candidates_.end(), found.begin(), found.end());
}

template <int Width>
double Screen::scan_band(int band, double least_pull, std::vector<Candidate>& found) const {
  found.clear();
  double strongest = 0;
  const int first = band * kBand;
  for (int k = first + 1; k < problem_.nodes; ++k) {
    uint32_t mask = 0;
    double strongest_here = 0;
    for (int j = first; j < std::min(first + kBand, k); ++j) {
      const double own = pull<Width>(whole_, j, k);
      mask |= uint32_t{own > least_pull} << (j - first);
      strongest_here = std::max(strongest_here, own);
    }
    strongest = std::max(strongest, strongest_here);
    for (; mask != 0; mask &= mask - 1) {
      const int j = first + std::countr_zero(mask);
      found.push_back({{j, k}, pull<Width>(whole_, j, k)});
    }
  }
  return strongest;
}

}  // namespace zfree::graph
