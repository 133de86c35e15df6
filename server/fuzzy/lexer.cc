#include "fuzzy/lexer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"

namespace quarry::fuzzy {
namespace {

// Text pasted from a page brings these along.
constexpr absl::string_view kTypographicMinus = "\u2212";
constexpr absl::string_view kNoBreakSpace = "\u00a0";
constexpr absl::string_view kByteOrderMark = "\ufeff";

bool IsWordByte(char byte) { return absl::ascii_isalnum(byte) || byte == '_' || (byte & 0x80); }

class Lexer {
 public:
  explicit Lexer(absl::string_view text) : rest_(text) {}

  absl::StatusOr<Token> Next() {
    SkipBlanks();
    const Position at = at_;
    if (rest_.empty()) return Token{.at = at};
    if (const size_t length = NumberLength(); length > 0) return Number(length);
    if (rest_[0] == '`') return QuotedName();
    if (IsWordByte(rest_[0])) {
      size_t length = 1;
      while (IsWordByte(Byte(length)) && !absl::StartsWith(rest_.substr(length), kNoBreakSpace)) {
        ++length;
      }
      return Token{.kind = Token::Kind::kWord, .text = Take(length), .at = at};
    }
    const size_t length = absl::StartsWith(rest_, "..") ? 2 : 1;
    return Token{.kind = Token::Kind::kSymbol, .text = Take(length), .at = at};
  }

 private:
  char Byte(size_t index) const { return index < rest_.size() ? rest_[index] : '\0'; }

  std::string Take(size_t length) {
    std::string taken(rest_.substr(0, length));
    rest_.remove_prefix(taken.size());
    for (const char byte : taken) {
      if (byte == '\n') {
        at_ = {at_.line + 1, 1};
      } else if ((byte & 0xC0) != 0x80) {
        ++at_.column;
      }
    }
    return taken;
  }

  void SkipBlanks() {
    while (!rest_.empty()) {
      if (absl::ascii_isspace(rest_[0])) {
        Take(1);
      } else if (absl::StartsWith(rest_, kNoBreakSpace)) {
        Take(kNoBreakSpace.size());
      } else if (absl::StartsWith(rest_, kByteOrderMark)) {
        rest_.remove_prefix(kByteOrderMark.size());
      } else if (rest_[0] == '#') {
        Take(rest_.find_first_of("\r\n"));
      } else {
        return;
      }
    }
  }

  size_t AfterDigits(size_t index) const {
    while (absl::ascii_isdigit(Byte(index))) ++index;
    return index;
  }

  // 0 unless a number comes next. A point counts only before a digit, which leaves "1..2" a range.
  size_t NumberLength() const {
    const auto after_sign = [this](size_t i) { return i + (Byte(i) == '-' || Byte(i) == '+'); };
    const size_t start =
        absl::StartsWith(rest_, kTypographicMinus) ? kTypographicMinus.size() : after_sign(0);
    size_t end = AfterDigits(start);
    if (Byte(end) == '.' && absl::ascii_isdigit(Byte(end + 1))) end = AfterDigits(end + 1);
    if (end == start) return 0;
    if (absl::ascii_tolower(Byte(end)) == 'e' && absl::ascii_isdigit(Byte(after_sign(end + 1)))) {
      end = AfterDigits(after_sign(end + 1));
    }
    return end;
  }

  absl::StatusOr<Token> Number(size_t length) {
    Token token{.kind = Token::Kind::kNumber, .at = at_};
    token.text = absl::StrReplaceAll(Take(length), {{kTypographicMinus, "-"}});
    const bool parsed = absl::SimpleAtod(token.text, &token.number);
    const double size = std::abs(token.number);
    if (!parsed || size > kLargestNumber || (size != 0 && size < 1 / kLargestNumber)) {
      return ErrorAt(token.at, "the number ", Quoted(token.text),
                     " is out of range; use 0 or a size from 1e-30 to 1e30");
    }
    return token;
  }

  absl::StatusOr<Token> QuotedName() {
    const Position at = at_;
    const size_t close = rest_.find_first_of("`\n", 1);
    if (close == absl::string_view::npos || rest_[close] != '`') {
      return ErrorAt(at, "this back-quote is never closed; add ` after the name");
    }
    if (close == 1) return ErrorAt(at, "expected a name between the back-quotes");
    return Token{
        .kind = Token::Kind::kQuotedName, .text = Take(close + 1).substr(1, close - 1), .at = at};
  }

  absl::string_view rest_;
  Position at_;
};

}  // namespace

absl::StatusOr<std::vector<Token>> Tokenize(absl::string_view text) {
  Lexer lexer(text);
  std::vector<Token> tokens;
  do {
    QUARRY_ASSIGN_OR_RETURN(Token token, lexer.Next());
    tokens.push_back(std::move(token));
  } while (tokens.back().kind != Token::Kind::kEnd);
  return tokens;
}

std::string Spelling(absl::string_view name) {
  constexpr std::array kKeywords = {"is",        "and",  "or",     "not",  "with",
                                    "near",      "very", "within", "term", "somewhat",
                                    "extremely", "var",  "if",     "then"};
  const auto tokens = Tokenize(name);
  const bool plain =
      tokens.ok() && tokens->front().kind == Token::Kind::kWord && tokens->front().text == name &&
      std::ranges::none_of(
          kKeywords, [name](const char* keyword) { return absl::EqualsIgnoreCase(name, keyword); });
  return plain ? std::string(name) : absl::StrCat("`", name, "`");
}

}  // namespace quarry::fuzzy
