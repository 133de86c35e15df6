// The ways to answer a call. Handlers run on gRPC's threads, and must not block.
#pragma once

#include <grpcpp/grpcpp.h>

#include <functional>
#include <utility>

#include "rpc/service.h"
#include "rpc/wire.h"

namespace quarry {

using Context = grpc::CallbackServerContext;
using UnaryReactor = grpc::ServerUnaryReactor;

grpc::Status ToGrpc(const absl::Status& status);

// A list's page size as asked for, with the default filled in and clamped.
absl::StatusOr<size_t> PageSize(int32_t asked);

// Calls `start(reply)`, which either returns an error or sees to it that `reply` is called.
template <typename Response, typename Start>
UnaryReactor* AnswerLater(Context* context, Response* response, const Start& start) {
  UnaryReactor* reactor = context->DefaultReactor();
  const Reply<Response> reply = [reactor, response](absl::StatusOr<Response> result) {
    const grpc::Status status = ToGrpc(result.status());
    if (result.ok()) *response = *std::move(result);
    reactor->Finish(status);
  };
  if (absl::Status refusal = start(reply); !refusal.ok()) reply(std::move(refusal));
  return reactor;
}

// Answers with what `answer()` returns: a Response or an error.
template <typename Response, typename Answer>
UnaryReactor* AnswerNow(Context* context, Response* response, const Answer& answer) {
  return AnswerLater(context, response, [&](const Reply<Response>& reply) {
    reply(answer());
    return absl::OkStatus();
  });
}

// The caller's lane in the work queue.
std::string LaneOf(const Caller& caller, const Context& context);
// Refuses a client that has too much work waiting already.
absl::Status CheckBacklog(Host& host, const std::string& lane);

// An error once the client has gone or the server is stopping. Long work should ask as it goes.
absl::Status CheckWanted(const Host& host, const Context& context);

// Answers with what `answer(caller)` returns. It runs on the work queue, where it may block, and
// is skipped if it is not wanted by then. The request lives until it returns.
template <typename Response, typename Answer>
UnaryReactor* AnswerFromQueue(Host& host, Context* context, Response* response, Answer answer) {
  return AnswerLater(context, response, [&](const Reply<Response>& reply) {
    const Caller caller = host.gate.Identify(*context);
    const std::string lane = LaneOf(caller, *context);
    QUARRY_RETURN_IF_ERROR(CheckBacklog(host, lane));
    host.work.Post(lane, [=, &host] {
      if (absl::Status wanted = CheckWanted(host, *context); !wanted.ok()) return reply(wanted);
      reply(answer(caller));
    });
    return absl::OkStatus();
  });
}

// Writes a feed's messages to a stream, pulling each only when the last has gone. For a raw
// method, `Wire` is grpc::ByteBuffer, and the messages are not copied.
template <typename Message, typename Wire = Message>
class FeedWriter : public grpc::ServerWriteReactor<Wire> {
 public:
  // `open(caller)` returns a std::shared_ptr<Feed<Message>>, or an error.
  template <typename Open>
  FeedWriter(Host& host, Context* context, const Open& open) {
    const absl::Status opened = [&] {
      QUARRY_ASSIGN_OR_RETURN(pass_, host.gate.Admit(*context));
      QUARRY_ASSIGN_OR_RETURN(feed_, open(*pass_));
      return absl::OkStatus();
    }();
    opened.ok() ? Pull() : this->Finish(ToGrpc(opened));
  }

  void OnWriteDone(bool ok) override { ok ? Pull() : this->Finish(grpc::Status::CANCELLED); }

  void OnCancel() override {
    if (feed_) feed_->Close();
  }

  void OnDone() override {
    if (feed_) feed_->Close();
    delete this;
  }

 private:
  void Pull() {
    // The reply may end the call, and so delete this, before Next returns.
    const std::shared_ptr<Feed<Message>> feed = feed_;
    feed->Next([this](absl::StatusOr<std::shared_ptr<const Message>> next) {
      if (!next.ok() || *next == nullptr) return this->Finish(ToGrpc(next.status()));
      if constexpr (std::is_same_v<Wire, Message>) {
        message_ = *std::move(next);
      } else {
        message_ = std::make_shared<Wire>(Lend(*next));
      }
      this->StartWrite(message_.get());
    });
  }

  Gate::Pass pass_;
  std::shared_ptr<Feed<Message>> feed_;
  std::shared_ptr<const Wire> message_;
};

}  // namespace quarry
