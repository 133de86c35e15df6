#include "analysis/studies/study_feed.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "analysis/studies/study_run.h"

namespace quarry {
namespace {

class StudyFeed : public Feed<v1::RunStudyResponse>,
                  public std::enable_shared_from_this<StudyFeed> {
 public:
  using Message = std::shared_ptr<const v1::RunStudyResponse>;

  StudyFeed(Scheduler& scheduler, const SizeLimits& limits, RunRoom room)
      : scheduler_(scheduler), limits_(limits), room_(std::move(room)) {}

  void Start(v1::Study study, std::vector<int> done) {
    scheduler_.PostBackground(
        [self = shared_from_this(), study = std::move(study), done = std::move(done)] {
          const absl::Status planned = self->Plan(study, done);
          if (!planned.ok()) self->End(planned);
        });
  }

  void Next(Reply<Message> reply) override {
    std::unique_lock lock(mutex_);
    waiting_ = std::move(reply);
    Deliver(lock);
  }

  void Close() override { End(absl::CancelledError()); }

 private:
  absl::Status Plan(const v1::Study& study, const std::vector<int>& done) {
    QUARRY_ASSIGN_OR_RETURN(plan_, StudyPlan::Create(study, limits_));
    std::vector<bool> wanted(plan_->run_count(), true);
    for (const int index : done) {
      if (index >= 0 && index < plan_->run_count()) wanted[index] = false;
    }
    for (int index = 0; index < plan_->run_count(); ++index) {
      if (wanted[index]) to_do_.push_back(index);
    }
    QUARRY_ASSIGN_OR_RETURN(const int workers, ClaimRoom());
    workers_ = workers;
    Publish(nullptr);
    for (int i = 0; i < workers; ++i) Continue(nullptr);
    return absl::OkStatus();
  }

  // Returns for how many runs at once.
  absl::StatusOr<int> ClaimRoom() {
    // Together, the runs stay within the memory that one session may have.
    const size_t most =
        std::clamp<size_t>(std::min(limits_.memory_bytes / plan_->run_memory(), to_do_.size()), 1,
                           scheduler_.threads());
    const std::lock_guard lock(mutex_);
    while (!ended_ && claims_.size() < most) {
      absl::StatusOr<std::shared_ptr<void>> claim = room_(plan_->run_memory());
      if (!claim.ok() && claims_.empty()) return WithContext(claim.status(), "a run of the study");
      if (!claim.ok()) break;
      claims_.push_back(*std::move(claim));
    }
    return claims_.size();
  }

  void Continue(std::shared_ptr<StudyRun> run) {
    scheduler_.PostBackground(
        [self = shared_from_this(), run = std::move(run)] { self->Work(run); });
  }

  // One slice of one worker, which takes the next run if it has none.
  void Work(std::shared_ptr<StudyRun> run) {
    if (ended_) return;
    if (run == nullptr) {
      const size_t next = taken_++;
      if (next >= to_do_.size()) return --workers_ == 0 ? End(absl::OkStatus()) : void();
      absl::StatusOr<StudyRun> created = StudyRun::Create(*plan_, to_do_[next]);
      if (!created.ok()) return End(created.status());
      run = std::make_shared<StudyRun>(*std::move(created));
    }
    run->Advance(Scheduler::Clock::now() + Scheduler::kSlice);
    if (run->done()) Publish(&run->result());
    Continue(run->done() ? nullptr : run);
  }

  void Publish(const v1::StudyRun* run) {
    auto response = std::make_shared<v1::RunStudyResponse>();
    response->set_total_runs(plan_->run_count());
    if (run != nullptr) *response->mutable_run() = *run;
    std::unique_lock lock(mutex_);
    if (!ended_) ready_.push_back(std::move(response));
    Deliver(lock);
  }

  void End(const absl::Status& status) {
    std::unique_lock lock(mutex_);
    if (!ended_.exchange(true)) {
      ending_ = status;
      claims_.clear();
    }
    Deliver(lock);
  }

  void Deliver(std::unique_lock<std::mutex>& lock) {
    if (!waiting_ || (ready_.empty() && !ended_)) return;
    absl::StatusOr<Message> next = Message();
    if (!ready_.empty()) {
      next = std::move(ready_.front());
      ready_.pop_front();
    } else if (!ending_.ok()) {
      next = ending_;
    }
    const Reply<Message> reply = std::exchange(waiting_, nullptr);
    lock.unlock();
    reply(std::move(next));
  }

  Scheduler& scheduler_;
  const SizeLimits limits_;
  const RunRoom room_;
  // Both are fixed before any worker starts.
  std::optional<StudyPlan> plan_;
  std::vector<int> to_do_;
  std::atomic<size_t> taken_{0};
  std::atomic<int> workers_{0};

  std::mutex mutex_;
  std::atomic<bool> ended_{false};
  absl::Status ending_;
  std::vector<std::shared_ptr<void>> claims_;
  std::deque<Message> ready_;
  Reply<Message> waiting_;
};

}  // namespace

std::shared_ptr<Feed<v1::RunStudyResponse>> StartStudy(v1::Study study, std::vector<int> done,
                                                       Scheduler& scheduler,
                                                       const SizeLimits& limits, RunRoom room) {
  auto feed = std::make_shared<StudyFeed>(scheduler, limits, std::move(room));
  feed->Start(std::move(study), std::move(done));
  return feed;
}

}  // namespace quarry
