#include "support/catch.hpp"
#include "yaml/encoding.hpp"

namespace etasweep::yaml {
namespace {

TEST_CASE("characters beyond the basic plane survive UTF-16, and malformed UTF-8 is recognised") {
  CHECK(decode_text(std::string("\xFF\xFE\x35\xD8\xFC\xDE\r\0\n\0", 10)) == "\U0001D6FC\n");
  CHECK(is_utf8("é\U0001D6FC"));
  for (const char* malformed : {"\xC0\xAF", "\xED\xA0\x80", "\xE2\x82", "\x80"})
    CHECK_FALSE(is_utf8(malformed));
}

}  // namespace
}  // namespace etasweep::yaml
