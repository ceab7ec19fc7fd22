#include "mpi/rank_workers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "core/text.hpp"
#include "lease/lease.hpp"
#include "mpi/messages.hpp"

namespace etasweep::mpi {
namespace {

constexpr double busy_ranks_pause = 0.02;

// A stop cannot wait for a whole term, so the ranks then pulse faster.
constexpr double patience_when_stopping = 5;
constexpr double pulses_within_patience = 5;

// Each poll takes some 20 µs from the thread that computes on the master's core, and each pause keeps a
// finished worker waiting. For bundles of 0.2 s, the two losses balance at the longest pause.
double masters_pause(double quiet_seconds) { return polling_pause(quiet_seconds, 2.5e-3, 8); }

std::string host_name() { return lease::this_site().self().host; }

// One round. Returns the message that ends it.
Message pass_messages(World& world, ThreadPool& pool, const Orders& orders, StopToken signalled) {
  std::size_t busy = 0;
  bool asked_to_stop = false;
  double pulse_seconds = orders.pulse_seconds;
  Stopwatch quiet;
  Stopwatch unheard;
  while (true) {
    if (signalled.requested() && !std::exchange(asked_to_stop, true)) world.send(0, Tag::stop);
    if (unheard.seconds() > pulse_seconds) {
      world.send(0, Tag::pulse);
      unheard = {};
    }
    if (std::optional<Message> message = world.poll()) {
      if (message->tag == Tag::dismissal || message->tag == Tag::briefing) return std::move(*message);
      if (message->tag == Tag::stop) {
        pool.stop();
        pulse_seconds = std::min(pulse_seconds, patience_when_stopping / pulses_within_patience);
      }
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
      world.send(0, Tag::report,
                 to_bytes(ForThread<Report>{orders.round, delivery->worker, std::move(delivery->report)}));
      --busy;
      quiet = unheard = {};
    }
  }
}

}  // namespace

RankWorkers::RankWorkers(World& world, std::size_t threads, bool master_computes)
    : world_(world),
      threads_(threads),
      own_threads_(master_computes ? threads : 0),
      ranks_(static_cast<std::size_t>(world.size())),
      term_(lease::term_seconds()),
      patience_(term_) {
  std::map<std::string, std::size_t> ranks_on = {{host_name(), 1}};
  for (int greeted = 1; greeted < world.size(); ++greeted) {
    const Message greeting = world.wait();
    ranks_[greeting.rank].host = greeting.bytes;
    ranks_per_host_ = std::max(ranks_per_host_, ++ranks_on[greeting.bytes]);
  }
}

RankWorkers::~RankWorkers() {
  try {
    if (!dismissed_ && !dismiss()) world_.abort(1);
  } catch (const std::exception&) {
    world_.abort(1);  // Ranks that were not dismissed would wait for ever.
  }
}

// Messages between two ranks keep their order, so after its farewell a rank has nothing left on the way.
bool RankWorkers::dismiss() {
  dismissed_ = true;
  own_pool_.reset();
  tell_all(Tag::dismissal);
  const auto is_awaited = [](const Rank& rank) { return !rank.gone && !rank.lost; };
  for (Rank& rank : ranks_) rank.last_heard = listened_;
  for (auto rank = ranks_.begin() + 1;
       (rank = std::find_if(rank, ranks_.end(), is_awaited)) != ranks_.end();) {
    if (const std::optional<Message> message = world_.wait_for(0.1)) {
      hear_from(message->rank);
      if (message->tag == Tag::farewell) ranks_[message->rank].gone = true;
    }
    give_up_silent_ranks();
  }
  return std::all_of(ranks_.begin() + 1, ranks_.end(), [](const Rank& rank) { return rank.gone; });
}

void RankWorkers::tell_all(Tag tag, const std::string& bytes) {
  for (int rank = 1; rank < world_.size(); ++rank) world_.send(rank, tag, bytes);
}

void RankWorkers::brief(const Briefing& briefing, const Models& models) {
  own_pool_.reset();
  own_pool_ = std::make_unique<ThreadPool>(Runner(briefing, models), own_threads_);
  tell_all(Tag::briefing, to_bytes(Orders{threads_, ++round_, term_ / pulses_within_patience, briefing}));
  seats_.assign(size(), Seat::idle);
  returned_.clear();
  newcomers_.clear();
  patience_ = term_;
  for (Rank& rank : ranks_) rank.last_heard = listened_;
}

std::size_t RankWorkers::size() const { return first_worker(world_.size()); }

void RankWorkers::send(std::size_t worker, Bundle bundle) {
  if (worker < own_threads_) {
    own_pool_->send(worker, std::move(bundle));
    return;
  }
  const std::size_t remote = worker - own_threads_;
  const std::size_t rank = 1 + remote / threads_;
  seats_[worker] = ranks_[rank].lost ? Seat::withdrawn : Seat::busy;
  if (ranks_[rank].lost) {
    returned_.push_back({.worker = worker, .fate = Fate::leaves});
    return;
  }
  world_.send(static_cast<int>(rank), Tag::bundle,
              to_bytes(ForThread<Bundle>{round_, remote % threads_, std::move(bundle)}));
}

std::optional<Delivery> RankWorkers::receive(double seconds) {
  give_up_silent_ranks();
  if (!returned_.empty()) {
    Delivery delivery = std::move(returned_.front());
    returned_.pop_front();
    return delivery;
  }
  const Stopwatch waiting;
  double pause = 0;
  do {
    if (std::optional<Delivery> delivery = own_pool_->receive(pause)) return delivery;
    if (const std::optional<Message> message = world_.poll()) {
      if (std::optional<Delivery> delivery = take(*message)) return delivery;
      if (message->tag == Tag::stop) break;
      pause = 0;
    } else {
      pause = masters_pause(quiet_.seconds());
    }
  } while (waiting.seconds() < seconds);
  return std::nullopt;
}

std::optional<Delivery> RankWorkers::take(const Message& message) {
  hear_from(message.rank);
  wants_stop_ = wants_stop_ || message.tag == Tag::stop;
  if (message.tag != Tag::report) return std::nullopt;
  quiet_ = {};
  auto report = from_bytes<ForThread<Report>>(message.bytes);
  if (report.round != round_) return std::nullopt;
  const std::size_t worker = first_worker(message.rank) + report.thread;
  if (std::exchange(seats_[worker], Seat::idle) == Seat::busy)
    return Delivery{worker, std::move(report.content)};
  newcomers_.push_back(worker);  // Its bundle has gone to another.
  return std::nullopt;
}

void RankWorkers::hear_from(int rank) {
  ranks_[rank].last_heard = listened_;
  if (!std::exchange(ranks_[rank].lost, false) || seats_.empty()) return;
  for (std::size_t worker = first_worker(rank); worker < first_worker(rank + 1); ++worker) {
    if (seats_[worker] != Seat::withdrawn) continue;
    seats_[worker] = Seat::idle;
    newcomers_.push_back(worker);
  }
}

// While the master is frozen, or busy with the store, it hears nobody; that time hardly counts.
void RankWorkers::give_up_silent_ranks() {
  constexpr double check_seconds = 0.1;
  if (since_check_.seconds() < check_seconds) return;
  listened_ += std::min(std::exchange(since_check_, {}).seconds(), 3 * check_seconds);
  for (int number = 1; number < world_.size(); ++number) {
    Rank& rank = ranks_[number];
    if (rank.lost || rank.gone || listened_ - rank.last_heard < patience_) continue;
    rank.lost = true;
    warn(fmt::format("rank {} on {} has been silent for {}; going on without it", number, rank.host,
                     format_duration(patience_)));
    for (std::size_t worker = first_worker(number);
         worker < std::min(first_worker(number + 1), seats_.size()); ++worker) {
      if (seats_[worker] != Seat::busy) continue;
      seats_[worker] = Seat::written_off;
      returned_.push_back({.worker = worker, .fate = Fate::lost});
    }
  }
}

void RankWorkers::stop() {
  own_pool_->stop();
  tell_all(Tag::stop);
  patience_ = std::min(term_, patience_when_stopping);
  for (Rank& rank : ranks_) rank.last_heard = listened_;
}

void serve(World& world, const Models& models, StopToken signalled) {
  world.send(0, Tag::greeting, host_name());
  for (Message message = world.wait(); message.tag == Tag::briefing;) {
    auto orders = from_bytes<Orders>(message.bytes);
    ThreadPool pool(Runner(std::move(orders.briefing), models), orders.threads);
    message = pass_messages(world, pool, orders, signalled);
  }
  world.send(0, Tag::farewell);
}

}  // namespace etasweep::mpi
