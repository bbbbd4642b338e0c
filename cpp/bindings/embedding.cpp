#include <algorithm>

#include "bindings/convert.hpp"
#include "embedding/huffman.hpp"
#include "embedding/nearest.hpp"
#include "embedding/network.hpp"

namespace zfree {
namespace {

using namespace embedding;
using namespace py::literals;
using Rates = std::optional<py::array>;

// Keeps alive the arrays that a kernel object has views of. Read-only ones serve for inference, so
// only training asks whether they can be written.
struct Owner {
  std::vector<py::array> learned, constant;

  Weights weights(const py::array& matrix, const Rates& rates, const char* name, int64_t rows) {
    const auto view = as_rows<const float>(matrix, name, rows);
    require(view.columns > 0 && view.columns % kRowMultiple == 0 && view.rows < INT32_MAX &&
                (view.stride == view.columns || view.rows <= 1),
            std::string(name) + " must be contiguous, with rows padded to a multiple of 16");
    learned.push_back(matrix);
    if (rates) constant.push_back(*rates);
    return {{const_cast<float*>(view.data), view.rows, view.columns, view.columns},
            rates ? as_span<const float>(*rates, "rates", view.rows) : std::span<const float>{}};
  }
};

struct Layer : Owner {
  std::shared_ptr<OutputLayer> layer;
};

struct Model : Owner {
  Network network;
  std::optional<bool> has_vector_slot;  // only a concatenation has slots

  void require_vector(bool given) const {
    require(has_vector_slot.value_or(given) == given,
            "a concatenation needs a document vector exactly when it has a slot for one");
  }
};

Layer negative_layer(const py::array& matrix, const Rates& rates, const py::array& noise,
                     int negatives, float cosine_scale) {
  const auto weights = as_span<const double>(noise, "noise");
  require(!weights.empty() && negatives >= 1, "negative sampling needs a word and a negative");
  Layer out;
  out.layer = negative_sampling(out.weights(matrix, rates, "output weights", weights.size()),
                                weights, negatives, cosine_scale);
  return out;
}

Layer hierarchical_layer(const py::array& matrix, const Rates& rates, const py::array& leaf_links,
                         const py::array& node_links) {
  const auto nodes = as_span<const int64_t>(node_links, "node links");
  Layer out;
  out.layer = hierarchical_softmax(out.weights(matrix, rates, "output weights", nodes.size()),
                                   as_span<const int64_t>(leaf_links, "leaf links"), nodes);
  return out;
}

Layer softmax_layer(const py::array& matrix, const Rates& rates, const py::array& bias) {
  const auto b = as_span<const float>(bias, "bias");
  Layer out;
  out.layer = exact_softmax(out.weights(matrix, rates, "output weights", b.size()),
                            {const_cast<float*>(b.data()), b.size()});
  out.learned.push_back(bias);
  return out;
}

Model make_model(const std::vector<ContextKind>& contexts, int64_t window, bool two_sided,
                 bool shrinks, const py::array& words, const Rates& word_rates, WordId null_word,
                 const std::vector<Layer>& layers, const py::array& keep, int ngram_order,
                 const py::array& ngram_keys) {
  Model model;
  Network& network = model.network;
  const auto chances = as_span<const double>(keep, "keep");
  const auto keys = as_span<const uint64_t>(ngram_keys, "n-gram keys");
  require(keys.size() < chances.size(), "keep must cover the words and then the n-grams");
  require(ngram_order >= 1 && ngram_order <= 3, "the n-gram order must be 1, 2 or 3");
  require(window >= 0 && window <= 1 << 20, "the window is out of range");
  require(!contexts.empty() && !layers.empty(), "a network needs a context and an output layer");
  const int64_t vocabulary = chances.size() - keys.size();

  network.contexts = contexts;
  network.window = {window, two_sided, shrinks};
  network.words = model.weights(words, word_rates, "word vectors", kAnySize);
  network.null_word = null_word;
  network.keep.assign(chances.begin(), chances.begin() + vocabulary);
  network.ngram_order = ngram_order;
  if (ngram_order > 1) network.ngrams.emplace(keys, vocabulary, chances.subspan(vocabulary));
  for (const Layer& layer : layers) {
    require(layer.layer->targets == std::ssize(chances), "an output layer has the wrong targets");
    network.layers.push_back(layer.layer);
    require(layer.layer->weights.rows.columns == network.hidden_width(), "layers differ in width");
    model.learned.insert(model.learned.end(), layer.learned.begin(), layer.learned.end());
    model.constant.insert(model.constant.end(), layer.constant.begin(), layer.constant.end());
  }

  int64_t slots = 1;
  if (std::ranges::count(contexts, ContextKind::concatenation) > 0) {
    require(contexts.size() == 1 && ngram_order == 1, "a concatenation must be the only context");
    require(null_word < network.words.rows.rows, "the null word has no row");
    slots = window * (two_sided ? 2 : 1);
    model.has_vector_slot = network.hidden_width() > slots * network.width();
    slots += *model.has_vector_slot;
  }
  require(network.hidden_width() == slots * network.width(),
          "the output weights are not as wide as the hidden vector");
  require(contexts == std::vector{ContextKind::document} || network.words.rows.rows >= vocabulary,
          "there are fewer word vectors than words");
  return model;
}

// `encoded` is (tokens, offsets, word ids), with the model's id of each distinct token, or −1.
using Encoded = std::tuple<py::array, py::array, py::array>;

Texts as_texts(const Encoded& encoded, std::span<const double> keep = {}) {
  const auto& [tokens, offsets, word_ids] = encoded;
  Texts texts{
      as_span<const uint32_t>(tokens, "tokens"), as_span<const int64_t>(offsets, "offsets"), {}};
  require(texts.size() >= 0, "offsets must not be empty");
  texts.lexicon.reserve(word_ids.size());
  for (int32_t id : as_span<const int32_t>(word_ids, "word ids")) {
    if (!keep.empty() && id >= std::ssize(keep)) require(false, "a word id is out of range");
    texts.lexicon.push_back(id < 0 ? Target{} : Target::kept_with(id, keep.empty() ? 1 : keep[id]));
  }
  return texts;
}

std::pair<double, int64_t> train_model(const Model& model, const Encoded& encoded,
                                       const py::array& visit_texts, const py::array& visit_rows,
                                       const py::array& documents, const py::array& tags,
                                       double first_rate, double last_rate, uint64_t seed,
                                       int threads, py::handle progress, bool wide) {
  const Network& network = model.network;
  for (const py::array& array : model.learned) require(array.writeable(), "weights are read-only");
  const Texts texts = as_texts(encoded, network.keep);
  const Visits visits{as_span<const int64_t>(visit_texts, "visits' texts"),
                      as_span<const int64_t>(visit_rows, "visits' rows", visit_texts.size()),
                      as_rows<float>(documents, "document vectors", kAnySize, network.width()),
                      as_rows<float>(tags, "tag vectors", kAnySize, network.width())};
  const auto within = [](std::span<const int64_t> values, int64_t low, int64_t end) {
    return std::ranges::all_of(values, [=](int64_t value) { return low <= value && value < end; });
  };
  const int64_t rows = visits.documents.rows + visits.tags.rows;
  require(within(visits.texts, 0, texts.size()), "a visit's text is out of range");
  require(within(visits.rows, -1, rows), "a visit's row is out of range");
  if (!visits.rows.empty()) {
    model.require_vector(std::ranges::min(visits.rows) >= 0);
    model.require_vector(std::ranges::max(visits.rows) >= 0);
  }
  const TrainingLoss loss = run_kernel(threads, progress, [&](Job& job) {
    return train(network, texts, visits, {first_rate, last_rate}, seed, wide, job);
  });
  return {loss.sum, loss.predictions};
}

void infer_vectors(const Model& model, const Encoded& encoded, const py::array& vectors,
                   int64_t passes, double first_rate, double last_rate, uint64_t seed, int threads,
                   py::handle progress) {
  const Texts texts = as_texts(encoded, model.network.keep);
  const auto rows = as_rows<float>(vectors, "vectors", texts.size(), model.network.width());
  require(passes >= 1, "passes must be at least 1");
  model.require_vector(true);
  run_kernel(threads, progress, [&](Job& job) {
    infer(model.network, texts, rows, passes, {first_rate, last_rate}, seed, job);
  });
}

py::array_t<bool> has_known_word(const Encoded& encoded) {
  const Texts texts = as_texts(encoded);
  py::array_t<bool> found(texts.size());
  const auto out = as_span<bool>(found, "result");
  for (int64_t text = 0; text < texts.size(); ++text) out[text] = texts.has_known_word(text);
  return found;
}

py::array_t<uint64_t> ngram_keys(const Encoded& encoded, int order) {
  const Texts texts = as_texts(encoded);
  std::vector<uint64_t> keys;
  run_kernel(1, py::none(), [&](Job& job) {
    for (int64_t text = 0; text < texts.size(); ++text, job.advance()) {
      append_ngram_keys(texts[text], texts.lexicon, order, keys);
    }
  });
  return py::array_t<uint64_t>(keys.size(), keys.data());
}

py::tuple build_huffman_tree(const py::array& counts) {
  const auto weights = as_span<const int64_t>(counts, "counts");
  require(!weights.empty(), "a tree needs a leaf");
  py::array_t<int64_t> leaves(weights.size()), nodes(weights.size() - 1);
  huffman_tree(weights, as_span<int64_t>(leaves, "leaves"), as_span<int64_t>(nodes, "nodes"));
  return py::make_tuple(leaves, nodes);
}

py::tuple find_nearest(const py::array& matrix, const py::array& queries, int64_t k, int threads) {
  const auto rows = as_rows<const float>(matrix, "matrix");
  const auto wanted = as_rows<const float>(queries, "queries", kAnySize, rows.columns);
  require(k >= 1 && wanted.rows >= 1 && rows.columns >= 1, "nothing to search for");
  require(rows.stride >= 0 && wanted.stride >= 0, "rows must not run backwards");
  py::array_t<int64_t> indices({wanted.rows, k});
  py::array_t<float> cosines({wanted.rows, k});
  const auto indices_out = as_rows<int64_t>(indices, "indices");
  const auto cosines_out = as_rows<float>(cosines, "cosines");
  run_kernel(threads, py::none(),
             [&](Job& job) { nearest(rows, wanted, indices_out, cosines_out, job); });
  return py::make_tuple(indices, cosines);
}

}  // namespace

void bind_embedding(py::module_ module) {
  module.attr("ROW_MULTIPLE") = kRowMultiple;
  py::enum_<ContextKind>(module, "Context", py::module_local())
      .value("document", ContextKind::document)
      .value("mean", ContextKind::mean)
      .value("sum", ContextKind::sum)
      .value("concatenation", ContextKind::concatenation)
      .value("skipgram", ContextKind::skipgram);
  py::class_<Layer>(module, "Layer", py::module_local())
      .def_static("negative", &negative_layer)
      .def_static("hierarchical", &hierarchical_layer)
      .def_static("softmax", &softmax_layer);
  py::class_<Model>(module, "Network", py::module_local())
      .def(py::init(&make_model), "contexts"_a, "window"_a, "two_sided"_a, "shrinks"_a, "words"_a,
           "word_rates"_a, "null_word"_a, "layers"_a, "keep"_a, "ngram_order"_a, "ngram_keys"_a)
      .def("train", &train_model, "texts"_a, "visit_texts"_a, "visit_rows"_a, "documents"_a,
           "tags"_a, "first_rate"_a, "last_rate"_a, "seed"_a, "threads"_a, "progress"_a,
           "wide"_a = false)
      .def("infer", &infer_vectors);
  module.def("has_known_word", &has_known_word);
  module.def("ngram_keys", &ngram_keys);
  module.def("nearest", &find_nearest);
  module.def("huffman_tree", &build_huffman_tree);
}

}  // namespace zfree
