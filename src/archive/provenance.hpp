// The archive's record of the invocations that made it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/bytes.hpp"

namespace etasweep {

class ArchiveReader;
class ArchiveWriter;

struct Invocation {
  std::string time;
  std::string command;
  std::string job;
  std::string version;
  std::string commit;
  std::string compiler;
  std::string simd;
  std::string slurm_job;
  std::string journal;  ///< An identifier that no other invocation has.
  std::uint64_t ranks = 1;
  std::uint64_t threads = 1;
  std::uint64_t journal_bytes = 0;  ///< How much of its journal the archive holds.

  void transfer(Transfer& io) {
    io(time, command, job, version, commit, compiler, simd, slurm_job, journal, ranks, threads);
  }
};

std::vector<Invocation> read_provenance(const ArchiveReader& archive);
void write_provenance(ArchiveWriter& archive, const std::vector<Invocation>& invocations);

}  // namespace etasweep
