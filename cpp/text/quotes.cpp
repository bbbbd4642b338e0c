#include "text/quotes.hpp"

#include <algorithm>

namespace zfree {

QuoteScan scan_quotes(std::string_view text, char delimiter) {
  constexpr size_t kEnd = std::string_view::npos;
  const auto separates = [=](char c) { return c == delimiter || c == '\n' || c == '\r'; };
  QuoteScan scan;
  for (size_t at = 0; at < text.size();) {
    const size_t open = text.find('"', at);
    const std::string_view unquoted = text.substr(0, open);
    while ((at = unquoted.find('\n', at)) != kEnd) scan.row_ends.push_back(++at);
    if (open == kEnd) break;
    at = open + 1;
    if (open > 0 && !separates(text[open - 1])) {
      scan.has_bare_quote = true;
      continue;
    }
    size_t close = text.find('"', at);
    while (close != kEnd && text.substr(close + 1, 1) == "\"") close = text.find('"', close + 2);
    if (close == kEnd) {
      scan.unclosed = open;
      break;
    }
    const std::string_view cell = text.substr(at, close - at);
    at = text.find_first_not_of(' ', close + 1);
    if (at != kEnd && !separates(text[at])) {
      scan.broken = open;
      break;
    }
    scan.needs_quotes = scan.needs_quotes ||
                        std::ranges::any_of(cell, [=](char c) { return c == '"' || separates(c); });
  }
  return scan;
}

}  // namespace zfree
