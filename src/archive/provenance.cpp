#include "archive/provenance.hpp"

#include "archive/reader.hpp"
#include "archive/writer.hpp"

namespace etasweep {
namespace {

template <class T>
struct Field {
  const char* name;
  const char* long_name;
  T Invocation::*member;
};

constexpr Field<std::string> text_fields[] = {
    {"time", "start, in UTC", &Invocation::time},
    {"command", "command line", &Invocation::command},
    {"job", "resolved job files, a YAML document each", &Invocation::job},
    {"version", "version of etasweep", &Invocation::version},
    {"commit", "commit that it was built from", &Invocation::commit},
    {"compiler", "compiler", &Invocation::compiler},
    {"simd", "SIMD target of rank 0", &Invocation::simd},
    {"slurm_job", "SLURM job id", &Invocation::slurm_job},
    {"journal", "identifier of the invocation and its journal", &Invocation::journal},
};

constexpr Field<std::uint64_t> number_fields[] = {
    {"ranks", "MPI ranks", &Invocation::ranks},
    {"threads", "computing threads of each rank", &Invocation::threads},
    {"journal_bytes", "length of the journal that this archive holds", &Invocation::journal_bytes},
};

}  // namespace

std::vector<Invocation> read_provenance(const ArchiveReader& archive) {
  const h5::Group group = archive.file().group("provenance");
  std::vector<Invocation> rows(group.dataset("invocation").rows());
  for (const auto& field : text_fields) {
    const std::vector<std::string> values = group.dataset(field.name).texts(0, rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].*field.member = values[i];
  }
  for (const auto& field : number_fields) {
    const std::vector<double> values = group.dataset(field.name).numbers(0, rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i].*field.member = static_cast<std::uint64_t>(values[i]);
  }
  return rows;
}

void write_provenance(ArchiveWriter& archive, const std::vector<Invocation>& invocations) {
  const h5::Group group = archive.root().create_group("provenance");
  archive.add_dimension(group, "invocation", "invocation of etasweep", invocations.size());
  const auto write = [&](const auto& field, h5::Type type, auto values) {
    for (const Invocation& invocation : invocations) values.emplace_back(invocation.*field.member);
    const DatasetSpec spec{field.name, field.long_name, "bookkeeping", type, {"invocation"}};
    archive.write(archive.add_dataset(group, spec), 0, values);
  };
  for (const auto& field : text_fields) write(field, h5::Type::text, std::vector<std::string>());
  for (const auto& field : number_fields) write(field, h5::Type::int64, std::vector<double>());
}

}  // namespace etasweep
