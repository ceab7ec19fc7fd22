// The master's own workers, and those of every invocation that has joined it. To the master, each bundle that
// a member has room for is a worker that comes, answers once, and leaves.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "join/letters.hpp"
#include "lease/lease.hpp"

namespace etasweep::joining {

struct LeaderSetting {
  std::string folder;
  Keys keys;
  Times times;
  double term = lease::term_seconds();
  std::function<void(const std::string& introduction)> welcome = [](const std::string&) {};
  std::function<void(const std::string&)> tell = [](const std::string&) {};
};

class Leader final : public Workers {
 public:
  /// Reads the cards that are there already.
  Leader(lease::Site& site, LeaderSetting setting, Workers& own);
  Leader(const Leader&) = delete;
  Leader& operator=(const Leader&) = delete;
  ~Leader() override;

  std::size_t size() const override { return own_size_; }
  void send(std::size_t worker, Bundle bundle) override;
  std::optional<Delivery> receive(double seconds) override;

  /// The members go on with what they hold, for the next leader.
  void stop() override;
  bool wants_stop() const override { return own_.wants_stop(); }
  std::vector<std::size_t> take_newcomers() override;
  Crowd crowd() const override { return {own_size_ + seats_, period()}; }
  std::vector<Task> inherited_tasks() const override;
  std::size_t adopt(std::size_t index, std::uint32_t point) override;

  /// Once the sweep is published: tells the members, waits a little for them to leave, and clears the folder.
  void conclude(std::uint64_t failed_points);

 private:
  struct Loan {
    std::size_t worker = 0;
    std::optional<std::uint32_t> point;  // Of an adopted task, by our own numbering.
  };
  struct Guest {
    std::string name;
    std::unique_ptr<lease::Sheet> sheet;
    Card card;  // The last that was whole, without its reports.
    lease::Silence silence;
    double due = 0;
    bool welcomed = false;
    bool unreachable = false;  // As when its files belong to another user.
    double room = 0;
    std::optional<std::size_t> offered;  // The worker that stands ready for its next bundle.
    std::vector<Order> unreceived;
    std::map<BundleId, Loan> loans;
    std::vector<BundleId> settled;
  };
  struct Inherited {
    std::string guest;
    BundleId id;
    Task task;
  };

  double period() const { return period_for(guests_.size()); }
  void list_guests();
  std::optional<std::string> read_card(const std::string& name);
  bool visit(Guest& guest);
  void take_answers(Guest& guest, Card& card);
  void offer(Guest& guest);
  void write_orders(Guest& guest, Orders orders = {});
  void recall_loans(Guest& guest, Fate fate);
  void dismiss(const std::string& name, Fate fate);
  std::size_t new_worker();

  lease::Site& site_;
  LeaderSetting setting_;
  Workers& own_;
  std::size_t own_size_;
  std::uint64_t id_;
  std::string name_;
  Hash128 times_key_;
  std::uint64_t beat_ = 0;
  std::uint64_t serial_ = 0;
  std::size_t seats_ = 0;
  std::map<std::string, Guest> guests_;
  std::deque<std::string> round_;  // By when they are due.
  std::string just_visited_;       // Its orders wait until the master has dealt with its card.
  double next_listing_ = 0;
  std::vector<Inherited> inherited_;
  std::map<std::size_t, std::string> offers_;
  std::vector<std::size_t> newcomers_;
  std::vector<std::size_t> free_workers_;
  std::size_t next_worker_;
  std::deque<Delivery> deliveries_;
  bool stopped_ = false;
};

}  // namespace etasweep::joining
