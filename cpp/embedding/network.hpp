// A model as the kernels see it, and the two things that they do with it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "common/threads.hpp"
#include "embedding/loss.hpp"
#include "embedding/ngrams.hpp"

namespace zfree::embedding {

// How a hidden vector is made from a text's vector and the words near the target.
enum class ContextKind { document, mean, sum, concatenation, skipgram };

struct Window {
  int64_t radius = 0;
  bool two_sided = true;  // else only the words before the target
  bool shrinks = true;    // each position draws its radius from 1 … radius

  int64_t after() const { return two_sided ? radius : 0; }
};

struct Network {
  std::vector<ContextKind> contexts;  // each takes its turn at every position
  Window window;
  Weights words;         // W; no rows if no context uses it
  WordId null_word = 0;  // the row of W that pads a concatenation
  std::vector<std::shared_ptr<OutputLayer>> layers;
  std::vector<double> keep;  // for each word, the chance of surviving subsampling
  int ngram_order = 1;
  std::optional<NgramTable> ngrams;

  int64_t width() const { return words.rows.columns; }
  int64_t hidden_width() const { return layers.front()->weights.rows.columns; }
};

// The learning rate, which falls linearly.
struct Schedule {
  double first, last;

  // In the middle of part `index` of `parts`.
  float at(int64_t index, int64_t parts) const {
    return static_cast<float>(first + (last - first) * (index + 0.5) / parts);
  }
};

// Visit i trains vector rows[i] on text texts[i]. A row of −1 trains the words alone, and rows past
// the end of `documents` run on into `tags`.
struct Visits {
  std::span<const int64_t> texts, rows;
  Rows<float> documents, tags;
};

struct TrainingLoss {
  double sum = 0;
  int64_t predictions = 0;
};

// Makes the visits in order, on all threads. Progress is counted in visits. With `wide`, a PV-DBOW
// step takes several words from each text, and they share its noise words.
TrainingLoss train(const Network& network, const Texts& texts, const Visits& visits,
                   Schedule schedule, uint64_t seed, bool wide, Job& job);

// Descends on row i of `vectors` for text i, with the network frozen. A row's bits depend only on
// its start, its text and the seed. Progress is counted in texts.
void infer(const Network& network, const Texts& texts, Rows<float> vectors, int64_t passes,
           Schedule schedule, uint64_t seed, Job& job);

}  // namespace zfree::embedding
