#include "support/catch.hpp"
#include "yaml/encoding.hpp"

namespace etasweep::yaml {
namespace {

TEST_CASE("characters beyond the basic plane survive UTF-16, and malformed UTF-8 is recognised") {
  CHECK(decode_text(std::string("\xFF\xFE\x35\xD8\xFC\xDE\r\0\n\0", 10)) == "\U0001D6FC\n");
  CHECK(is_utf8("é\U0001D6FC"));
  for (const char* malformed : {"\xC0\xAF", "\xED\xA0\x80", "\xE2\x82", "\x80", "\xF4\x90\x80\x80"})
    CHECK_FALSE(is_utf8(malformed));
}

TEST_CASE("a unit that is no character is replaced, and half a character is not text") {
  CHECK(decode_text(std::string("a\0\x35\xD8z\0\x35\xD8", 8)) == "a\uFFFDz\uFFFD");
  CHECK(decode_text(std::string("\0\0\0a\0\x11\0\0", 8)) == "a\uFFFD");
  CHECK(decode_text("\xEF\xBB\xBF\x80 \x81\xE9") == "€ ?é");
  CHECK(decode_text(std::string("a\0b", 3)) == std::string("a\0", 2));
  CHECK(decode_text(std::string(5000, '\xE9')).size() == 10000);
}

}  // namespace
}  // namespace etasweep::yaml
