// PV-DBOW: h is the document's vector, which descends in place.
#include "embedding/context.hpp"

namespace zfree::embedding {
namespace {

class Document : public Context {
 public:
  explicit Document(Workspace& workspace) : workspace_(workspace) {}
  void step(std::span<Lane> lanes) override {
    predict_from_vectors(workspace_, lanes, &Lane::words);
  }

 private:
  Workspace& workspace_;
};

}  // namespace

std::unique_ptr<Context> document_context(Workspace& workspace) {
  return std::make_unique<Document>(workspace);
}

}  // namespace zfree::embedding
