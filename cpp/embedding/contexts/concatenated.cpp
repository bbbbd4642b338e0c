// The paper's model: h is the document's vector, if there is one, and then each word of a fixed
// window in a slot of its own. A null word stands in beyond the ends of the text.
#include "embedding/context.hpp"
#include "embedding/simd.hpp"

namespace zfree::embedding {
namespace {

class Concatenated : public Context {
 public:
  explicit Concatenated(Workspace& workspace)
      : workspace_(workspace),
        network_(workspace.network),
        slots_(kLanes * workspace.together, network_.hidden_width()) {}

  void step(std::span<Lane> lanes) override {
    for (int first = 0; first < kStride; first += workspace_.together) predict_from(lanes, first);
  }

 private:
  void predict_from(std::span<Lane> lanes, int first) {
    const int64_t width = network_.width();
    const int64_t learned = workspace_.learns ? network_.hidden_width() : width;
    const auto for_each_slot = [&](auto visit) {
      int slot = 0;
      for (const Lane& lane : lanes) {
        const int end = std::min<int64_t>(first + workspace_.together, lane.words.left());
        for (int ahead = first; ahead < end; ++ahead) visit(slot++, lane, ahead);
      }
      return slot;
    };
    workspace_.predict(for_each_slot([&](int slot, const Lane& lane, int ahead) {
      for_each_input(lane, ahead, [&](int64_t offset, const float* row, float) {
        for_each_strip(width, [&]<int N>(int64_t at) {
          Strip<N>(row + at).store_at(slots_.hidden(slot) + offset + at);
        });
      });
      const int64_t entering =
          lane.words.position + ahead + workspace_.together + network_.window.after();
      prefetch_row(workspace_.words[lane.words.ids[std::min(entering, lane.words.length)]], width);
      std::memset(slots_.gradient(slot), 0, learned * sizeof(float));
      workspace_.put(slot, lane.words, ahead, lane.rate, slots_.hidden(slot),
                     slots_.gradient(slot));
    }));
    for_each_slot([&](int slot, const Lane& lane, int ahead) {
      for_each_input(lane, ahead, [&](int64_t offset, float* row, float rate) {
        if (offset < learned) add_scaled(row, rate, slots_.gradient(slot) + offset, width);
      });
    });
    for (int i = 0; i < 2; ++i) workspace_.words.merge_some();
  }

  // Calls visit(offset in h, row, factor on the row's learning rate).
  template <class Visit>
  void for_each_input(const Lane& lane, int ahead, Visit visit) const {
    const Queue& words = lane.words;
    const int64_t radius = network_.window.radius, width = network_.width();
    const int64_t target = words.position + ahead;
    int64_t offset = lane.vector ? width : 0;
    if (lane.vector) visit(0, lane.vector, 1.0f);
    const int64_t last = target + network_.window.after();
    for (int64_t at = target - radius; at <= last; ++at) {
      if (at == target) continue;
      const WordId word = at >= 0 && at < words.length ? words.ids[at] : network_.null_word;
      visit(offset, workspace_.words[word], workspace_.words.rate(word));
      offset += width;
    }
  }

  Workspace& workspace_;
  const Network& network_;
  const Slots slots_;
};

}  // namespace

std::unique_ptr<Context> concatenated_context(Workspace& workspace) {
  return std::make_unique<Concatenated>(workspace);
}

}  // namespace zfree::embedding
