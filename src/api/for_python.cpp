// The one C function through which the Python package computes in its own process. It is no public interface.
#include <algorithm>

#include "api/setup.hpp"
#include "core/error.hpp"

namespace {

using TakeArray = void (*)(const char* name, int has_time, std::size_t axes, const std::size_t* shape,
                           const double* values);
using TakeText = void (*)(const char* text);

void pass_on_theory(const char* job, TakeArray take_array, TakeText take_text) {
  using namespace etasweep;
  const Study study = api::study_of_text(job);
  if (study.points.size() != 1)
    throw std::invalid_argument("theory takes one value of each parameter; etasweep.run takes several");
  const Request request = study.request(0);
  Values values(study.header.theory_layout(request.point), 1);
  study.header.model->theory(request, values, {});

  if (const Parameter* time = study.header.time_parameter()) {
    const std::size_t count = study.header.times.size();
    take_array(time->name.c_str(), 1, 1, &count, study.header.times.data());
  }
  for (const Slot& slot : values.layout().slots()) {
    const std::vector<std::size_t> shape = api::shape_of(slot);
    take_array(slot.quantity->theory_column().c_str(), slot.quantity->over_time ? 1 : 0, shape.size(),
               shape.data(), values.data().data() + slot.offset);
  }
  for (const std::string& note : values.notes()) take_text(note.c_str());
}

}  // namespace

/// Returns the exit status that the program would have. The texts are the notes, or else the error.
extern "C" [[gnu::visibility("default")]] int etasweep_theory_of_job(const char* job, TakeArray take_array,
                                                                     TakeText take_text) {
  try {
    pass_on_theory(job, take_array, take_text);
    return 0;
  } catch (const std::invalid_argument& error) {
    take_text(error.what());
    return 2;
  } catch (const std::exception& error) {
    take_text(error.what());
    return 1;
  }
}
