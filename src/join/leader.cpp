#include "join/leader.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "store/journal.hpp"

namespace etasweep::joining {
namespace {

constexpr double least_listing_pause = 0.1;

// Every outcome begins with the numbers of its plan and its point.
std::string renumbered(std::string frames, std::uint32_t point) {
  std::string result;
  JournalReader reader(std::move(frames));
  for (std::optional<Frame> frame = reader.next(0); frame; frame = reader.next(frame->end)) {
    append_frame(result, frame->kind,
                 std::string(frame->record).replace(sizeof point, sizeof point, to_bytes(point)));
  }
  return result;
}

}  // namespace

Leader::Leader(lease::Site& site, LeaderSetting setting, Workers& own)
    : site_(site),
      setting_(std::move(setting)),
      own_(own),
      own_size_(own.size()),
      id_(hash64(site.token())),
      name_(site.self().name()),
      times_key_(hash128(to_bytes(setting_.times))),
      next_worker_(own_size_) {
  list_guests();
  for (const auto& [name, guest] : guests_) {
    std::optional<Card> card = open_letter<Card>(read_card(name).value_or(""));
    if (!card || card->keys.studies != setting_.keys.studies || card->times != times_key_) continue;
    for (Held& held : card->held) {
      if (!held.only_task.empty()) inherited_.push_back({name, held.id, std::move(held.only_task.front())});
    }
  }
}

Leader::~Leader() { site_.remove(setting_.folder); }

std::vector<Task> Leader::inherited_tasks() const {
  std::vector<Task> tasks(inherited_.size());
  std::ranges::transform(inherited_, tasks.begin(), &Inherited::task);
  return tasks;
}

std::size_t Leader::adopt(std::size_t index, std::uint32_t point) {
  const Inherited& task = inherited_.at(index);
  return (guests_.at(task.guest).loans[task.id] = {new_worker(), point}).worker;
}

std::size_t Leader::new_worker() {
  if (free_workers_.empty()) return next_worker_++;
  const std::size_t worker = free_workers_.back();
  free_workers_.pop_back();
  return worker;
}

std::vector<std::size_t> Leader::take_newcomers() {
  for (const std::size_t worker : own_.take_newcomers()) newcomers_.push_back(worker);
  return std::exchange(newcomers_, {});
}

void Leader::offer(Guest& guest) {
  if (guest.room <= 0 || guest.offered) return;
  guest.offered = new_worker();
  offers_[*guest.offered] = guest.name;
  newcomers_.push_back(*guest.offered);
}

void Leader::send(std::size_t worker, Bundle bundle) {
  if (worker < own_size_) {
    own_.send(worker, std::move(bundle));
    return;
  }
  const auto found = guests_.find(offers_.extract(worker).mapped());
  if (found != guests_.end() && found->second.offered == worker) {
    Guest& guest = found->second;
    guest.offered.reset();
    if (guest.room > 0) {
      guest.room -= share_of_room(bundle, period());
      guest.loans[{id_, ++serial_}] = {worker};
      guest.unreceived.push_back({serial_, std::move(bundle)});
      offer(guest);
      return;
    }
  }
  deliveries_.push_back({.worker = worker, .fate = Fate::leaves});
}

std::optional<Delivery> Leader::receive(double seconds) {
  while (deliveries_.empty()) {
    if (stopped_) return own_.receive(seconds);
    if (!newcomers_.empty()) return std::nullopt;
    if (!just_visited_.empty()) {
      write_orders(guests_.at(std::exchange(just_visited_, {})));
      continue;
    }
    const double now = site_.now();
    if (now >= next_listing_) list_guests();
    const double due =
        round_.empty() ? next_listing_ : std::min(next_listing_, guests_.at(round_.front()).due);
    if (now < due) return own_.receive(std::min(seconds, due - now));
    // On a slow file system there is always a visit due, and our own workers must not wait for the last.
    if (std::optional<Delivery> delivery = own_.receive(0)) return delivery;

    const std::string name = round_.front();
    round_.pop_front();
    Guest& guest = guests_.at(name);
    guest.due = now + period();
    if (!visit(guest)) continue;
    round_.push_back(name);
    just_visited_ = name;
    offer(guest);
    if (deliveries_.empty()) return std::nullopt;
  }
  Delivery delivery = std::move(deliveries_.front());
  deliveries_.pop_front();
  free_workers_.push_back(delivery.worker);
  return delivery;
}

void Leader::list_guests() {
  for (const std::string& name : member_names(site_, setting_.folder)) {
    if (guests_.try_emplace(name, Guest{.name = name}).second) round_.push_front(name);
  }
  next_listing_ = site_.now() + std::max(least_listing_pause, period());
}

// No trouble with a member's files may end the sweep. A card that cannot be read is as good as a torn one.
std::optional<std::string> Leader::read_card(const std::string& name) try {
  return site_.read(card_path(setting_.folder, name));
} catch (const IoError&) {
  return "";
}

// False if it has been dismissed.
bool Leader::visit(Guest& guest) {
  // Asked first, so that the card of one that has ended is its last.
  const bool ended = guest.card.beat > 0 && site_.life_of(guest.card.process) == lease::Life::ended;
  const std::optional<std::string> file = read_card(guest.name);
  std::optional<Card> card = open_letter<Card>(file.value_or(""));
  const bool changed = card && card->beat != guest.card.beat;
  const double silence = guest.silence.look(site_.now(), changed, period());
  guest.room = 0;
  if (changed) take_answers(guest, *card);

  const bool silent = silence >= std::max(setting_.term, 3 * guest.card.pause);
  if (!ended && !silent && !guest.card.leaves && (file || guest.card.beat == 0)) return true;
  const bool lost = file && !guest.card.leaves && !guest.loans.empty();
  if (lost) {
    setting_.tell(fmt::format("{} has {}; its share goes to the others", guest.card.process.name(),
                              ended ? "died" : "fallen silent"));
  }
  dismiss(std::string(guest.name), lost ? Fate::lost : Fate::stopped);
  return false;
}

void Leader::take_answers(Guest& guest, Card& card) {
  const bool helps = card.keys.studies == setting_.keys.studies;
  if (helps && !card.introduction.empty() && !std::exchange(guest.welcomed, true))
    setting_.welcome(card.introduction);

  const std::uint64_t received = card.received.leader == id_ ? card.received.serial : 0;
  std::erase_if(guest.unreceived, [&](const Order& order) { return order.serial <= received; });
  std::map<BundleId, Loan> loans;
  guest.room = helps && !guest.unreachable ? card.room_seconds : 0;
  for (const Order& order : guest.unreceived) {
    loans.insert(guest.loans.extract({id_, order.serial}));
    guest.room -= share_of_room(order.bundle, period());
  }
  guest.settled.clear();
  for (Held& held : std::exchange(card.held, {})) {
    auto loan = guest.loans.extract(held.id);
    if (loan && !held.answered) {
      loans.insert(std::move(loan));
      continue;
    }
    if (!loans.contains(held.id)) guest.settled.push_back(held.id);
    if (!loan) continue;
    const auto [worker, point] = loan.mapped();
    if (point) held.report.frames = renumbered(std::move(held.report.frames), *point);
    deliveries_.push_back({worker, std::move(held.report), held.fate});
  }
  recall_loans(guest, Fate::stopped);  // What it has had but no longer holds, a rival leader has settled.
  guest.loans = std::move(loans);
  seats_ += card.seats - guest.card.seats;
  guest.card = std::move(card);
}

void Leader::recall_loans(Guest& guest, Fate fate) {
  for (const auto& [id, loan] : std::exchange(guest.loans, {}))
    deliveries_.push_back({.worker = loan.worker, .fate = fate});
}

void Leader::dismiss(const std::string& name, Fate fate) {
  Guest& guest = guests_.at(name);
  recall_loans(guest, fate);
  seats_ -= guest.card.seats;
  guests_.erase(name);
  site_.remove(orders_path(setting_.folder, name));
  site_.remove(card_path(setting_.folder, name));
}

void Leader::write_orders(Guest& guest, Orders orders) try {
  if (guest.card.beat == 0 || guest.unreachable) return;
  if (!guest.sheet) guest.sheet = site_.open(orders_path(setting_.folder, guest.name));
  orders.leader = id_;
  orders.leader_name = name_;
  orders.keys = setting_.keys;
  orders.beat = ++beat_;
  orders.period = period();
  orders.workers = own_size_ + seats_;
  if (guest.card.keys.studies == setting_.keys.studies && guest.card.times != times_key_)
    orders.times = setting_.times;
  orders.bundles = guest.unreceived;
  orders.settled = guest.settled;
  if (guest.sheet && !guest.sheet->write(sealed(to_bytes(orders)))) guest.sheet.reset();
} catch (const IoError& error) {
  setting_.tell(fmt::format("{} cannot join: {}", guest.card.process.name(), error.what()));
  guest.unreachable = true;
  guest.room = 0;
  guest.unreceived.clear();
  recall_loans(guest, Fate::leaves);
}

void Leader::stop() {
  own_.stop();
  stopped_ = true;
  for (auto& [name, guest] : guests_) {
    if (guest.loans.empty()) continue;
    if (auto card = open_letter<Card>(read_card(name).value_or(""))) {
      card->introduction.clear();
      take_answers(guest, *card);
    }
    recall_loans(guest, Fate::leaves);
  }
}

void Leader::conclude(std::uint64_t failed_points) {
  list_guests();
  const double pause = period();
  const double end = site_.now() + std::max(setting_.term / 2, 2 * pause);
  std::set<std::string> told;
  while (!guests_.empty()) {
    std::vector<std::string> done;
    for (auto& [name, guest] : guests_) {
      const std::optional<std::string> file = read_card(name);
      std::optional<Card> card = open_letter<Card>(file.value_or(""));
      if (card) guest.card = std::move(*card);
      if (!file || guest.card.leaves || guest.unreachable || site_.now() > end ||
          site_.life_of(guest.card.process) == lease::Life::ended ||
          (card && guest.card.keys.job != setting_.keys.job)) {
        done.push_back(name);
      } else if (card && told.insert(name).second) {
        guest.unreceived.clear();
        write_orders(guest, {.concluded = true, .failed_points = failed_points});
        guest.sheet.reset();
      }
    }
    for (const std::string& name : done) dismiss(name, Fate::leaves);
    if (!guests_.empty()) site_.sleep(pause);
  }
}

}  // namespace etasweep::joining
