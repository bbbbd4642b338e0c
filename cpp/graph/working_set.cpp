#include "graph/working_set.hpp"

#include <stdexcept>

#include "graph/gram.hpp"

namespace zfree::graph {
namespace {

constexpr double kBytesPerParameter = 320;  // two entries, and a place in every vector
constexpr double kMostParameters = 5e8;     // positions are 32-bit

}  // namespace

WorkingSet::WorkingSet(const Problem& problem) : problem_(problem), starts_(problem.nodes) {
  blocks_.reserve(problem.nodes);
  for (int node = 0; node < problem.nodes; ++node) blocks_.emplace_back(problem, node);
}

void WorkingSet::add(std::span<const Edge> edges, Crew& crew) {
  if (edges.empty()) return;
  const size_t first_new = edges_.size();
  const double parameters = 1.0 * (first_new + edges.size()) * cell();
  const double column_bytes =
      problem_.gram.data ? 0 : 16.0 * problem_.width * problem_.feature_count();
  if (parameters > kMostParameters ||
      parameters * (kBytesPerParameter + column_bytes) > 0.75 * problem_.memory) {
    throw std::length_error(
        "The graph has grown too dense for the memory that is available. "
        "Choose a larger alpha.");
  }
  edges_.insert(edges_.end(), edges.begin(), edges.end());
  ends_.resize(padded_parameters());
  for (Doubles* each : {&slope, &coupling_}) each->resize(padded_parameters());
  for (Doubles* each : {&curvature, &raw_curvature}) each->resize(padded_edges());
  add_entries(first_new, crew);
  for_each_node(4 * product_cost_ + 1e3 * edges.size(), crew, [&](int node, int end, auto&) {
    for (; node < end; ++node) blocks_[node].pack();
  });
  lay_out();
}

void WorkingSet::add_entries(size_t first_new, Crew& crew) {
  const int width = problem_.width, size = problem_.feature_count();
  const auto for_each_entry = [&](auto visit) {
    for (size_t edge = first_new; edge < edges_.size(); ++edge) {
      for (int within = 0; within < cell(); ++within) {
        const auto [row, column] = place(edges_[edge], within);
        visit(edge, within, 0, edges_[edge].first, row, column);
        if (row != column) visit(edge, within, 1, edges_[edge].second, column, row);
      }
    }
  };
  // The product of the derivatives in rows r and s of a node is its weight number r + s.
  const auto weight = [&](int node, int row, int piece) {
    return node * problem_.weights_per_node() + row - node * width + piece;
  };

  Rows<double> built;
  if (!problem_.gram.data) {
    std::vector<Factors> wanted;
    for_each_entry([&](size_t, int, int, int node, int row, int column) {
      for (int piece = 0; piece < width; ++piece)
        wanted.push_back({weight(node, row, piece), column});
    });
    Doubles& storage = columns_.emplace_back(wanted.size() * whole_packs(size));
    built = {storage.data(), std::ssize(wanted), size, whole_packs(size)};
    gram_columns(problem_.weights, problem_.features, wanted, built, crew);
  }

  int64_t next_built = 0;
  for_each_entry([&](size_t edge, int within, int side, int node, int row, int column) {
    Block::Entry entry{row - node * width, column, {}};
    for (int piece = 0; piece < width; ++piece) {
      const int64_t matrix = problem_.shares_gram() ? 0 : weight(node, row, piece);
      entry.gram[piece] = built.data ? built[next_built++] : problem_.gram[matrix * size + column];
    }
    Block& block = blocks_[node];
    const int at = parameter(edge, within), own = block.size();
    block.add(entry, at);
    ends_[at][side] = {node, own};
    slope[at] += block.slope(own);
    curvature[edge] += block.curvature(own) / cell();
    raw_curvature[edge] += block.raw_curvature(own) / cell();
    if (problem_.coupling.data) coupling_[at] += problem_.coupling[row][column];
    if (edge % 4096 == 0) crew.job().advance();
  });
}

void WorkingSet::lay_out() {
  int end = kLanes;
  product_cost_ = 0;
  for (int node = 0; node < problem_.nodes; ++node) {
    starts_[node] = end;
    end += whole_packs(blocks_[node].size());
    product_cost_ += blocks_[node].product_cost();
  }
  products_.resize(end);
  positions_.resize(ends_.size());
  for (size_t at = 0; at < ends_.size(); ++at) {
    for (int side : {0, 1}) {
      const auto [node, entry] = ends_[at][side];
      positions_[at][side] = node < 0 ? 0 : starts_[node] + entry;
    }
  }
}

void WorkingSet::multiply(const Doubles& x, Doubles& out, Crew& crew) {
  for_each_node(product_cost_, crew, [&](int node, int end, Block::Scratch& scratch) {
    for (; node < end; ++node) {
      blocks_[node].multiply(x.data(), products_.data() + starts_[node], scratch);
    }
  });
  for (size_t at = 0; at < positions_.size(); ++at) {
    out[at] = products_[positions_[at][0]] + products_[positions_[at][1]];
  }
  if (!problem_.coupling.data) return;
  Eigen::VectorXd::Map(out.data(), out.size()) -=
      coupled(x) * Eigen::VectorXd::Map(coupling_.data(), coupling_.size());
}

void WorkingSet::gradient(const Doubles& x, Rows<double> out, Crew& crew) {
  const double shared = coupled(x), rows = 2.0 * padded_parameters() + 4 * problem_.nodes;
  const int width = problem_.width;
  for_each_node(rows * out.columns, crew, [&](int node, int end, Block::Scratch& scratch) {
    for (; node < end; ++node) {
      blocks_[node].gradient(x.data(), shared, out.slice(node * width, width), scratch);
    }
  });
}

std::vector<double> WorkingSet::projections(const Doubles& x) const {
  std::vector<double> all;
  Block::Scratch scratch(problem_);
  for (const Block& block : blocks_) {
    const Block::Borders own = block.project(x.data(), scratch);
    all.insert(all.end(), own.begin(), own.begin() + problem_.borders.size());
  }
  return all;
}

double WorkingSet::coupled(const Doubles& x) const {
  Pack total = {};
  for (size_t at = 0; problem_.coupling.data && at < x.size(); at += kLanes) {
    total += load(&coupling_[at]) * load(&x[at]);
  }
  return sum(total);
}

void WorkingSet::for_each_node(double cost, Crew& crew,
                               const std::function<void(int, int, Block::Scratch&)>& work) {
  while (std::ssize(scratch_) < crew.workers()) scratch_.emplace_back(problem_);
  // A task should be long beside the cost of claiming it, and short beside a wait for Ctrl-C.
  const int64_t nodes = problem_.nodes;
  const int64_t tasks = std::min<double>(nodes, std::max(4.0 * crew.workers(), cost / 1e6));
  crew.for_each(tasks, cost, [&](int64_t task, int worker) {
    work(nodes * task / tasks, nodes * (task + 1) / tasks, scratch_[worker]);
  });
}

}  // namespace zfree::graph
