#include "text/decode.h"

#include <iconv.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace quarry {

absl::StatusOr<std::string> DecodeText(absl::string_view bytes) {
  const bool wide = absl::StartsWith(bytes, "\xFF\xFE") || absl::StartsWith(bytes, "\xFE\xFF");
  iconv_t converter = iconv_open("UTF-8", wide ? "UTF-16" : "UTF-8");
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return absl::InternalError("this system's iconv cannot convert to UTF-8");
  }
  std::string text(wide ? bytes.size() / 2 * 3 : bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  text.erase(0, text.size() - absl::StripPrefix(text, "\ufeff").size());
  absl::StrReplaceAll({{"\r\n", "\n"}, {"\r", "\n"}}, &text);
  if (unread == 0) return text;
  return InvalidArgument("line ", std::ranges::count(text, '\n') + 1,
                         " is not UTF-8 text; save the file with the encoding UTF-8");
}

}  // namespace quarry
