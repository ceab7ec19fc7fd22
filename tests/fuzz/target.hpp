// What libFuzzer calls with each input. A fault is a crash, a sanitizer's report or an exception that
// escapes.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
