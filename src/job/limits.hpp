// The limits on a job, far above real use. Each is checked before anything of that size is allocated.
#pragma once

#include <cstddef>

namespace etasweep::job {

inline constexpr std::size_t max_file_bytes = 8'000'000;
inline constexpr std::size_t max_name_bytes = 255;     ///< netCDF's limit.
inline constexpr std::size_t max_points = 20'000'000;  ///< Of one study, before repeats collapse.
inline constexpr std::size_t max_times = 1'000'000;
inline constexpr std::size_t max_runs = 1'000'000'000;

}  // namespace etasweep::job
