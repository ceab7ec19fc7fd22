#include "store/state_names.hpp"

#include <fmt/core.h>

namespace etasweep {

std::string state_name_start(const StudyHeader& study, const Point& point, std::uint32_t first_run) {
  return fmt::format("{:016x}-{:08x}", hash64(study.name + "/" + point.lasting_identity()), first_run);
}

std::string state_name(const Request& request, std::uint32_t first_run, std::uint32_t count) {
  std::string bytes = request.point.lasting_identity();
  Transfer io = Transfer::writing(bytes);
  PortableHeader::of(request.study).transfer_settings(io);
  Engine engine = request.engine;
  std::vector<std::string> fingerprints = request.study.model->declaration().fingerprints;
  io(engine, count, fingerprints);
  return state_name_start(request.study, request.point, first_run) + "-" + hash128(bytes).hex();
}

}  // namespace etasweep
