#include "graph/block.hpp"

namespace zfree::graph {

double Block::product_cost() const {
  return 1.0 * size() * (packed_ ? size() + 8 * kLanes : problem_.feature_count() * problem_.width);
}

void Block::add(const Entry& entry, int parameter) {
  const int at = size();
  entries_.push_back(entry);
  parameters_.resize(whole_packs(size()));
  parameters_[at] = parameter;
  for (int t = 0; t < border_count(); ++t) {
    borders_[t].resize(whole_packs(size()));
    borders_[t][at] = value(problem_.borders[t], entry);
  }
}

void Block::pack() {
  if (packed_ == size()) return;
  const int whole = problem_.feature_count() * problem_.width;
  // A Γ that all nodes share stays in the cache, so a corner has to save more.
  const int least_saving = problem_.shares_gram() ? 4 : 2;
  if (least_saving * size() > whole || 32.0 * size() * size() * problem_.nodes > problem_.memory) {
    corner_ = Doubles();
    stride_ = packed_ = 0;
    return;
  }
  if (size() > stride_) {
    const int stride = whole_packs(size() + size() / 2);
    Doubles wider;
    wider.reserve(int64_t{stride} * stride);
    wider.resize(int64_t{stride} * size());
    for (int64_t a = 0; a < packed_; ++a) {
      std::copy_n(&corner_[a * stride_], packed_, &wider[a * stride]);
    }
    corner_ = std::move(wider);
    stride_ = stride;
  }
  corner_.resize(int64_t{stride_} * size());  // Pages of rows that never come are never touched.
  for (int64_t a = packed_; a < size(); ++a) {
    double* row = &corner_[a * stride_];
    const Entry& own = entries_[a];
    for (int b = 0; b <= a; ++b) row[b] = own.gram[entries_[b].row][entries_[b].column];
    const Borders mixed = mix(border(a));
    for (int t = 0; t < border_count(); ++t) {
      for (int b = 0; b <= a; ++b) row[b] += mixed[t] * borders_[t][b];
    }
    row[a] += value(problem_.ridge, own);
    for (int64_t b = 0; b < a; ++b) corner_[b * stride_ + a] = row[b];
  }
  packed_ = size();
}

double Block::raw_curvature(int entry) const {
  const Entry& own = entries_[entry];
  return own.gram[own.row][own.column];
}

double Block::curvature(int entry) const {
  const Borders own = border(entry), mixed = mix(own);
  double total = raw_curvature(entry) + value(problem_.ridge, entries_[entry]);
  for (int t = 0; t < border_count(); ++t) total += mixed[t] * own[t];
  return total;
}

double Block::slope(int entry) const {
  double total = value(problem_.linear, entries_[entry]);
  for (int t = 0; t < border_count(); ++t) total += problem_.offsets[node_][t] * borders_[t][entry];
  return total;
}

void Block::multiply(const double* x, double* out, Scratch& scratch) const {
  if (entries_.empty()) return;
  if (packed_) {
    scratch.combination.assign(
        size(),
        [corner = corner_.data(), stride = stride_](int64_t a) { return corner + a * stride; },
        gather(x, scratch));
    scratch.combination.write(out, whole_packs(size()));
    return;
  }
  const int length = problem_.feature_count();
  const Rows<double> rows{scratch.rows.data(), problem_.width, length, length};
  expand(x, false, 0, rows, scratch);
  for (const Entry& entry : entries_) *out++ = rows[entry.row][entry.column];
}

void Block::gradient(const double* x, double coupled, Rows<double> out, Scratch& scratch) const {
  expand(x, true, coupled, out, scratch);
}

Block::Borders Block::project(const double* x, Scratch& scratch) const {
  const double* beta = gather(x, scratch);
  Borders projection{};
  for (int t = 0; t < border_count(); ++t) {
    Pack total = {};
    for (int a = 0; a < size(); a += kLanes) total += load(beta + a) * load(&borders_[t][a]);
    projection[t] = sum(total);
  }
  return projection;
}

const double* Block::gather(const double* x, Scratch& scratch) const {
  double* beta = scratch.beta.data();
  const int* parameters = parameters_.data();
  const int count = size();
  for (int a = 0; a < count; a += kLanes) {
    Pack pack, lanes;
    for (int lane = 0; lane < kLanes; ++lane) {
      pack[lane] = x[parameters[a + lane]];
      lanes[lane] = lane;
    }
    store(beta + a, lanes < 1.0 * (count - a) ? pack : Pack{});
  }
  return beta;
}

double Block::value(Rows<const double> matrix, const Entry& entry) const {
  return matrix.data ? matrix[node_ * problem_.width + entry.row][entry.column] : 0;
}

Block::Borders Block::border(int entry) const {
  Borders own{};
  for (int t = 0; t < border_count(); ++t) own[t] = borders_[t][entry];
  return own;
}

Block::Borders Block::mix(const Borders& projection) const {
  Borders mixed{};
  const double* mixing = problem_.mixing[node_];
  for (int t = 0; t < border_count(); ++t) {
    for (int u = 0; u < border_count(); ++u) mixed[t] += *mixing++ * projection[u];
  }
  return mixed;
}

void Block::expand(const double* x, bool affine, double coupled, Rows<double> out,
                   Scratch& scratch) const {
  const Borders mixed = mix(project(x, scratch));
  const double* beta = scratch.beta.data();  // as project gathered it
  Combination& combination = scratch.combination;
  for (int row = 0; row < problem_.width; ++row) {
    const int at = node_ * problem_.width + row;
    combination.assign(
        size(), [entries = entries_.data(), row](int a) { return entries[a].gram[row]; }, beta);
    for (int t = 0; t < border_count(); ++t) {
      combination.add(problem_.borders[t][at], mixed[t] + affine * problem_.offsets[node_][t]);
    }
    if (affine && problem_.linear.data) combination.add(problem_.linear[at], 1);
    if (problem_.coupling.data) combination.add(problem_.coupling[at], -coupled);
    combination.write(out[row], problem_.feature_count());
  }
  for (int a = 0; problem_.ridge.data && a < size(); ++a) {
    const Entry& own = entries_[a];
    out[own.row][own.column] += value(problem_.ridge, own) * beta[a];
  }
}

}  // namespace zfree::graph
