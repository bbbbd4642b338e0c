#include "common/threads.hpp"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

namespace zfree {
namespace {

constexpr std::chrono::milliseconds kPollInterval{40};

// Unwinds a worker because another one failed.
struct Stopped {};

}  // namespace

Job::Job(int threads, Poll poll)
    : threads_(threads), poll_(std::move(poll)), next_poll_(Clock::now() + kPollInterval) {}

void Job::advance(int64_t units) {
  if (units != 0) unreported_ += units;
  if (stopping_) throw Stopped{};
  if (std::this_thread::get_id() != owner_ || Clock::now() < next_poll_) return;
  poll_(unreported_.exchange(0));
  next_poll_ = Clock::now() + kPollInterval;
}

void Job::run(int64_t workers, const std::function<void(int)>& work) {
  std::mutex mutex;
  std::condition_variable finished_one;
  size_t finished = 0;
  std::exception_ptr first_error;
  const auto guarded = [&](auto&& action) {
    try {
      action();
    } catch (...) {
      if (!stopping_.exchange(true)) first_error = std::current_exception();
    }
  };

  std::vector<std::thread> helpers;
  guarded([&] {
    for (int worker = 1; worker < std::min<int64_t>(workers, threads_); ++worker) {
      helpers.emplace_back([&, worker] {
        guarded([&] { work(worker); });
        const std::lock_guard lock(mutex);
        ++finished;
        finished_one.notify_one();
      });
    }
    if (workers > 0) work(0);
    const auto all_finished = [&] {
      std::unique_lock lock(mutex);
      return finished_one.wait_for(lock, kPollInterval, [&] { return finished == helpers.size(); });
    };
    while (!all_finished()) advance();
  });
  for (std::thread& helper : helpers) helper.join();
  stopping_ = false;
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace zfree
