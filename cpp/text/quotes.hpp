// Finds the rows of delimited text, whose quoted cells may hold line breaks.
//
// CSV parsers are lenient: after a stray quote they merge rows without a word. This scan is strict,
// and lets a file be cut into blocks of whole rows, however long a cell is.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace zfree {

struct QuoteScan {
  static constexpr int64_t kNone = -1;

  std::vector<int64_t> row_ends;  // each is just after a line feed
  int64_t broken = kNone;         // a quoted cell that has text after its closing quote
  int64_t unclosed = kNone;       // a quoted cell that is open at the end
  bool has_bare_quote = false;    // in a cell that is not quoted
  bool needs_quotes = false;      // a quoted cell holds a quote, a delimiter or a line break
};

// `text` starts at the start of a row. The scan stops at a broken cell.
QuoteScan scan_quotes(std::string_view text, char delimiter);

}  // namespace zfree
