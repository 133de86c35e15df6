#include "web/map_cache.h"

#include <algorithm>
#include <ctime>

#include "session/stored/kept_session.h"
#include "text/layout.h"
#include "web/views.h"

namespace quarry {
namespace {

constexpr size_t kMostCachedMaps = 32;
// Each second of work earns this many of rest.
constexpr int kRestPerWork = 100;
// Rest that may be owed when someone has no view yet, or only an old one of a session at a stop.
constexpr std::chrono::seconds kMostRestOwed{60};
constexpr std::chrono::seconds kShortestMapLife{1};
// A view is made from a copy of the whole session.
constexpr size_t kLargestMappedBytes = size_t{512} << 20;

std::chrono::nanoseconds ThreadTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

absl::StatusOr<std::string> ViewOfLive(LiveSession& session, const std::string& seat) {
  if (session.memory_estimate() > kLargestMappedBytes) {
    return FailedPrecondition("this session may hold over ", FormatBytes(kLargestMappedBytes),
                              ", which is too much to draw live; use `quarry plot`");
  }
  QUARRY_ASSIGN_OR_RETURN(const LiveSession::Saved saved,
                          AwaitReply<absl::StatusOr<LiveSession::Saved>>(
                              [&](auto reply) { session.Save(std::move(reply)); }));
  return MapView(*saved.latest, seat);
}

}  // namespace

MapCache::Edition MapCache::Get(const std::shared_ptr<LiveSession>& session,
                                const std::string& seat) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const std::shared_ptr<Entry>& entry) {
    return entry->seat == seat && entry->session.lock() == session;
  });
  if (found == entries_.end()) {
    entries_.push_front(std::make_shared<Entry>(Entry{session, seat}));
    if (entries_.size() > kMostCachedMaps) entries_.pop_back();
  } else {
    entries_.splice(entries_.begin(), entries_, found);
  }

  const std::shared_ptr<Entry> entry = entries_.front();
  if (!making_ && IsDue(*entry, *session)) {
    making_ = true;
    entry->version = session->version();
    work_.Post("live page",
               [self = shared_from_this(), session, entry] { self->Make(*session, *entry); });
  }
  return entry->edition;
}

bool MapCache::IsDue(const Entry& entry, const LiveSession& session) const {
  const Clock::time_point now = Clock::now();
  const bool first = entry.edition.number == 0;
  if (!first && (entry.version == session.version() || now < entry.made + kShortestMapLife)) {
    return false;
  }
  const v1::Progress::State state = session.progress().state();
  const bool stopped = state == v1::Progress::STATE_FINISHED || state == v1::Progress::STATE_PAUSED;
  return rested_at_ <= (first || stopped ? now + kMostRestOwed : now);
}

void MapCache::Make(LiveSession& session, Entry& entry) {
  const std::chrono::nanoseconds began = ThreadTime();
  absl::StatusOr<std::string> view = ViewOfLive(session, entry.seat);
  if (!view.ok()) view = NoMapView(view.status().message());

  const std::lock_guard lock(mutex_);
  entry.edition = {++editions_, std::make_shared<const std::string>(*std::move(view))};
  entry.made = Clock::now();
  rested_at_ = std::max(rested_at_, entry.made) + kRestPerWork * (ThreadTime() - began);
  making_ = false;
}

}  // namespace quarry
