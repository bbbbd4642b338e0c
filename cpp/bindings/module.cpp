// The table of contents of the extension, which is built once for each instruction level.
#include <pybind11/pybind11.h>

namespace zfree {
void bind_text(pybind11::module_ module);
void bind_embedding(pybind11::module_ module);
void bind_score(pybind11::module_ module);
void bind_graph(pybind11::module_ module);
}  // namespace zfree

PYBIND11_MODULE(ZFREE_MODULE, module) {
  zfree::bind_text(module.def_submodule("text"));
  zfree::bind_embedding(module.def_submodule("embedding"));
  zfree::bind_score(module.def_submodule("score"));
  zfree::bind_graph(module.def_submodule("graph"));
}
