#include "text/characters.hpp"

#include <vector>

namespace zfree {

const Kind* character_kinds() {
  static constexpr uint32_t kRuns[] = {
#include "text/unicode_table.inc"
  };
  static const std::vector<Kind> kinds = [] {
    std::vector<Kind> table;
    table.reserve(kLastCode + 1);
    for (size_t run = 0; run < std::size(kRuns); ++run) {
      const size_t end = run + 1 < std::size(kRuns) ? kRuns[run + 1] / 16 : kLastCode + 1;
      table.resize(end, static_cast<Kind>(kRuns[run] % 16));
    }
    return table;
  }();
  return kinds.data();
}

}  // namespace zfree
