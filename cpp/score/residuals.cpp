// Each row's gradient of J, M(x) θ + r(x), for standard errors. M(x) itself is never formed.
#include "score/eigen.hpp"
#include "score/moments.hpp"

namespace zfree::score {

void MomentPlan::residuals(const Points& points, std::span<const double> theta, double floor,
                           Rows<double> out, Job& job) const {
  using Values = Eigen::Map<Eigen::ArrayXd>;
  program_.for_each_block(points, floor, job, [&](const Block& block, int64_t first, int rows) {
    const auto output = [&](int32_t k) {
      return Eigen::Map<const Eigen::ArrayXd>(block.output(k), rows);
    };
    const auto residual = [&](int64_t k) { return Values(out[k] + first, rows); };
    Block::Slot scratch;
    Values factor(scratch.values, rows);
    const auto spread = [&](const std::vector<Entry>& side, double scale) {
      for (const auto& [k, source, c] : side) residual(k) += c * scale * (output(source) * factor);
    };
    for (int64_t k = 0; k < statistics_; ++k) residual(k).setZero();
    for (const Product& product : products_) {
      // Adds share × weight × to × (θᵀ from).
      const auto add = [&](const auto& from, const auto& to, double share) {
        factor.setZero();
        for (const auto& [k, source, c] : from) factor += theta[k] * c * output(source);
        factor *= output(product.weight);
        spread(to, share);
      };
      if (product.left.empty()) {
        factor = output(product.weight);
        spread(product.right, product.scale);
      } else if (product.left == product.right) {
        add(product.left, product.left, product.scale);
      } else {
        add(product.left, product.right, product.scale / 2);
        add(product.right, product.left, product.scale / 2);
      }
    }
  });
}

}  // namespace zfree::score
