// Values to bytes and back, for messages, journals and saved engine states. One function describes both
// directions: `void transfer(Transfer& io) { io(step, weights, name); }`.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/error.hpp"

namespace etasweep {

static_assert(std::endian::native == std::endian::little, "journals and messages are little-endian");

/// Handles trivially copyable values, strings, vectors, and types with a `transfer(Transfer&)` member.
class Transfer {
 public:
  static Transfer writing(std::string& output) { return {&output, {}}; }
  static Transfer reading(std::string_view input) { return {nullptr, input}; }

  bool is_reading() const { return output_ == nullptr; }
  std::string_view unread() const { return input_; }

  template <class... Values>
  void operator()(Values&... values) {
    (one(values), ...);
  }

  /// Memory whose size both sides know. Reading past the end throws IoError.
  void raw(void* data, std::size_t size) {
    if (size == 0) return;
    if (!is_reading()) {
      output_->append(static_cast<const char*>(data), size);
      return;
    }
    expect(size, 1);
    std::memcpy(data, input_.data(), size);
    input_.remove_prefix(size);
  }

 private:
  Transfer(std::string* output, std::string_view input) : output_(output), input_(input) {}

  template <class T>
  static constexpr bool has_transfer = requires(T& value, Transfer& io) {
    value.transfer(io);
  };
  template <class T>
  static constexpr bool is_plain = std::is_trivially_copyable_v<T> && !has_transfer<T>;

  void expect(std::uint64_t count, std::size_t bytes_each) const {
    if (is_reading() && count > input_.size() / bytes_each) throw IoError("a record ends too early");
  }

  template <class T>
  void one(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      std::uint8_t byte = is_reading() ? 0 : static_cast<std::uint8_t>(value);
      raw(&byte, 1);
      if (is_reading()) value = byte != 0;
    } else if constexpr (has_transfer<T>) {
      value.transfer(*this);
    } else if constexpr (is_plain<T>) {
      raw(&value, sizeof value);
    } else {
      using Element = typename T::value_type;
      std::uint64_t count = value.size();
      raw(&count, sizeof count);
      expect(count, is_plain<Element> ? sizeof(Element) : 1);
      if (is_reading()) value.resize(count);
      if constexpr (is_plain<Element>) {
        raw(value.data(), count * sizeof(Element));
      } else {
        for (Element& element : value) one(element);
      }
    }
  }

  std::string* output_;
  std::string_view input_;
};

template <class T>
void append_bytes(std::string& bytes, const T& value) {
  Transfer::writing(bytes)(const_cast<T&>(value));  // Writing changes nothing.
}

template <class T>
std::string to_bytes(const T& value) {
  std::string bytes;
  append_bytes(bytes, value);
  return bytes;
}

template <class T>
T from_bytes(std::string_view bytes) {
  T value{};
  Transfer::reading(bytes)(value);
  return value;
}

}  // namespace etasweep
