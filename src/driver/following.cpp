#include "driver/following.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "core/text.hpp"
#include "join/member.hpp"
#include "store/load.hpp"

namespace etasweep {

Briefing briefing_for(const Sweep& sweep, std::vector<PortableHeader> studies, std::size_t crowd) {
  constexpr double saves_per_second = 100;  // From all workers together, to one file system.
  return {.studies = std::move(studies),
          .state_folder = std::filesystem::absolute(ArchivePaths(sweep.options.archive).states()),
          .seconds_between_saves = std::max(1.0, static_cast<double>(crowd) / saves_per_second),
          .worker_command = sweep.options.worker_command};
}

// The times are left out of the first, since the leader adds those that the archive has.
joining::Keys keys_of(const std::vector<Study>& studies, const Sweep& sweep) {
  std::string headers;
  std::string jobs = to_bytes(sweep.options.store.shard);
  for (const Study& study : studies) {
    PortableHeader portable = PortableHeader::of(study.header);
    portable.header.times.clear();
    Transfer io = Transfer::writing(headers);
    portable.transfer_settings(io);
    portable.transfer_declaration(io);
    jobs += study.resolved_job;
  }
  return {hash128(headers), hash128(headers + jobs)};
}

std::optional<SweepResult> follow(const Sweep& sweep, const std::vector<Study>& studies, const Crew& crew,
                                  Invocation invocation, lease::Lease& lease) {
  using News = joining::Member::News;
  const std::string& archive = sweep.options.archive;
  const ArchivePaths paths(archive);
  invocation.journal = unique_id();
  joining::MemberSetting setting{.folder = paths.members(),
                                 .keys = keys_of(studies, sweep),
                                 .introduction = to_bytes(invocation),
                                 .seats = crew.size};
  // The models are those of our own job: nothing that lies beside an archive can make us load one.
  setting.brief = [&](const joining::Times& times, std::size_t crowd) -> Workers& {
    std::vector<PortableHeader> headers;
    for (const Study& study : studies) {
      headers.push_back(PortableHeader::of(study.header));
      headers.back().header.times = times.at(headers.size() - 1);
    }
    return crew.brief(briefing_for(sweep, std::move(headers), crowd));
  };
  setting.follow = [&](const std::string& leader, bool helps) {
    if (!helps) refuse_conflicts(load_catalog(paths, sweep.models), studies, archive);
    sweep.observer.inform(
        helps ? fmt::format("{}: computing for {}\n", archive, leader)
              : fmt::format("{}: waiting for {}, which runs other studies\n", archive, leader));
  };

  while (true) {
    joining::Member member(lease::this_site(), setting, lease);
    News news = News::none;
    try {
      while (news == News::none)
        news = sweep.stop.requested() ? News::stop : member.step(joining::least_period);
    } catch (const InputError&) {
      member.leave();
      throw;
    }
    member.leave();
    crew.rest();
    if (member.runs_done() + member.theories_done() > 0) {
      sweep.observer.inform(fmt::format("{}: contributed {} and the theory of {}\n", archive,
                                        counted(member.runs_done(), "run"),
                                        counted(member.theories_done(), "point")));
    }
    if (news == News::leads) return std::nullopt;
    if (news != News::unsuited)
      return SweepResult{.stopped = news == News::stop, .failed_points = member.failed_points()};
  }
}

}  // namespace etasweep
