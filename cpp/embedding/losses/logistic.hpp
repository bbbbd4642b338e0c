#pragma once

#include "embedding/simd.hpp"

namespace zfree::embedding {

// Yes-or-no decisions. The loss is −log σ(sign · score), with a sign of +1 for yes and −1 for no.
struct Logistic {
  Logistic(Floats score, Floats sign) {
    const Floats odds_against = bounded_exp(-sign * score);
    surprise = 1.0f + odds_against;
    step = sign * odds_against / surprise;
  }

  Floats surprise;  // exp(loss)
  Floats step;      // −∂loss/∂score
};

}  // namespace zfree::embedding
