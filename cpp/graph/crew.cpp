#include "graph/crew.hpp"

namespace zfree::graph {
namespace {

constexpr double kWorthSharing = 1e5;
constexpr std::chrono::microseconds kStayAwake{300};
constexpr std::chrono::milliseconds kNap{100};

}  // namespace

void Crew::gather(Job& job, int64_t workers, const std::function<void(Crew&)>& lead) {
  Crew crew(job, static_cast<int>(std::clamp<int64_t>(workers, 1, job.threads())));
  job.run(crew.workers(), [&](int worker) {
    if (worker > 0) return crew.help(worker);
    struct Dismissal {
      Crew& crew;
      ~Dismissal() {
        crew.dismissed_ = true;
        crew.call();
      }
    } on_any_exit{crew};
    lead(crew);
  });
}

void Crew::for_each(int64_t tasks, double cost, const Work& work) {
  if (workers() == 1 || cost < kWorthSharing) {
    for (int64_t task = 0; task < tasks; ++task) {
      work(task, 0);
      if (cost >= kWorthSharing) job_.advance();
    }
    return;
  }
  for (int worker = 0; worker < workers(); ++worker) {
    shares_[worker].next = tasks * worker / workers();
    shares_[worker].end = tasks * (worker + 1) / workers();
  }
  work_ = &work;
  open_ = true;
  call();
  take_tasks(0);
  open_ = false;
  while (busy_ > 0) std::this_thread::yield();
  if (failed_) std::rethrow_exception(error_);
}

void Crew::call() {
  ++round_;
  if (asleep_ == 0) return;
  const std::lock_guard lock(mutex_);
  alarm_.notify_all();
}

void Crew::help(int worker) {
  using Clock = std::chrono::steady_clock;
  for (int seen = 0; !dismissed_;) {
    for (const auto bedtime = Clock::now() + kStayAwake; round_ == seen;) {
      if (Clock::now() < bedtime) {
        std::this_thread::yield();
      } else {
        std::unique_lock lock(mutex_);
        ++asleep_;
        alarm_.wait_for(lock, kNap, [&] { return round_ != seen; });
        --asleep_;
        job_.advance();  // throws if the Job failed before the leader began
      }
    }
    seen = round_;
    ++busy_;
    if (open_) take_tasks(worker);
    --busy_;
  }
}

void Crew::take_tasks(int worker) {
  try {
    for (int turn = 0; turn < workers(); ++turn) {
      Share& share = shares_[(worker + turn) % workers()];
      for (int64_t task; !failed_ && (task = share.next++) < share.end;) {
        (*work_)(task, worker);
        if (worker == 0) job_.advance();
      }
    }
  } catch (...) {
    if (!failed_.exchange(true)) error_ = std::current_exception();
  }
}

}  // namespace zfree::graph
