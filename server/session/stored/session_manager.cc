#include "session/stored/session_manager.h"

#include <algorithm>

#include "log/log.h"
#include "session/stored/claims.h"
#include "session/stored/data_folder.h"

namespace quarry {
namespace {

constexpr size_t kLongestRequestId = 128;
constexpr size_t kSessionsNamedInErrors = 20;
// No client's lane has a space in its name.
constexpr char kAutosaveLane[] = "the autosaves";
constexpr char kStopLane[] = "the stop";

absl::StatusOr<std::string> ChooseSessionName(const std::string& given) {
  if (given.empty()) return "session-" + RandomSuffix();
  QUARRY_RETURN_IF_ERROR(CheckName("session", given));
  return given;
}

absl::Status NameTaken(absl::string_view name) {
  return absl::AlreadyExistsError(
      absl::StrCat("there is already a session ", Quoted(name), "; choose another name"));
}

}  // namespace

SessionManager::SessionManager(FileSystem& files, Path root, const Quotas& quotas, Hosting& hosting,
                               WorkQueue& work)
    : files_(files), root_(std::move(root)), ledger_(quotas), hosting_(hosting), work_(work) {}

absl::StatusOr<std::unique_ptr<SessionManager>> SessionManager::Open(
    FileSystem& files, const Path& root, const Quotas& quotas, Hosting& hosting, WorkQueue& work) {
  QUARRY_ASSIGN_OR_RETURN(DataFolder folder, OpenDataFolder(files, root));
  std::unique_ptr<SessionManager> manager(new SessionManager(files, root, quotas, hosting, work));
  manager->lock_ = std::move(folder.lock);
  hosting.on_deserted = [self = manager.get()](LiveSession& session) { self->Desert(session); };
  hosting.on_stopped = [self = manager.get()](LiveSession& session) {
    if (const auto kept = self->KeeperOf(session)) self->QueueStore(kept);
  };
  hosting.on_resized = [self = manager.get()](LiveSession& session) {
    if (const auto kept = self->KeeperOf(session)) kept->Recount();
  };
  for (auto& [id, shelf] : folder.uploads) manager->AddUpload(id, std::move(shelf));
  for (auto& [name, shelf] : folder.sessions) {
    const v1::Manifest& manifest = shelf->manifest();
    const Caller owner{manifest.owner(), manifest.made_by_member() ? Role::kMember : Role::kAdmin};
    manager->Add(KeptSession::Revive(name, std::move(shelf), root / kDamagedFolder,
                                     manager->LastingLimits(owner), hosting, manager->counters_));
  }
  return manager;
}

absl::StatusOr<std::shared_ptr<LiveSession>> SessionManager::Find(const Caller& caller, Right right,
                                                                  absl::string_view name) const {
  QUARRY_ASSIGN_OR_RETURN(const auto kept, FindKept(caller, right, name));
  return kept->RequireLive();
}

absl::StatusOr<std::shared_ptr<KeptSession>> SessionManager::FindKept(
    const Caller& caller, Right right, absl::string_view name) const {
  QUARRY_RETURN_IF_ERROR(caller.Require(right));
  QUARRY_RETURN_IF_ERROR(CheckServing());
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = sessions_.find(name); found != sessions_.end()) {
      QUARRY_RETURN_IF_ERROR(caller.Require(right, found->second->owner(), name));
      return found->second;
    }
  }
  const Page<std::shared_ptr<KeptSession>> page = List(caller, "", kSessionsNamedInErrors);
  std::vector<std::string> names;
  names.reserve(page.items.size());
  for (const auto& kept : page.items) names.push_back(kept->name());
  return absl::NotFoundError(absl::StrCat(UnknownName("session", name, names).message(),
                                          page.next_token.empty() ? "" : " and more"));
}

absl::StatusOr<std::shared_ptr<LiveSession>> SessionManager::FindOrCreateTransient(
    const Caller& caller, const std::string& name, const v1::SessionConfig& config) {
  QUARRY_ASSIGN_OR_RETURN(const std::string chosen, ChooseSessionName(name));
  if (auto found = Find(caller, Right::kSeat, chosen); !absl::IsNotFound(found.status())) {
    return found;
  }
  QUARRY_RETURN_IF_ERROR(caller.Require(Right::kMember));
  QUARRY_ASSIGN_OR_RETURN(auto training, Build(caller, {.config = &config}));
  if (training->session().has_learner()) {
    return InvalidArgument("a session that is created by joining may hold no learner, since it is ",
                           "never stored; create it first, and then join it");
  }
  Ledger::Entry room(ledger_, caller);
  QUARRY_RETURN_IF_ERROR(
      room.Grow({.sessions = 1, .memory_bytes = training->session().memory_estimate()}));
  auto live = LiveSession::Start(chosen, std::move(training), false, hosting_);
  {
    const std::lock_guard lock(mutex_);
    if (!claimed_.contains(chosen) &&
        sessions_.try_emplace(chosen, std::make_shared<KeptSession>(caller.name, live)).second) {
      sessions_[chosen]->CountIn(ledger_);
      return live;
    }
  }
  // Someone else was quicker.
  live->Close(NameTaken(chosen), [](const absl::Status&) {});
  auto winner = Find(caller, Right::kSeat, chosen);
  return absl::IsNotFound(winner.status()) ? NameTaken(chosen) : winner;
}

void SessionManager::Desert(LiveSession& session) {
  const std::shared_ptr<KeptSession> kept = KeeperOf(session);
  if (!kept) return;
  kept->shelf() != nullptr ? QueueStore(kept) : Remove(kept).IgnoreError();
}

Page<std::shared_ptr<KeptSession>> SessionManager::List(const Caller& caller,
                                                        const std::string& token,
                                                        size_t most) const {
  Page<std::shared_ptr<KeptSession>> page;
  const std::lock_guard lock(mutex_);
  for (auto entry = sessions_.upper_bound(token); entry != sessions_.end(); ++entry) {
    if (!caller.Reaches(entry->second->owner(), entry->first)) continue;
    if (page.items.size() == most) {
      page.next_token = page.items.back()->name();
      break;
    }
    page.items.push_back(entry->second);
  }
  return page;
}

void SessionManager::Autosave() {
  for (const auto& kept : AllSessions()) QueueStore(kept);
}

void SessionManager::SaveAll(std::function<void(bool)> done) {
  const std::shared_ptr<std::atomic<bool>> saved(
      new std::atomic(true), [done = std::move(done)](const std::atomic<bool>* all) {
        done(*std::unique_ptr<const std::atomic<bool>>(all));
      });
  for (const auto& kept : AllSessions()) {
    const auto store = [kept, saved] {
      if (!kept->Store().ok()) *saved = false;
    };
    work_.Post(kAutosaveLane, store, WorkQueue::For::kServer);
  }
}

absl::Status SessionManager::CheckServing() const {
  return stopping_ ? absl::UnavailableError("the server is stopping") : absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<void>> SessionManager::Borrow(const Caller& caller,
                                                             const Usage& wanted) {
  auto room = std::make_shared<Ledger::Entry>(ledger_, caller);
  QUARRY_RETURN_IF_ERROR(room->Grow(wanted));
  return room;
}

SessionManager::Census SessionManager::TakeCensus() const {
  Census census;
  for (const auto& kept : AllSessions()) ++census.sessions[kept->progress().state()];
  census.usage = ledger_.total();
  return census;
}

absl::StatusOr<v1::Session> SessionManager::Create(const Caller& caller,
                                                   const NewSession& request) {
  QUARRY_RETURN_IF_ERROR(caller.Require(Right::kMember));
  QUARRY_ASSIGN_OR_RETURN(const std::string name, ChooseSessionName(request.name));
  if (request.request_id.size() > kLongestRequestId) {
    return InvalidArgument("request_id may have at most ", kLongestRequestId, " characters");
  }
  const bool known_by_request = request.name.empty() && !request.request_id.empty();
  const NameClaim claim(*this, known_by_request ? "request " + request.request_id : name);
  QUARRY_ASSIGN_OR_RETURN(const auto earlier, FindEarlierTry(caller, request));
  if (earlier) return earlier->Describe();

  QUARRY_ASSIGN_OR_RETURN(auto training, Build(caller, request));
  Ledger::Entry room(ledger_, caller);
  // Its size on disk is not known yet, but there must be some room left.
  QUARRY_RETURN_IF_ERROR(room.Grow(
      {.sessions = 1, .memory_bytes = training->session().memory_estimate(), .disk_bytes = 1}));
  v1::Manifest manifest;
  manifest.set_owner(caller.name);
  manifest.set_request_id(request.request_id);
  manifest.set_made_by_member(caller.role == Role::kMember);
  QUARRY_ASSIGN_OR_RETURN(
      const auto kept,
      KeptSession::Create(files_, root_ / kSessionsFolder / name, manifest, std::move(training),
                          request.paused, hosting_, counters_));
  Add(kept);
  Log(LogLevel::kInfo, "session created", {{"session", name}, {"user", caller.name}});
  return kept->Describe();
}

absl::StatusOr<v1::Session> SessionManager::Pause(const Caller& caller, const std::string& name) {
  QUARRY_ASSIGN_OR_RETURN(const auto kept, FindKept(caller, Right::kMember, name));
  QUARRY_ASSIGN_OR_RETURN(const auto live, kept->RequireLive());
  QUARRY_RETURN_IF_ERROR(
      AwaitReply<absl::Status>([&](Done done) { live->Pause(std::move(done)); }));
  QUARRY_RETURN_IF_ERROR(
      WithContext(kept->Store(), "the session is paused, but would run again after a restart"));
  return kept->Describe();
}

absl::StatusOr<v1::Session> SessionManager::Resume(const Caller& caller, const std::string& name,
                                                   const std::optional<v1::Target>& target) {
  QUARRY_ASSIGN_OR_RETURN(const auto kept, FindKept(caller, Right::kMember, name));
  QUARRY_ASSIGN_OR_RETURN(const auto live, kept->RequireLive());
  QUARRY_RETURN_IF_ERROR(
      AwaitReply<absl::Status>([&](Done done) { live->Resume(target, std::move(done)); }));
  kept->Store().IgnoreError();
  return kept->Describe();
}

absl::Status SessionManager::Delete(const Caller& caller, const std::string& name) {
  const NameClaim claim(*this, name);
  QUARRY_ASSIGN_OR_RETURN(const auto kept, FindKept(caller, Right::kMember, name));
  QUARRY_RETURN_IF_ERROR(Remove(kept));
  Log(LogLevel::kInfo, "session deleted", {{"session", name}, {"user", caller.name}});
  return absl::OkStatus();
}

bool SessionManager::Stop() {
  stopping_ = true;
  std::atomic<bool> all_saved = true;
  std::set<std::shared_ptr<KeptSession>> retired;
  // The first round does not wait for slow calls. The second saves what those have created.
  for (int round = 0; round < 2; ++round) {
    for (const auto& kept : AllSessions()) {
      if (!retired.insert(kept).second) continue;
      const auto retire = [kept, &all_saved] {
        if (!kept->Retire().ok()) all_saved = false;
      };
      work_.Post(retired.size() % 2 == 0 ? kStopLane : kAutosaveLane, retire,
                 WorkQueue::For::kServer);
    }
    work_.Drain();
  }
  return all_saved;
}

absl::StatusOr<SizeLimits> SessionManager::RoomForSession(const Caller& caller) const {
  QUARRY_RETURN_IF_ERROR(CheckServing());
  QUARRY_RETURN_IF_ERROR(ledger_.Check(caller, {.sessions = 1}));
  const uint64_t free = ledger_.FreeMemory(caller, &Usage::memory_bytes);
  return SizeLimits{std::min<uint64_t>(hosting_.limits.memory_bytes, free)};
}

SizeLimits SessionManager::RoomToRead(const Caller& caller) const {
  const uint64_t free = ledger_.FreeMemory(caller, &Usage::transit_bytes);
  return {std::min<uint64_t>(hosting_.limits.memory_bytes, free)};
}

SizeLimits SessionManager::LastingLimits(const Caller& owner) {
  return {hosting_.limits.memory_bytes, [this, owner](size_t more_bytes) {
            return ledger_.Check(owner, {.memory_bytes = more_bytes});
          }};
}

absl::Status SessionManager::ExplainRoom(const absl::Status& refusal,
                                         const SizeLimits& room) const {
  if (!absl::IsResourceExhausted(refusal)) return refusal;
  return {refusal.code(),
          absl::StrCat(refusal.message(),
                       room.memory_bytes == hosting_.limits.memory_bytes
                           ? " (the limit is --max-session-memory)"
                           : " (the limit is what is left of --max-memory or --member-memory)")};
}

absl::StatusOr<std::unique_ptr<Training>> SessionManager::Build(const Caller& caller,
                                                                const NewSession& request) {
  if ((request.config == nullptr) == request.checkpoint.empty()) {
    return InvalidArgument("a new session needs either a config or a checkpoint, and not both");
  }
  if (request.config != nullptr && !request.learner_of_seat.empty()) {
    return InvalidArgument("learner_of_seat needs a checkpoint to take the learner from");
  }
  QUARRY_ASSIGN_OR_RETURN(const SizeLimits room, RoomForSession(caller));
  absl::StatusOr<std::unique_ptr<Training>> training;
  if (request.config != nullptr) {
    training = Training::Create(*request.config, room);
  } else {
    QUARRY_ASSIGN_OR_RETURN(const auto snapshot, Load(caller, request.checkpoint));
    if (const std::string& seat = request.learner_of_seat; !seat.empty()) {
      training = Training::AdoptLearner(*snapshot, seat == "*" ? "" : seat, room);
    } else {
      training = Training::Restore(*snapshot, room);
    }
  }
  QUARRY_RETURN_IF_ERROR(ExplainRoom(training.status(), room));
  // What happens to be free now must not bind it later.
  (*training)->session().set_limits(LastingLimits(caller));
  if (request.target) QUARRY_RETURN_IF_ERROR((*training)->SetTarget(*request.target));
  return training;
}

absl::StatusOr<std::shared_ptr<KeptSession>> SessionManager::FindEarlierTry(
    const Caller& caller, const NewSession& request) const {
  const std::lock_guard lock(mutex_);
  if (const auto made = by_request_.find({caller.name, request.request_id});
      made != by_request_.end()) {
    return sessions_.at(made->second);
  }
  if (sessions_.contains(request.name)) return NameTaken(request.name);
  return nullptr;
}

void SessionManager::Add(const std::shared_ptr<KeptSession>& kept) {
  {
    const std::lock_guard lock(mutex_);
    sessions_[kept->name()] = kept;
    if (!kept->request_id().empty())
      by_request_[{kept->owner(), kept->request_id()}] = kept->name();
    kept->CountIn(ledger_);
  }
  // It may have stopped before on_stopped could find it.
  const v1::Progress::State state = kept->progress().state();
  if (state == v1::Progress::STATE_FINISHED || state == v1::Progress::STATE_FAILED) {
    QueueStore(kept);
  }
}

absl::Status SessionManager::Remove(const std::shared_ptr<KeptSession>& kept) {
  bool gone = false;
  absl::Status deleted = kept->Delete(gone);
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(kept->name());
  if (gone && found != sessions_.end() && found->second == kept) {
    sessions_.erase(found);
    by_request_.erase({kept->owner(), kept->request_id()});
  }
  return deleted;
}

std::shared_ptr<KeptSession> SessionManager::KeeperOf(const LiveSession& session) const {
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(session.name());
  if (found == sessions_.end() || found->second->live().get() != &session) return nullptr;
  return found->second;
}

std::vector<std::shared_ptr<KeptSession>> SessionManager::AllSessions() const {
  return List({}, "", std::numeric_limits<size_t>::max()).items;
}

void SessionManager::QueueStore(const std::shared_ptr<KeptSession>& kept) {
  if (!kept->ClaimQueuedStore()) return;
  const auto store = [this, kept] {
    // Otherwise Stop is about to save it anyway.
    if (!stopping_) kept->StoreQueued();
  };
  work_.Post(kAutosaveLane, store, WorkQueue::For::kServer);
}

}  // namespace quarry
