#include "quarry/v1/checkpoint_service.grpc.pb.h"
#include "rpc/calls.h"

namespace quarry::checkpoint_service {
namespace {

using Chunk = v1::DownloadCheckpointResponse;

constexpr uint64_t kChunkBytes = 1 << 20;

absl::StatusOr<v1::Checkpoint> Describe(const absl::StatusOr<NamedCheckpoint>& named) {
  QUARRY_RETURN_IF_ERROR(named.status());
  v1::Checkpoint checkpoint;
  checkpoint.set_name(named->name);
  checkpoint.set_size_bytes(named->file.size);
  checkpoint.set_steps(named->file.summary.steps());
  checkpoint.set_digest(named->file.summary.digest());
  checkpoint.set_create_time(named->file.summary.create_time());
  checkpoint.set_autosave(named->file.is_autosave());
  return checkpoint;
}

// Reads one chunk at a time, on the work queue.
class ChunkFeed : public Feed<Chunk> {
 public:
  ChunkFeed(Host& host, const Context& context, const Caller& caller, std::string name)
      : host_(host), caller_(caller), lane_(LaneOf(caller, context)), name_(std::move(name)) {}

  void Next(Reply<std::shared_ptr<const Chunk>> reply) override {
    host_.work.Post(lane_, [this, reply = std::move(reply)] { reply(Read()); });
  }

  // A Next never waits long.
  void Close() override {}

 private:
  absl::StatusOr<std::shared_ptr<const Chunk>> Read() {
    if (!file_) {
      QUARRY_ASSIGN_OR_RETURN(file_, host_.sessions.Download(caller_, name_));
    }
    const uint64_t size = std::min(kChunkBytes, file_->size() - offset_);
    if (size == 0) {
      file_.reset();
      return nullptr;
    }
    auto chunk = std::make_shared<Chunk>();
    QUARRY_ASSIGN_OR_RETURN(*chunk->mutable_chunk(), ReadRange(*file_, offset_, size));
    offset_ += size;
    return chunk;
  }

  Host& host_;
  const Caller caller_;
  const std::string lane_;
  const std::string name_;
  std::unique_ptr<ReadableFile> file_;
  uint64_t offset_ = 0;
};

// Reads the next chunk only when the last is written.
class UploadReader : public grpc::ServerReadReactor<v1::UploadCheckpointRequest> {
 public:
  UploadReader(Host& host, Context& context, v1::Checkpoint& response)
      : host_(host), context_(context), response_(response) {
    absl::StatusOr<Gate::Pass> pass = host.gate.Admit(context);
    if (!pass.ok()) {
      Finish(ToGrpc(pass.status()));
      return;
    }
    pass_ = *std::move(pass);
    lane_ = LaneOf(*pass_, context);
    StartRead(&request_);
  }

  void OnReadDone(bool more) override {
    host_.work.Post(lane_, [this, more] {
      const absl::Status status = Take(more);
      if (more && status.ok()) return StartRead(&request_);
      upload_.reset();
      Finish(ToGrpc(status));
    });
  }

  void OnDone() override { delete this; }

 private:
  absl::Status Take(bool more) {
    QUARRY_RETURN_IF_ERROR(CheckWanted(host_, context_));
    if (!upload_) {
      QUARRY_ASSIGN_OR_RETURN(upload_, host_.sessions.BeginUpload(*pass_, request_.id()));
    }
    if (more) return upload_->Append(request_.chunk());
    QUARRY_ASSIGN_OR_RETURN(response_, Describe(upload_->Finish()));
    return absl::OkStatus();
  }

  Host& host_;
  Context& context_;
  v1::Checkpoint& response_;
  Gate::Pass pass_;
  std::string lane_;
  v1::UploadCheckpointRequest request_;
  std::unique_ptr<Upload> upload_;
};

class CheckpointService : public v1::CheckpointService::CallbackService {
 public:
  explicit CheckpointService(Host& host) : host_(host) {}

  UnaryReactor* SaveCheckpoint(Context* context, const v1::SaveCheckpointRequest* request,
                               v1::Checkpoint* response) override {
    return AnswerFromQueue(host_, context, response, [this, request](const Caller& caller) {
      return Describe(host_.sessions.SaveCheckpoint(caller, request->session(), request->id()));
    });
  }

  UnaryReactor* ListCheckpoints(Context* context, const v1::ListCheckpointsRequest* request,
                                v1::ListCheckpointsResponse* response) override {
    return AnswerNow(context, response,
                     [&] { return List(host_.gate.Identify(*context), *request); });
  }

  UnaryReactor* DeleteCheckpoint(Context* context, const v1::DeleteCheckpointRequest* request,
                                 v1::DeleteCheckpointResponse* response) override {
    return AnswerFromQueue(
        host_, context, response,
        [this, request](const Caller& caller) -> absl::StatusOr<v1::DeleteCheckpointResponse> {
          QUARRY_RETURN_IF_ERROR(host_.sessions.DeleteCheckpoint(caller, request->name()));
          return v1::DeleteCheckpointResponse();
        });
  }

  grpc::ServerWriteReactor<Chunk>* DownloadCheckpoint(
      Context* context, const v1::DownloadCheckpointRequest* request) override {
    return new FeedWriter<Chunk>(host_, context, [&](const Caller& caller) {
      return absl::StatusOr<std::shared_ptr<Feed<Chunk>>>(
          std::make_shared<ChunkFeed>(host_, *context, caller, request->name()));
    });
  }

  grpc::ServerReadReactor<v1::UploadCheckpointRequest>* UploadCheckpoint(
      Context* context, v1::Checkpoint* response) override {
    return new UploadReader(host_, *context, *response);
  }

 private:
  absl::StatusOr<v1::ListCheckpointsResponse> List(
      const Caller& caller, const v1::ListCheckpointsRequest& request) const {
    QUARRY_ASSIGN_OR_RETURN(const size_t most, PageSize(request.page_size()));
    QUARRY_ASSIGN_OR_RETURN(
        const auto page,
        host_.sessions.ListCheckpoints(caller, request.session(), request.page_token(), most));
    v1::ListCheckpointsResponse response;
    for (const NamedCheckpoint& named : page.items) *response.add_checkpoints() = *Describe(named);
    response.set_next_page_token(page.next_token);
    return response;
  }

  Host& host_;
};

const bool kRegistered = AddService<CheckpointService>(v1::CheckpointService::service_full_name(),
                                                       {{"SaveCheckpoint", Right::kMember},
                                                        {"ListCheckpoints", Right::kMember},
                                                        {"DeleteCheckpoint", Right::kMember},
                                                        {"DownloadCheckpoint", Right::kMember},
                                                        {"UploadCheckpoint", Right::kMember}});

}  // namespace
}  // namespace quarry::checkpoint_service
