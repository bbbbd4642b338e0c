// Keeps a Job's threads at hand between loops. A product with M takes some ten microseconds, which
// is less than starting a thread.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

#include "common/threads.hpp"

namespace zfree::graph {

class Crew {
 public:
  using Work = std::function<void(int64_t task, int worker)>;

  // Runs lead(crew) on this thread, while up to `workers` − 1 others wait for its loops.
  static void gather(Job& job, int64_t workers, const std::function<void(Crew&)>& lead);

  int workers() const { return static_cast<int>(shares_.size()); }
  Job& job() const { return job_; }

  // Runs work(task, worker) for each task < tasks. A worker gets the same tasks from one loop to
  // the next, so their data stay in its cache; when it runs out, it takes those that others have
  // left. `cost` is about the number of multiply-adds in all: a cheap loop stays on this thread.
  void for_each(int64_t tasks, double cost, const Work& work);

 private:
  struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };

  Crew(Job& job, int workers) : job_(job), shares_(workers) {}
  void call();
  void help(int worker);
  void take_tasks(int worker);

  Job& job_;
  std::vector<Share> shares_;
  const Work* work_ = nullptr;
  std::exception_ptr error_;
  std::atomic<bool> failed_{false};
  std::atomic<bool> open_{false};  // whether a helper may join the current loop
  std::atomic<int> busy_{0};
  std::atomic<bool> dismissed_{false};
  std::mutex mutex_;
  std::condition_variable alarm_;
  std::atomic<int> asleep_{0};
  alignas(64) std::atomic<int> round_{0};
};

}  // namespace zfree::graph
