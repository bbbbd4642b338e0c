// All of the project's threading: starting workers, reporting progress, and stopping early.
//
// Threads are started and joined inside each call. A pool, or OpenMP, would hang in a forked child.
// The calling thread is worker 0, so a one-thread job starts no thread at all.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <thread>

namespace zfree {

class Job {
 public:
  // Called on the thread that made the job, some 25 times a second, with the units of work done
  // since the last call. It throws to cancel the job.
  using Poll = std::function<void(int64_t newly_done)>;

  Job(int threads, Poll poll);

  int threads() const { return threads_; }

  // Counts work, and throws if the job should stop. Call it every few milliseconds from each
  // worker, and from long serial code. It costs a reading of the clock.
  void advance(int64_t units = 0);

  // Runs work(worker) for each worker < min(workers, threads()). The first exception stops the
  // others, and is rethrown after all have joined.
  void run(int64_t workers, const std::function<void(int worker)>& work);

  // Runs work(task, worker) for each task < tasks. Tasks start in order.
  template <class Work>
  void for_each(int64_t tasks, Work&& work) {
    std::atomic<int64_t> next{0};
    run(tasks, [&](int worker) {
      for (int64_t task; (task = next++) < tasks; advance()) work(task, worker);
    });
  }

 private:
  using Clock = std::chrono::steady_clock;

  const int threads_;
  const Poll poll_;
  const std::thread::id owner_ = std::this_thread::get_id();
  Clock::time_point next_poll_;
  std::atomic<int64_t> unreported_{0};
  std::atomic<bool> stopping_{false};
};

}  // namespace zfree
