#include <cstring>

#include "bindings/convert.hpp"
#include "text/encoder.hpp"
#include "text/quotes.hpp"

namespace zfree {

void bind_packing(py::module_ module);

namespace {

py::array to_array(const std::vector<int64_t>& values) {
  return py::array_t<int64_t>(values.size(), values.data());
}

Batch as_batch(const py::array& data, const py::array& starts, const py::array& ends,
               const py::array& bounds, bool split) {
  const auto bytes = as_span<const uint8_t>(data, "data");
  const Batch batch{{reinterpret_cast<const char*>(bytes.data()), bytes.size()},
                    as_span<const int64_t>(starts, "starts"),
                    as_span<const int64_t>(ends, "ends", starts.size()),
                    as_span<const int64_t>(bounds, "bounds"),
                    split};
  bool inside = true;
  for (size_t i = 0; i < batch.starts.size(); ++i) {
    inside &= batch.starts[i] >= 0 && batch.starts[i] <= batch.ends[i] &&
              batch.ends[i] <= std::ssize(bytes);
  }
  require(inside, "each string must lie inside data");
  require(!batch.bounds.empty() && batch.bounds.front() >= 0 &&
              batch.bounds.back() <= starts.size() &&
              std::is_sorted(batch.bounds.begin(), batch.bounds.end()),
          "bounds must be rising indices of strings");
  return batch;
}

py::array take(Encoder& encoder) {
  auto tokens = std::make_unique<TokenBuffer>(encoder.take());
  const py::capsule owner(tokens.get(), [](void* held) { delete static_cast<TokenBuffer*>(held); });
  const auto view = tokens.release()->view();
  return py::array_t<uint32_t>(view.size(), view.data(), owner);
}

py::tuple finish(Encoder& encoder, const py::array& tokens, const py::object& fold, int threads) {
  const auto view = as_span<uint32_t>(tokens, "tokens");
  Encoder::Fold folding;
  if (!fold.is_none()) {
    folding = [&](const std::string& lines) {
      const py::gil_scoped_acquire gil;
      return fold(py::str(lines)).cast<std::string>();
    };
  }
  const Encoder::Words words =
      run_kernel(threads, py::none(), [&](Job& job) { return encoder.finish(view, folding, job); });
  py::list spellings(words.spellings.size());
  for (size_t i = 0; i < words.spellings.size(); ++i) {
    const std::string_view word = words.spellings[i];
    PyObject* decoded = PyUnicode_DecodeUTF8(word.data(), word.size(), "surrogatepass");
    if (decoded == nullptr) throw py::error_already_set();
    PyList_SET_ITEM(spellings.ptr(), i, decoded);
    if (i % 65536 == 65535 && PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
  return py::make_tuple(spellings, to_array(words.counts), to_array(encoder.offsets()),
                        encoder.dropped_tokens());
}

// The position of each `byte` in `data`.
py::array find_all(const py::array& data, uint8_t byte) {
  const auto bytes = as_span<const uint8_t>(data, "data");
  std::vector<int64_t> positions;
  for (size_t at = 0; at < bytes.size(); ++at) {
    const void* found = std::memchr(&bytes[at], byte, bytes.size() - at);
    if (found == nullptr) break;
    positions.push_back(at = static_cast<const uint8_t*>(found) - bytes.data());
  }
  return to_array(positions);
}

}  // namespace

void bind_text(py::module_ module) {
  py::class_<Encoder>(module, "Encoder", py::module_local())
      .def(py::init<size_t, bool>())
      .def("add",
           [](Encoder& encoder, const py::array& data, const py::array& starts,
              const py::array& ends, const py::array& bounds, bool split, int threads) {
             const Batch batch = as_batch(data, starts, ends, bounds, split);
             run_kernel(threads, py::none(), [&](Job& job) { encoder.add(batch, job); });
             return encoder.bytes();
           })
      .def("take", &take)
      .def("finish", &finish);
  module.def("find_all", &find_all);
  py::class_<QuoteScan>(module, "QuoteScan", py::module_local())
      .def(py::init([](const py::bytes& text, char delimiter) {
        return scan_quotes(std::string_view(text), delimiter);
      }))
      .def_property_readonly("row_ends",
                             [](const QuoteScan& scan) { return to_array(scan.row_ends); })
      .def_readonly("broken", &QuoteScan::broken)
      .def_readonly("unclosed", &QuoteScan::unclosed)
      .def_readonly("has_bare_quote", &QuoteScan::has_bare_quote)
      .def_readonly("needs_quotes", &QuoteScan::needs_quotes);
  bind_packing(module);
}

}  // namespace zfree
