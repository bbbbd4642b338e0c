// Copies Python's strings and lists of strings into the arrays of a Batch.
#include "bindings/convert.hpp"

namespace zfree {
namespace {

constexpr Py_ssize_t kLookAhead = 8;  // Tokens lie all over the heap.

// Hands a container's memory to NumPy.
template <class T, class Container>
py::array_t<T> as_array(Container container, size_t size) {
  const T* data = reinterpret_cast<const T*>(container.data());
  if (size < 4096) return py::array_t<T>(size, data);
  auto held = std::make_unique<Container>(std::move(container));
  const py::capsule owner(held.get(), [](void* p) { delete static_cast<Container*>(p); });
  held.release();
  return py::array_t<T>(size, data, owner);
}

struct Packer {
  std::string data;
  std::vector<int64_t> offsets{0}, bounds{0};

  void add_string(PyObject* string) {
    if (PyUnicode_IS_COMPACT_ASCII(string)) {
      data.append(static_cast<const char*>(PyUnicode_DATA(string)), PyUnicode_GET_LENGTH(string));
    } else {  // PyUnicode_AsUTF8 would leave a copy in the user's string.
      const auto bytes = py::reinterpret_steal<py::bytes>(
          PyUnicode_AsEncodedString(string, "utf-8", "surrogatepass"));
      if (!bytes) throw py::error_already_set();
      data += std::string_view(bytes);
    }
    offsets.push_back(data.size());
  }

  // `tokens` is a list or a tuple.
  void add_tokens(PyObject* tokens, int64_t document) {
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(tokens); ++i) {
      PyObject** items = PySequence_Fast_ITEMS(tokens);
      if (i + kLookAhead < PySequence_Fast_GET_SIZE(tokens)) {
        __builtin_prefetch(items[i + kLookAhead]);
      }
      if (!PyUnicode_Check(items[i])) {
        throw std::invalid_argument(
            py::str("Token {} of document {} has the type {}, but tokens must be strings.")
                .format(i, document, Py_TYPE(items[i])->tp_name));
      }
      add_string(items[i]);
    }
  }
};

// Each document is copied before the next is asked for, because a generator may reuse its list.
py::tuple pack(const py::iterator& documents, int64_t first, size_t max_bytes,
               const py::function& as_tokens) {
  Packer packer;
  int64_t document = first, first_text = -1, first_list = -1;
  bool exhausted = false;
  for (; packer.data.size() + packer.offsets.size() + 16 * packer.bounds.size() < max_bytes;
       ++document) {
    auto item = py::reinterpret_steal<py::object>(PyIter_Next(documents.ptr()));
    if (PyErr_Occurred()) throw py::error_already_set();
    if ((exhausted = !item)) break;
    if (!PyUnicode_Check(item.ptr())) {
      if (!PyList_Check(item.ptr()) && !PyTuple_Check(item.ptr())) {
        item = py::list(as_tokens(item, document));
      }
      packer.add_tokens(item.ptr(), document);
      if (first_list < 0 && PySequence_Fast_GET_SIZE(item.ptr()) > 0) first_list = document;
    } else if (PyUnicode_GET_LENGTH(item.ptr()) > 0) {
      packer.add_string(item.ptr());
      if (first_text < 0) first_text = document;
    }
    packer.bounds.push_back(packer.offsets.size() - 1);
  }
  const size_t sizes[] = {packer.data.size(), packer.offsets.size(), packer.bounds.size()};
  return py::make_tuple(as_array<uint8_t>(std::move(packer.data), sizes[0]),
                        as_array<int64_t>(std::move(packer.offsets), sizes[1]),
                        as_array<int64_t>(std::move(packer.bounds), sizes[2]), first_text,
                        first_list, exhausted);
}

}  // namespace

void bind_packing(py::module_ module) { module.def("pack", &pack); }

}  // namespace zfree
