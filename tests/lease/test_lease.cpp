#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <random>

#include "lease/lease.hpp"
#include "support/catch.hpp"
#include "support/scratch_folder.hpp"
#include "support/simulated_site.hpp"

using namespace etasweep;
using lease::Lease;
using testing::FileServer;
using testing::SimulatedHost;

namespace {

constexpr double term = 20;

}  // namespace

TEST_CASE("a lease passes on once its holder has been silent for the term, whatever the clocks say") {
  FileServer server;
  SimulatedHost first(server, "first");
  SimulatedHost second(server, "second", 1e6);
  Lease held(first, "lock", term);
  Lease wanted(second, "lock", term);
  REQUIRE(held.try_take(1));
  CHECK_FALSE(held.was_seized());
  for (; server.now < 100; ++server.now) {
    REQUIRE(held.renew());
    REQUIRE_FALSE(wanted.try_take(1));
  }
  CHECK(wanted.rival_is_alive());
  CHECK(wanted.rival() == "process 1 on first");
  while (!wanted.try_take(1)) ++server.now;
  CHECK(server.now == 99 + term);
  CHECK(wanted.was_seized());
  CHECK_FALSE(held.renew());
  CHECK(wanted.renew());
  CHECK(server.files.size() == 1);
}

TEST_CASE("an observer that was itself frozen does not count that time as silence") {
  FileServer server;
  SimulatedHost host(server, "host");
  Lease held(host, "lock", term);
  Lease wanted(host, "lock", term);
  REQUIRE(held.try_take(1));
  REQUIRE_FALSE(wanted.try_take(1));
  server.now += 1000;
  CHECK_FALSE(wanted.try_take(1));
}

TEST_CASE("of those that race for a dead holder's lease one wins, wherever they overtake each other") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    FileServer server;
    std::deque<SimulatedHost> hosts;
    std::deque<Lease> leases;
    for (int i = 0; i < 5; ++i)
      leases.emplace_back(hosts.emplace_back(server, std::to_string(i)), "lock", term);
    REQUIRE(leases[0].try_take(1));
    for (; server.now < term; ++server.now) {
      for (std::size_t i = 1; i < leases.size(); ++i) leases[i].try_take(1);
    }
    int winners = 0;
    std::size_t next = 1;
    const auto race = [&] { winners += next < leases.size() && leases[next++].try_take(1) ? 1 : 0; };
    for (SimulatedHost& host : hosts) {
      host.before_operation = [&] {
        if (random() % 4 == 0) race();
      };
    }
    while (next < leases.size()) race();
    REQUIRE(winners == 1);
    REQUIRE(server.files.size() == 1);
    for (SimulatedHost& host : hosts) host.before_operation = [] {};
  }
}

TEST_CASE("a successor that dies in the act is succeeded in turn") {
  struct Death {};
  const int fatal_operation = GENERATE(1, 2, 3, 4, 5);
  FileServer server;
  SimulatedHost host(server, "host");
  SimulatedHost doomed(server, "doomed");
  Lease held(host, "lock", term);
  Lease second(doomed, "lock", term);
  Lease third(host, "lock", term);
  REQUIRE(held.try_take(1));
  for (; server.now < term; ++server.now) second.try_take(1);
  doomed.before_operation = [&, count = 0]() mutable {
    if (++count == fatal_operation) throw Death();
  };
  CHECK_THROWS_AS(second.try_take(1), Death);
  while (!third.try_take(1)) REQUIRE(++server.now <= 3 * term);
  CHECK(server.files.size() == 1);
}

TEST_CASE("on its own host, the lease of a killed process passes on at once") {
  const testing::ScratchFolder folder;
  const pid_t child = ::fork();
  if (child == 0) {
    Lease held(lease::this_site(), folder / "lock", 1e6);
    held.try_take(1);
    std::raise(SIGSTOP);
    std::_Exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, WUNTRACED);
  Lease wanted(lease::this_site(), folder / "lock", 1e6);
  CHECK_FALSE(wanted.try_take(1));
  CHECK(wanted.rival_is_alive());
  ::kill(child, SIGKILL);
  siginfo_t ended{};
  ::waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOWAIT);
  CHECK(wanted.try_take(1));
  ::waitpid(child, &status, 0);
}
