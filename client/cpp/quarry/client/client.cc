#include "quarry/client/client.h"

#include <optional>
#include <random>

#include "absl/strings/str_format.h"
#include "google/protobuf/empty.pb.h"
#include "google/protobuf/wrappers.pb.h"

namespace quarry::client {
namespace {

constexpr size_t kUploadChunk = 1 << 20;

template <typename Request>
Request Naming(const std::string& name) {
  Request request;
  request.set_name(name);
  return request;
}

template <typename Item, typename Response, typename Request, typename Items>
absl::StatusOr<std::vector<Item>> ListPages(const Channel& channel, absl::string_view method,
                                            Request request, const Items& items_of) {
  std::vector<Item> items;
  request.set_page_size(1000);
  do {
    QUARRY_ASSIGN_OR_RETURN(const Response page, channel.Call<Response>(method, request));
    items.insert(items.end(), items_of(page).begin(), items_of(page).end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return items;
}

// Sends `request` anew after each lost link, so `on_response` may move it on. A stream that never
// began is not tried again.
template <typename Response>
absl::Status Follow(const Channel& channel, absl::string_view method,
                    const Stream::Message& request, const CallOptions& options,
                    const std::function<absl::Status(Response&)>& on_response) {
  std::optional<Reconnection> reconnection;
  Response response;
  while (true) {
    Stream stream = channel.Open(method, options);
    stream.WriteLast(request);
    absl::StatusOr<bool> read;
    while ((read = stream.Read(response)).value_or(false)) {
      reconnection.emplace(options);
      QUARRY_RETURN_IF_ERROR(on_response(response));
      if (options.cancelled && options.cancelled()) return absl::CancelledError("interrupted");
    }
    if (read.ok() || !reconnection) return read.status();
    QUARRY_RETURN_IF_ERROR(reconnection->AwaitRetry(read.status()));
  }
}

}  // namespace

std::string RandomId() {
  std::random_device entropy;
  return absl::StrFormat("%08x%08x%08x%08x", entropy(), entropy(), entropy(), entropy());
}

absl::Status Client::CheckHealth() const {
  // On the wire, grpc.health.v1's request is empty and its response is one number.
  constexpr int kServing = 1;
  QUARRY_ASSIGN_OR_RETURN(const auto health,
                          channel_.Call<google::protobuf::Int32Value>(
                              "/grpc.health.v1.Health/Check", google::protobuf::Empty(),
                              {.timeout = std::chrono::seconds(5)}));
  if (health.value() == kServing) return absl::OkStatus();
  return absl::UnavailableError("the server at " + channel_.address() + " is not serving");
}

absl::StatusOr<v1::ListEnvironmentsResponse> Client::ListEnvironments() const {
  return channel_.Call<v1::ListEnvironmentsResponse>("CatalogService/ListEnvironments",
                                                     v1::ListEnvironmentsRequest());
}

absl::StatusOr<v1::ListLearnersResponse> Client::ListLearners() const {
  return channel_.Call<v1::ListLearnersResponse>("CatalogService/ListLearners",
                                                 v1::ListLearnersRequest());
}

absl::StatusOr<v1::Session> Client::CreateSession(const v1::CreateSessionRequest& request) const {
  return channel_.Call<v1::Session>("SessionService/CreateSession", request);
}

absl::StatusOr<v1::Session> Client::GetSession(const std::string& name) const {
  return channel_.Call<v1::Session>("SessionService/GetSession",
                                    Naming<v1::GetSessionRequest>(name));
}

absl::StatusOr<std::vector<v1::Session>> Client::ListSessions() const {
  return ListPages<v1::Session, v1::ListSessionsResponse>(
      channel_, "SessionService/ListSessions", v1::ListSessionsRequest(),
      [](const auto& page) -> auto& { return page.sessions(); });
}

absl::Status Client::DeleteSession(const std::string& name) const {
  return channel_
      .Call<v1::DeleteSessionResponse>("SessionService/DeleteSession",
                                       Naming<v1::DeleteSessionRequest>(name))
      .status();
}

absl::StatusOr<v1::Session> Client::PauseSession(const std::string& name) const {
  return channel_.Call<v1::Session>("SessionService/PauseSession",
                                    Naming<v1::PauseSessionRequest>(name));
}

absl::StatusOr<v1::Session> Client::ResumeSession(const std::string& name,
                                                  const v1::Target* target) const {
  auto request = Naming<v1::ResumeSessionRequest>(name);
  if (target != nullptr) *request.mutable_target() = *target;
  return channel_.Call<v1::Session>("SessionService/ResumeSession", request);
}

absl::StatusOr<v1::Score> Client::EvaluateSession(const std::string& name,
                                                  const v1::EvaluationConfig& config,
                                                  const CallOptions& options) const {
  auto request = Naming<v1::EvaluateSessionRequest>(name);
  *request.mutable_config() = config;
  return channel_.Call<v1::Score>("SessionService/EvaluateSession", request, options);
}

absl::StatusOr<v1::Scene> Client::DrawSession(const std::string& name, int copy) const {
  auto request = Naming<v1::DrawSessionRequest>(name);
  request.set_copy(copy);
  return channel_.Call<v1::Scene>("SessionService/DrawSession", request);
}

absl::Status Client::WatchMetrics(const v1::WatchMetricsRequest& request,
                                  const Watcher<v1::WatchMetricsResponse>& watcher,
                                  const CallOptions& options) const {
  int64_t last_point = -1;
  return Follow<v1::WatchMetricsResponse>(
      channel_, "SessionService/WatchMetrics", request, options, [&](auto& response) {
        // A new stream starts the curve again.
        int seen = 0;
        while (seen < response.curve_size() && response.curve(seen).steps() <= last_point) ++seen;
        response.mutable_curve()->DeleteSubrange(0, seen);
        if (!response.curve().empty()) last_point = response.curve().rbegin()->steps();
        return watcher(response);
      });
}

absl::Status Client::WatchTransitions(v1::WatchTransitionsRequest request,
                                      const Watcher<v1::WatchTransitionsResponse>& watcher,
                                      const CallOptions& options) const {
  return Follow<v1::WatchTransitionsResponse>(
      channel_, "SessionService/WatchTransitions", request, options, [&](auto& response) {
        if (!request.sampled()) {
          request.set_epoch(response.epoch());
          request.set_from_step_number(response.next_step_number());
        }
        return watcher(response);
      });
}

absl::StatusOr<v1::PredictResponse> Client::Predict(const v1::PredictRequest& request) const {
  return channel_.Call<v1::PredictResponse>("PlayService/Predict", request);
}

absl::StatusOr<v1::TeachResponse> Client::Teach(const v1::TeachRequest& request) const {
  return channel_.Call<v1::TeachResponse>("PlayService/Teach", request);
}

absl::StatusOr<v1::Checkpoint> Client::SaveCheckpoint(const std::string& session,
                                                      const std::string& id) const {
  v1::SaveCheckpointRequest request;
  request.set_session(session);
  request.set_id(id);
  return channel_.Call<v1::Checkpoint>("CheckpointService/SaveCheckpoint", request);
}

absl::StatusOr<std::vector<v1::Checkpoint>> Client::ListCheckpoints(
    const std::string& session) const {
  v1::ListCheckpointsRequest request;
  request.set_session(session);
  return ListPages<v1::Checkpoint, v1::ListCheckpointsResponse>(
      channel_, "CheckpointService/ListCheckpoints", request,
      [](const auto& page) -> auto& { return page.checkpoints(); });
}

absl::Status Client::DeleteCheckpoint(const std::string& name) const {
  return channel_
      .Call<v1::DeleteCheckpointResponse>("CheckpointService/DeleteCheckpoint",
                                          Naming<v1::DeleteCheckpointRequest>(name))
      .status();
}

absl::StatusOr<std::string> Client::DownloadCheckpoint(const std::string& name) const {
  Stream stream = channel_.Open("CheckpointService/DownloadCheckpoint");
  stream.WriteLast(Naming<v1::DownloadCheckpointRequest>(name));
  std::string file;
  v1::DownloadCheckpointResponse response;
  while (true) {
    QUARRY_ASSIGN_OR_RETURN(const bool more, stream.Read(response));
    if (!more) return file;
    file += response.chunk();
  }
}

absl::StatusOr<v1::Checkpoint> Client::UploadCheckpoint(absl::string_view file,
                                                        const std::string& id) const {
  Stream stream = channel_.Open("CheckpointService/UploadCheckpoint");
  v1::UploadCheckpointRequest request;
  request.set_id(id);
  for (; file.size() > kUploadChunk; file.remove_prefix(kUploadChunk)) {
    request.set_chunk(file.data(), kUploadChunk);
    if (!stream.Write(request)) break;
    request.clear_id();
  }
  request.set_chunk(file.data(), std::min(file.size(), kUploadChunk));
  stream.WriteLast(request);
  v1::Checkpoint checkpoint;
  QUARRY_RETURN_IF_ERROR(stream.ReadLast(checkpoint));
  return checkpoint;
}

}  // namespace quarry::client
