// Stands in for libFuzzer: gives the target each file that the command line names.
#include <cstdio>
#include <exception>
#include <vector>

#include "target.hpp"

int main(int argc, char** argv) try {
  for (int i = 1; i < argc; ++i) {
    std::fprintf(stderr, "%s\n", argv[i]);
    std::FILE* file = std::fopen(argv[i], "rb");
    if (file == nullptr) return 1;
    std::vector<std::uint8_t> input;
    for (int byte = 0; (byte = std::fgetc(file)) != EOF;) input.push_back(static_cast<std::uint8_t>(byte));
    std::fclose(file);
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
  return argc > 1 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
