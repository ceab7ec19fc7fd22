#include "mpi/rank_workers.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <utility>

#include "mpi/messages.hpp"

namespace etasweep::mpi {
namespace {

constexpr double busy_ranks_pause = 0.02;

// Each poll takes some 20 µs from the thread that computes on the master's core, and each pause keeps a
// finished worker waiting. For bundles of 0.2 s, the two losses balance at the longest pause.
double masters_pause(double quiet_seconds) { return polling_pause(quiet_seconds, 2.5e-3, 8); }

std::string host_name() {
  char name[256] = {};
  ::gethostname(name, sizeof name - 1);
  return name;
}

void pass_messages(World& world, ThreadPool& pool, StopToken signalled) {
  std::size_t busy = 0;
  bool asked_to_stop = false;
  Stopwatch quiet;
  while (true) {
    if (signalled.requested() && !std::exchange(asked_to_stop, true)) world.send(0, Tag::stop);
    if (const std::optional<Message> message = world.poll()) {
      if (message->tag == Tag::dismissal) return;
      if (message->tag == Tag::stop) pool.stop();
      if (message->tag == Tag::bundle) {
        auto order = from_bytes<ForThread<Bundle>>(message->bytes);
        pool.send(order.thread, std::move(order.content));
        ++busy;
      }
      continue;
    }
    // A finished bundle ends the sleep at once, so a rank whose threads are all busy need hardly poll.
    const bool expects_nothing = busy == pool.size() && !world.is_sending();
    const double pause =
        expects_nothing ? busy_ranks_pause : polling_pause(quiet.seconds(), busy_ranks_pause);
    if (std::optional<Delivery> delivery = pool.receive(pause)) {
      world.send(0, Tag::report, to_bytes(ForThread<Report>{delivery->worker, std::move(delivery->report)}));
      --busy;
      quiet = {};
    }
  }
}

}  // namespace

RankWorkers::RankWorkers(World& world, std::size_t threads, bool master_computes)
    : world_(world), threads_(threads), own_threads_(master_computes ? threads : 0) {
  std::map<std::string, std::size_t> ranks_on = {{host_name(), 1}};
  for (int greeted = 1; greeted < world.size(); ++greeted) {
    ranks_per_host_ = std::max(ranks_per_host_, ++ranks_on[world.wait().bytes]);
  }
}

// Messages between two ranks keep their order, so after its farewell a rank has nothing left on the way.
RankWorkers::~RankWorkers() {
  try {
    tell_all(Tag::dismissal);
    for (int gone = 1; gone < world_.size();) gone += world_.wait().tag == Tag::farewell ? 1 : 0;
  } catch (const std::exception&) {
    world_.abort(1);  // Ranks that were not dismissed would wait for ever.
  }
}

void RankWorkers::tell_all(Tag tag, const std::string& bytes) {
  for (int rank = 1; rank < world_.size(); ++rank) world_.send(rank, tag, bytes);
}

void RankWorkers::brief(const Briefing& briefing, const Models& models) {
  own_pool_ = std::make_unique<ThreadPool>(Runner(briefing, models), own_threads_);
  tell_all(Tag::briefing, to_bytes(Orders{threads_, briefing}));
}

std::size_t RankWorkers::size() const {
  return own_threads_ + static_cast<std::size_t>(world_.size() - 1) * threads_;
}

void RankWorkers::send(std::size_t worker, Bundle bundle) {
  if (worker < own_threads_) {
    own_pool_->send(worker, std::move(bundle));
    return;
  }
  const std::size_t remote = worker - own_threads_;
  world_.send(static_cast<int>(1 + remote / threads_), Tag::bundle,
              to_bytes(ForThread<Bundle>{remote % threads_, std::move(bundle)}));
}

std::optional<Delivery> RankWorkers::receive(double seconds) {
  const Stopwatch waiting;
  for (double pause = 0; waiting.seconds() < seconds; pause = masters_pause(quiet_.seconds())) {
    if (std::optional<Delivery> delivery = own_pool_->receive(pause)) return delivery;
    const std::optional<Message> message = world_.poll();
    if (!message) continue;
    quiet_ = {};
    if (message->tag == Tag::stop) {
      wants_stop_ = true;
      break;
    }
    auto report = from_bytes<ForThread<Report>>(message->bytes);
    return Delivery{own_threads_ + static_cast<std::size_t>(message->rank - 1) * threads_ + report.thread,
                    std::move(report.content)};
  }
  return std::nullopt;
}

void RankWorkers::stop() {
  own_pool_->stop();
  tell_all(Tag::stop);
}

void serve(World& world, const Models& models, StopToken signalled) {
  world.send(0, Tag::greeting, host_name());
  if (const Message first = world.wait(); first.tag == Tag::briefing) {
    auto orders = from_bytes<Orders>(first.bytes);
    ThreadPool pool(Runner(std::move(orders.briefing), models), orders.threads);
    pass_messages(world, pool, signalled);
  }
  world.send(0, Tag::farewell);
}

}  // namespace etasweep::mpi
