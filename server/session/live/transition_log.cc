#include "session/live/transition_log.h"

#include <algorithm>

#include "session/outcomes.h"

namespace quarry {
namespace {

constexpr size_t kChunkBytes = 1 << 20;
// About what a message takes for each seat before it holds anything.
constexpr size_t kChunkOverheadBytes = 1024;
// Sampled readers cost the session no more recording than this ahead of the quickest of them.
constexpr size_t kSampledBacklogBytes = 2 * kChunkBytes;
// How long the session waits for a complete reader whose link was lost.
constexpr std::chrono::seconds kReconnectTime{1};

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
    // It is presumably one of those that went, and the session should not wait for it twice.
    const auto former = std::ranges::find_if(readers_, [&reader](const auto& entry) {
      return entry.second.departed && entry.second.next_step >= reader.next_step;
    });
    if (former != readers_.end() && reader.error.ok() && !reader.sampled) readers_.erase(former);
  }
  // A reader always stands between two chunks.
  last_is_open_ = false;
  FindSlowest();
}

void TransitionLog::Next(uint64_t id, NextReply reply) {
  const auto found = readers_.find(id);
  if (found == readers_.end() || found->second.departed)
    return outbox_.Send(reply, absl::CancelledError());
  found->second.waiting = std::move(reply);
}

void TransitionLog::Close(uint64_t id) {
  const auto found = readers_.find(id);
  if (found == readers_.end() || found->second.departed) return;
  Reader& reader = found->second;
  outbox_.Send(reader.waiting, absl::CancelledError());
  reader.departed = Outbox::Clock::now();
  if (reader.sampled || !reader.error.ok()) readers_.erase(found);
}

void TransitionLog::Append() {
  if (!last_is_open_ || chunks_.back().message->next_step_number() != session_.step_number() - 1) {
    chunks_.push_back({session_.step_number() - 1, written_, std::make_shared<Message>()});
    chunks_.back().message->set_epoch(epoch_);
    written_ += kChunkOverheadBytes * session_.seat_count();
  }
  const Chunk& chunk = chunks_.back();
  v1::Transitions& transitions = *chunk.message->mutable_transitions();
  written_ += AppendTransitions(session_, transitions, std::exchange(expected_rows_, 0));
  chunk.message->set_next_step_number(session_.step_number());
  last_is_open_ = written_ - chunk.offset < kChunkBytes;
  if (last_is_open_) return;
  expected_rows_ = transitions.count();
  Trim();
  recording_ = WorthRecording();
}

size_t TransitionLog::OffsetOf(const Reader& reader) const {
  const auto chunk = std::ranges::lower_bound(chunks_, reader.next_step, {}, &Chunk::first_step);
  return chunk == chunks_.end() ? written_ : chunk->offset;
}

void TransitionLog::Trim() {
  while (chunks_.size() > 1 && written_ - chunks_[1].offset > 2 * hosting_.transition_log_bytes &&
         chunks_[0].offset < held_from_.value_or(written_)) {
    chunks_.pop_front();
  }
}

bool TransitionLog::WorthRecording() const {
  return std::ranges::any_of(readers_, [this](const auto& entry) {
    const Reader& reader = entry.second;
    return reader.error.ok() &&
           (!reader.sampled || written_ - OffsetOf(reader) < kSampledBacklogBytes);
  });
}

void TransitionLog::ForgetDeparted() {
  std::erase_if(readers_, [this](const auto& entry) {
    const Reader& reader = entry.second;
    if (!reader.departed) return false;
    const auto until = *reader.departed + hosting_.lease;
    outbox_.WakeBy(until);
    return Outbox::Clock::now() >= until ||
           (!chunks_.empty() && reader.next_step < chunks_[0].first_step);
  });
}

void TransitionLog::FindSlowest() {
  const std::optional<size_t> before = std::exchange(held_from_, std::nullopt);
  for (const auto& [id, reader] : readers_) {
    if (reader.sampled || !reader.error.ok()) continue;
    if (reader.departed) {
      if (Outbox::Clock::now() >= *reader.departed + kReconnectTime) continue;
      outbox_.WakeBy(*reader.departed + kReconnectTime);
    }
    held_from_ = std::min(held_from_.value_or(written_), OffsetOf(reader));
  }
  if (held_from_ != before || !full()) full_since_.reset();
}

void TransitionLog::CutOffStalledReaders() {
  if (!full()) return;
  const Outbox::Clock::time_point now = Outbox::Clock::now();
  if (!full_since_) full_since_ = now;
  const auto limit = *full_since_ + hosting_.stall_limit;
  if (now < limit) return outbox_.WakeBy(limit);
  for (auto& [id, reader] : readers_) {
    if (reader.sampled || !reader.error.ok() || OffsetOf(reader) != held_from_) continue;
    reader.error = absl::ResourceExhaustedError(
        absl::StrCat("cut off before step ", reader.next_step, " for holding the session up for ",
                     std::chrono::duration<double>(hosting_.stall_limit).count(),
                     " s; read faster, or ask for a sampled stream"));
    ++hosting_.counters.watchers_cut_off;
  }
  FindSlowest();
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
  FindSlowest();
  CutOffStalledReaders();
  Trim();
  ForgetDeparted();
  recording_ = WorthRecording();
  if (readers_.empty()) {
    chunks_.clear();
    last_is_open_ = false;
  }
}

}  // namespace quarry
