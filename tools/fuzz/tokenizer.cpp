// A libFuzzer target for the tokenizer, the encoder and the scan of quotes. See ./run.
#include "text/tokenizer.hpp"

#include <cassert>
#include <numeric>

#include "text/encoder.hpp"
#include "text/quotes.hpp"

namespace {

std::vector<std::string> split(std::string_view text, bool at_spaces) {
  zfree::Tokenizer tokenizer(at_spaces);
  std::vector<std::string> words;
  uint32_t end = 0;
  for (tokenizer.start(text); !tokenizer.done();) {
    for (const auto token : tokenizer.next()) {
      assert(end <= token.start && token.start < token.end && token.end <= text.size());
      end = token.end;
      words.emplace_back(tokenizer[token]);
    }
  }
  return words;
}

// `all` is what the encoder must give back, unless it drops words.
void encode(std::string_view text, size_t max_words, bool at_spaces,
            const std::vector<std::string>& all) {
  const int64_t starts[] = {0}, ends[] = {std::ssize(text)}, bounds[] = {0, 1};
  zfree::Job job(1, [](int64_t) {});
  zfree::Encoder encoder(max_words, at_spaces);
  for (int pass = 0; pass < 2; ++pass) encoder.add({text, starts, ends, bounds, true}, job);
  const zfree::TokenBuffer tokens = encoder.take();
  const auto words = encoder.finish(tokens.view(), nullptr, job);
  const int64_t kept = encoder.offsets().back();
  assert(kept == std::reduce(words.counts.begin(), words.counts.end()));
  assert(kept + encoder.dropped_tokens() == 2 * std::ssize(all));
  for (int64_t i = 0; i < kept; ++i) {
    const std::string_view word = words.spellings.at(tokens.view()[i]);
    assert(encoder.dropped_tokens() > 0 || word == all[i % all.size()]);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const std::string_view text(reinterpret_cast<const char*>(data) + 1, size - 1);
  const bool at_spaces = size % 4 == 0;
  const auto words = split(text, at_spaces);
  // The tokens are the same wherever a block ends.
  assert(words == split(std::string(2048 - data[0], ' ').append(text), at_spaces));
  for (const auto& word : words) zfree::plain_spelling(word);
  encode(text, 1 + data[0], at_spaces, words);
  const auto rows = zfree::scan_quotes(text, ',').row_ends;
  for (const int64_t end : rows) assert(text.at(end - 1) == '\n');
  return 0;
}
