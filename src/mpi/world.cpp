#include "mpi/world.hpp"

#include <mpi.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <list>
#include <thread>

#include "core/clock.hpp"
#include "core/error.hpp"

namespace etasweep::mpi {
namespace {

void sleep_for(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

}  // namespace

struct World::Outbox {
  struct Letter {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };
  std::list<Letter> letters;

  void drop_sent() {
    letters.remove_if([](Letter& letter) {
      int sent = 0;
      MPI_Test(&letter.request, &sent, MPI_STATUS_IGNORE);
      return sent != 0;
    });
  }
};

World::World() : outbox_(std::make_unique<Outbox>()) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
}

World::~World() {
  for (outbox_->drop_sent(); is_sending(); outbox_->drop_sent()) sleep_for(1e-4);
  MPI_Finalize();
}

bool World::is_sending() const { return !outbox_->letters.empty(); }

void World::send(int rank, Tag tag, std::string bytes) {
  if (bytes.size() > static_cast<std::size_t>(std::numeric_limits<int>::max())) {
    throw IoError("a result of over 2 GB cannot be sent between ranks; record fewer times");
  }
  Outbox::Letter& letter = outbox_->letters.emplace_back(Outbox::Letter{.bytes = std::move(bytes)});
  MPI_Isend(letter.bytes.data(), static_cast<int>(letter.bytes.size()), MPI_BYTE, rank, static_cast<int>(tag),
            MPI_COMM_WORLD, &letter.request);
}

// The first probe may only move a message from the network into MPI's queue, where the second finds it.
std::optional<Message> World::poll() {
  outbox_->drop_sent();
  int found = 0;
  MPI_Status status;
  for (int probe = 0; probe < 2 && found == 0; ++probe)
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
  if (found == 0) return std::nullopt;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  Message message{status.MPI_SOURCE, static_cast<Tag>(status.MPI_TAG),
                  std::string(static_cast<std::size_t>(size), '\0')};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(message.bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
            &request);
  // A long message needs its sender's help, and the sender may be waiting for this very core.
  const Stopwatch receiving;
  for (int received = 0; MPI_Test(&request, &received, MPI_STATUS_IGNORE), received == 0;) {
    if (receiving.seconds() > 2e-4) sleep_for(2e-5);
  }
  return message;
}

Message World::wait() {
  for (const Stopwatch quiet;; sleep_for(polling_pause(quiet.seconds(), 0.01))) {
    if (std::optional<Message> message = poll()) return *message;
  }
}

void World::abort(int status) {
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

double polling_pause(double quiet_seconds, double longest, double divisor) {
  return std::clamp(quiet_seconds / divisor, 2e-5, longest);
}

}  // namespace etasweep::mpi
