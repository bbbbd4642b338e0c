#pragma once

#include <list>
#include <vector>

#include "graph/block.hpp"
#include "graph/crew.hpp"

namespace zfree::graph {

struct Edge {
  int first;
  int second;  // at least `first`
};

// The edges that the solver is working on, and products with M. It only grows along a path.
//
// Each edge has width² parameters. Vectors of parameters come in packs: the first parameters of
// kLanes edges, then their second ones, and so on. The padding is zero.
class WorkingSet {
 public:
  explicit WorkingSet(const Problem& problem);

  const std::vector<Edge>& edges() const { return edges_; }
  int cell() const { return problem_.width * problem_.width; }
  int64_t padded_edges() const { return whole_packs(edges_.size()); }
  int64_t padded_parameters() const { return padded_edges() * cell(); }
  int64_t parameter(int64_t edge, int within) const {
    return edge / kLanes * kLanes * cell() + within * kLanes + edge % kLanes;
  }

  // Where a parameter stands in K: its row, and its column.
  std::pair<int, int> place(Edge edge, int within) const {
    const int width = problem_.width;
    return width == 1 ? std::pair{edge.first, edge.second}
                      : std::pair{edge.first * width + within / width,
                                  edge.second * width + within % width};
  }

  void add(std::span<const Edge> edges, Crew& crew);
  void multiply(const Doubles& x, Doubles& out, Crew& crew);

  // Writes the gradient in every entry of K, before an entry and its mirror image are added.
  void gradient(const Doubles& x, Rows<double> out, Crew& crew);

  std::vector<double> projections(const Doubles& x) const;  // U_jβ_j for each node
  double coupled(const Doubles& x) const;                   // Σ_j v_jᵀβ_j

  Doubles slope;          // for each parameter, the gradient at zero
  Doubles curvature;      // for each edge, the mean of its diagonal of M
  Doubles raw_curvature;  // the same before any parameter was minimised out: the scale of rounding

 private:
  void add_entries(size_t first_new, Crew& crew);
  void lay_out();
  void for_each_node(double cost, Crew& crew,
                     const std::function<void(int first, int end, Block::Scratch&)>& work);

  const Problem& problem_;
  std::vector<Edge> edges_;
  std::vector<Block> blocks_;
  std::list<Doubles> columns_;  // those of Γ that were built here
  Doubles coupling_;

  // Each block writes its product to a stretch of `products_`, which begins with a pack of zeros.
  Doubles products_;
  std::vector<int> starts_;
  struct End {
    int node = -1;
    int entry = 0;
  };
  std::vector<std::array<End, 2>> ends_;       // the two entries that share each parameter
  std::vector<std::array<int, 2>> positions_;  // and where they are in `products_`
  double product_cost_ = 0;
  std::vector<Block::Scratch> scratch_;
};

}  // namespace zfree::graph
