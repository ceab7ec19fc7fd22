#include "join/member.hpp"

#include <cmath>
#include <utility>

namespace etasweep::joining {

Member::Member(lease::Site& site, MemberSetting setting, lease::Lease& lease)
    : site_(site),
      setting_(std::move(setting)),
      lease_(lease),
      card_{.process = site.self(), .keys = setting_.keys, .introduction = setting_.introduction},
      last_heard_(site.now()) {}

Member::News Member::step(double seconds) {
  const double now = site_.now();
  if (now >= due_) return exchange();
  seconds = std::min(seconds, due_ - now);
  if (workers_ == nullptr) {
    site_.sleep(seconds);
    return News::none;
  }
  if (std::optional<Delivery> delivery = workers_->receive(seconds)) take(std::move(*delivery));
  start_waiting_bundles();
  return workers_->wants_stop() ? News::stop : News::none;
}

Member::News Member::exchange() {
  const double now = site_.now();
  const std::optional<std::string> file =
      sheet_ ? site_.read(orders_path(setting_.folder, name_)) : std::nullopt;
  std::optional<Orders> orders = open_letter<Orders>(file.value_or(""));
  if (orders && last_orders_ != BundleId{orders->leader, orders->beat}) {
    last_heard_ = now;
    if (const News news = obey(*orders); news != News::none) return news;
  }
  // The leader may be long in loading or publishing, and many may be waiting for it.
  const double silence = now - last_heard_;
  card_.pause = std::max(period_, std::min(silence / 4, setting_.term / 3));
  due_ = now + card_.pause;
  if (silence > 1.5 * period_ && lease_.try_take(card_.pause)) return News::leads;

  if (!file) enrol();  // For the first time, or because a leader has given us up.
  while (!waiting_.empty() && now - waiting_.front().since > 2 * horizon_for(period_)) {
    answer(waiting_.front().id, {},
           Fate::leaves);  // It is stuck behind bundles that take longer than expected.
    waiting_.pop_front();
  }
  start_waiting_bundles();
  card_.seats = workers_ != nullptr ? idle_.size() + running_.size() : setting_.seats;
  card_.room_seconds = room_seconds();
  write_card();
  return News::none;
}

Member::News Member::obey(Orders& orders) {
  const bool helps = orders.keys.studies == setting_.keys.studies;
  if (orders.leader != last_orders_.leader && !orders.concluded) setting_.follow(orders.leader_name, helps);
  last_orders_ = {orders.leader, orders.beat};
  period_ = orders.period;
  if (orders.concluded && orders.keys.job == setting_.keys.job) {
    concluded_ = true;
    failed_points_ = orders.failed_points;
    return News::concluded;
  }
  std::ranges::sort(orders.settled);
  const auto is_settled = [&](const auto& item) {
    return std::ranges::binary_search(orders.settled, item.id);
  };
  std::erase_if(card_.held, is_settled);
  std::erase_if(waiting_, is_settled);
  if (!helps || orders.concluded) return News::none;

  if (const Hash128 times = hash128(to_bytes(orders.times)); !orders.times.empty() && times != card_.times) {
    if (workers_ != nullptr) return News::unsuited;
    workers_ = &setting_.brief(orders.times, orders.workers);
    card_.times = times;
    for (std::size_t worker = workers_->size(); worker-- > 0;) idle_.push_back(worker);
  }
  card_.introduction.clear();
  if (card_.received.leader != orders.leader) card_.received = {orders.leader, 0};
  for (auto& [serial, bundle] : orders.bundles) {
    if (serial <= card_.received.serial) continue;
    card_.received.serial = serial;
    if (std::ranges::find(card_.held, card_.received, &Held::id) != card_.held.end()) continue;
    card_.held.push_back({card_.received, bundle.tasks.size() == 1 ? bundle.tasks : std::vector<Task>()});
    waiting_.push_back({card_.received, std::move(bundle), site_.now()});
  }
  return News::none;
}

// The orders are made here too, so that no host ever looks for a file before it exists: NFS remembers that.
void Member::enrol() {
  withdraw();
  name_ = site_.token();
  card_.received = {};
  site_.make_folder(setting_.folder);
  if (site_.create(orders_path(setting_.folder, name_)))
    sheet_ = site_.create(card_path(setting_.folder, name_));
}

void Member::withdraw() {
  sheet_.reset();
  if (name_.empty()) return;
  site_.remove(card_path(setting_.folder, name_));
  site_.remove(orders_path(setting_.folder, name_));
}

void Member::write_card() {
  ++card_.beat;
  if (sheet_ && !sheet_->write(sealed(to_bytes(card_)))) sheet_.reset();
}

void Member::start_waiting_bundles() {
  if (workers_ == nullptr) return;
  for (const std::size_t worker : workers_->take_newcomers()) idle_.push_back(worker);
  for (; !idle_.empty() && !waiting_.empty(); idle_.pop_back(), waiting_.pop_front()) {
    Waiting& next = waiting_.front();
    running_[idle_.back()] = {next.id, site_.now() + next.bundle.expected_seconds};
    workers_->send(idle_.back(), std::move(next.bundle));
  }
}

void Member::take(Delivery delivery) {
  if (delivery.fate == Fate::stays) idle_.push_back(delivery.worker);
  for (const TaskProgress& task : delivery.report.tasks) {
    runs_done_ += task.runs_done;
    theories_done_ += task.theory_done;
  }
  const Fate fate = delivery.fate == Fate::lost ? Fate::lost : (card_.leaves ? Fate::stopped : Fate::leaves);
  answer(running_.extract(delivery.worker).mapped().id, std::move(delivery.report), fate);
}

void Member::answer(BundleId id, Report report, Fate fate) {
  const auto held = std::ranges::find(card_.held, id, &Held::id);
  if (held == card_.held.end()) return;  // It has gone to another meanwhile.
  held->answered = true;
  held->fate = fate;
  held->report = std::move(report);
}

// A bundle that is late is taken to be as late again.
double Member::room_seconds() const {
  const double horizon = horizon_for(period_);
  double room = horizon * static_cast<double>(workers_ != nullptr ? idle_.size() : setting_.seats);
  const double now = site_.now();
  for (const auto& [worker, running] : running_)
    room += std::max(0.0, horizon - std::abs(running.expected_end - now));
  for (const Waiting& waiting : waiting_) room -= share_of_room(waiting.bundle, period_);
  return room;
}

void Member::leave() {
  card_.leaves = true;
  if (workers_ != nullptr) workers_->stop();
  while (!running_.empty()) {
    if (std::optional<Delivery> delivery = workers_->receive(least_period)) take(std::move(*delivery));
  }
  std::erase_if(card_.held, [](const Held& held) { return !held.answered; });
  if (concluded_ || card_.held.empty()) {
    withdraw();
    site_.remove(setting_.folder);
    return;
  }
  write_card();
  sheet_.reset();
}

}  // namespace etasweep::joining
