#include "session/live/transition_log.h"

#include <algorithm>

#include "session/outcomes.h"

namespace quarry {
namespace {

constexpr size_t kChunkBytes = 256 << 10;
// About what a message takes for each seat before it holds anything.
constexpr size_t kChunkOverheadBytes = 1024;
// Sampled readers cost the session no more recording than this ahead of the quickest of them.
constexpr size_t kSampledBacklogBytes = 2 * kChunkBytes;

}  // namespace

absl::Status TransitionLog::CheckResumable(const v1::WatchTransitionsRequest& request) const {
  if (request.epoch() != epoch_) {
    return absl::AbortedError(absl::StrCat(
        "epoch ", request.epoch(), " is over: the session was loaded anew as epoch ", epoch_));
  }
  int64_t oldest = session_.step_number();
  for (auto chunk = chunks_.rbegin();
       chunk != chunks_.rend() && chunk->message->next_step_number() == oldest; ++chunk) {
    if (oldest == request.from_step_number()) break;
    oldest = chunk->first_step;
  }
  if (oldest == request.from_step_number() ||
      (request.sampled() && request.from_step_number() >= 0 &&
       request.from_step_number() < oldest)) {
    return absl::OkStatus();
  }
  return absl::OutOfRangeError(absl::StrCat("cannot go on from step ", request.from_step_number(),
                                            ": give the next_step_number of a response, from ",
                                            oldest, " to ", session_.step_number()));
}

void TransitionLog::Open(uint64_t id, const v1::WatchTransitionsRequest& request) {
  Reader& reader = readers_[id];
  reader.sampled = request.sampled();
  reader.next_step = session_.step_number();
  if (request.has_from_step_number()) {
    reader.error = CheckResumable(request);
    reader.next_step = request.from_step_number();
  }
  // A reader always stands between two chunks.
  last_is_open_ = false;
}

void TransitionLog::Next(uint64_t id, NextReply reply) {
  const auto found = readers_.find(id);
  if (found == readers_.end()) return outbox_.Send(reply, absl::CancelledError());
  found->second.waiting = std::move(reply);
}

void TransitionLog::Close(uint64_t id) {
  auto closed = readers_.extract(id);
  if (closed.empty()) return;
  Reader& reader = closed.mapped();
  outbox_.Send(reader.waiting, absl::CancelledError());
  if (!reader.sampled && reader.error.ok()) departed_at_ = reader.next_step;
}

void TransitionLog::Append() {
  if (!last_is_open_ || chunks_.back().message->next_step_number() != session_.step_number() - 1) {
    const size_t overhead = kChunkOverheadBytes * session_.seat_count();
    chunks_.push_back({session_.step_number() - 1, overhead, std::make_shared<Message>()});
    chunks_.back().message->set_epoch(epoch_);
    bytes_ += overhead;
  }
  Chunk& chunk = chunks_.back();
  const size_t added = AppendTransitions(session_, *chunk.message->mutable_transitions());
  chunk.message->set_next_step_number(session_.step_number());
  chunk.bytes += added;
  bytes_ += added;
  last_is_open_ = chunk.bytes < kChunkBytes;
  if (last_is_open_) return;
  Trim();
  recording_ = WorthRecording();
}

bool TransitionLog::Needs(const Reader& reader, const Chunk& chunk) const {
  return !reader.sampled && reader.error.ok() && reader.next_step <= chunk.first_step;
}

bool TransitionLog::OldestIsNeeded() const {
  return std::ranges::any_of(
      readers_, [this](const auto& entry) { return Needs(entry.second, chunks_.front()); });
}

void TransitionLog::Trim() {
  while (bytes_ > hosting_.transition_log_bytes && chunks_.size() > 1 && !OldestIsNeeded()) {
    if (departed_at_ <= chunks_.front().first_step) departed_at_.reset();
    bytes_ -= chunks_.front().bytes;
    chunks_.pop_front();
  }
}

bool TransitionLog::WorthRecording() const {
  std::optional<int64_t> quickest;
  for (const auto& [id, reader] : readers_) {
    if (!reader.error.ok()) continue;
    if (!reader.sampled) return true;
    quickest = std::max(quickest, std::optional(reader.next_step));
  }
  if (departed_at_ || !quickest) return departed_at_.has_value();
  size_t unread = 0;
  for (auto chunk = chunks_.rbegin(); chunk != chunks_.rend() && chunk->first_step >= *quickest;
       ++chunk) {
    unread += chunk->bytes;
  }
  return unread < kSampledBacklogBytes;
}

void TransitionLog::CutOffStalledReaders() {
  if (!full()) return full_since_.reset();
  const Outbox::Clock::time_point now = Outbox::Clock::now();
  if (!full_since_) full_since_ = now;
  const auto limit = *full_since_ + hosting_.stall_limit;
  if (now < limit) return outbox_.WakeBy(limit);
  for (auto& [id, reader] : readers_) {
    if (!Needs(reader, chunks_.front())) continue;
    reader.error = absl::ResourceExhaustedError(absl::StrCat(
        "cut off before step ", reader.next_step, " for holding the session up for ",
        hosting_.stall_limit.count() / 1000.0, " s; read faster, or ask for a sampled stream"));
    ++hosting_.counters.watchers_cut_off;
  }
  full_since_.reset();
  // The next slowest reader may now be the one that holds the session up.
  outbox_.WakeBy(now);
}

void TransitionLog::ServeReader(Reader& reader, const std::optional<absl::Status>& ending) {
  if (!reader.error.ok()) return outbox_.Send(reader.waiting, reader.error);
  const auto chunk = std::ranges::lower_bound(chunks_, reader.next_step, {}, &Chunk::first_step);
  std::shared_ptr<Message> message;
  if (!std::exchange(reader.greeted, true)) {
    message = std::make_shared<Message>();
    message->set_epoch(epoch_);
    message->set_next_step_number(reader.next_step);
  } else if (chunk != chunks_.end()) {
    if (chunk + 1 == chunks_.end()) last_is_open_ = false;
    if (chunk == chunks_.begin()) full_since_.reset();
    message = chunk->message;
    if (chunk->first_step > reader.next_step) {
      message = std::make_shared<Message>(*message);
      message->set_skipped_steps(chunk->first_step - reader.next_step);
    }
  } else if (!ending) {
    return;
  } else if (reader.next_step < session_.step_number()) {
    message = std::make_shared<Message>();
    message->set_epoch(epoch_);
    message->set_next_step_number(session_.step_number());
    message->set_skipped_steps(session_.step_number() - reader.next_step);
  } else if (!ending->ok()) {
    return outbox_.Send(reader.waiting, *ending);
  }
  if (message) reader.next_step = message->next_step_number();
  outbox_.Send(reader.waiting, std::shared_ptr<const Message>(std::move(message)));
}

void TransitionLog::Serve(const std::optional<absl::Status>& ending) {
  for (auto& [id, reader] : readers_) {
    if (reader.waiting) ServeReader(reader, ending);
  }
  CutOffStalledReaders();
  Trim();
  if (ending) departed_at_.reset();
  recording_ = WorthRecording();
  if (readers_.empty() && !recording_) {
    chunks_.clear();
    bytes_ = 0;
    last_is_open_ = false;
  }
}

}  // namespace quarry
