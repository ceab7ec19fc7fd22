#include "mpi/world.hpp"

#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <list>
#include <thread>

#include "core/clock.hpp"
#include "core/error.hpp"
#include "mpi/launcher.hpp"

namespace etasweep::mpi {
namespace {

void sleep_for(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

std::optional<int> known_rank;

// "Open MPI v4.1.4", "MPICH Version: 4.0.2".
std::string library_name() {
  char text[MPI_MAX_LIBRARY_VERSION_STRING] = {};
  int length = 0;
  MPI_Get_library_version(text, &length);
  std::string name(text, std::strcspn(text, ",\n"));
  std::ranges::replace(name, '\t', ' ');
  return name;
}

}  // namespace

struct World::Mail {
  struct Letter {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };
  struct Arrival {
    Message message;
    MPI_Request request = MPI_REQUEST_NULL;
  };
  std::list<Letter> letters;
  std::list<Arrival> arrivals;  // Begun, but their senders have fallen silent.

  std::optional<Message> take_arrived() {
    for (auto arrival = arrivals.begin(); arrival != arrivals.end(); ++arrival) {
      int received = 0;
      MPI_Test(&arrival->request, &received, MPI_STATUS_IGNORE);
      if (received == 0) continue;
      Message message = std::move(arrival->message);
      arrivals.erase(arrival);
      return message;
    }
    return std::nullopt;
  }

  void drop_sent() {
    letters.remove_if([](Letter& letter) {
      int sent = 0;
      MPI_Test(&letter.request, &sent, MPI_STATUS_IGNORE);
      return sent != 0;
    });
  }
};

World::World() : mail_(std::make_unique<Mail>()) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  const std::string mismatch = launcher_mismatch(rank_, size_, library_name());
  known_rank = rank_;
  if (mismatch.empty()) return;
  MPI_Finalize();
  throw InputError(mismatch);
}

World::~World() {
  for (mail_->drop_sent(); is_sending(); mail_->drop_sent()) sleep_for(1e-4);
  MPI_Finalize();
}

bool World::is_sending() const { return !mail_->letters.empty(); }

void World::send(int rank, Tag tag, std::string bytes) {
  if (bytes.size() > static_cast<std::size_t>(std::numeric_limits<int>::max())) {
    throw IoError("a result of over 2 GB cannot be sent between ranks; record fewer times");
  }
  Mail::Letter& letter = mail_->letters.emplace_back(Mail::Letter{.bytes = std::move(bytes)});
  MPI_Isend(letter.bytes.data(), static_cast<int>(letter.bytes.size()), MPI_BYTE, rank, static_cast<int>(tag),
            MPI_COMM_WORLD, &letter.request);
}

// The first probe may only move a message from the network into MPI's queue, where the second finds it.
std::optional<Message> World::poll() {
  mail_->drop_sent();
  if (std::optional<Message> late = mail_->take_arrived()) return late;
  int found = 0;
  MPI_Status status;
  for (int probe = 0; probe < 2 && found == 0; ++probe)
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
  if (found == 0) return std::nullopt;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  Mail::Arrival& arrival = mail_->arrivals.emplace_back();
  arrival.message = {status.MPI_SOURCE, static_cast<Tag>(status.MPI_TAG),
                     std::string(static_cast<std::size_t>(size), '\0')};
  MPI_Irecv(arrival.message.bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
            &arrival.request);
  // A long message needs its sender's help, and the sender may be waiting for this very core. The master does
  // not wait long, since the sender may also be lost.
  const Stopwatch receiving;
  for (int received = 0; MPI_Test(&arrival.request, &received, MPI_STATUS_IGNORE), received == 0;) {
    if (rank_ == 0 && receiving.seconds() > 0.2) return std::nullopt;
    if (receiving.seconds() > 2e-4) sleep_for(2e-5);
  }
  Message message = std::move(arrival.message);
  mail_->arrivals.pop_back();
  return message;
}

Message World::wait() { return wait_for(std::numeric_limits<double>::infinity()).value(); }

std::optional<Message> World::wait_for(double seconds) {
  for (const Stopwatch quiet;; sleep_for(polling_pause(quiet.seconds(), 0.01))) {
    if (std::optional<Message> message = poll(); message || quiet.seconds() > seconds) return message;
  }
}

void World::abort(int status) {
  std::thread([status] {  // Where a node is lost, even this may hang.
    sleep_for(10);
    std::_Exit(status);
  })
      .detach();
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

bool reports_for_all() {
  if (launched_without_mpi()) return environment_number("SLURM_PROCID").value_or(0) == 0;
  try {
    if (!known_rank && launched_with_mpi()) const World world;
  } catch (const InputError&) {
    return true;
  }
  return known_rank.value_or(0) == 0;
}

double polling_pause(double quiet_seconds, double longest, double divisor) {
  return std::clamp(quiet_seconds / divisor, 2e-5, longest);
}

}  // namespace etasweep::mpi
