#include "rpc/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <array>
#include <utility>
#include <vector>

namespace quarry {
namespace {

using SharedMessage = std::shared_ptr<const google::protobuf::MessageLite>;

// Protobuf writes short fields into the scratch space, and offers those that do not fit as they
// are.
class SliceCollector final : public google::protobuf::io::ZeroCopyOutputStream {
 public:
  explicit SliceCollector(const SharedMessage& owner) : owner_(owner) {}

  bool Next(void** data, int* size) override {
    KeepScratch();
    *data = scratch_.data();
    *size = scratch_used_ = scratch_.size();
    return true;
  }
  void BackUp(int count) override { scratch_used_ -= count; }
  int64_t ByteCount() const override { return kept_bytes_ + scratch_used_; }

  bool AllowsAliasing() const override { return true; }
  bool WriteAliasedRaw(const void* data, int size) override {
    KeepScratch();
    const auto release = [](void* owner) { delete static_cast<SharedMessage*>(owner); };
    slices_.emplace_back(const_cast<void*>(data), size, release, new SharedMessage(owner_));
    kept_bytes_ += size;
    return true;
  }

  grpc::ByteBuffer Finish() {
    KeepScratch();
    return {slices_.data(), slices_.size()};
  }

 private:
  void KeepScratch() {
    if (scratch_used_ > 0) slices_.emplace_back(scratch_.data(), scratch_used_);
    kept_bytes_ += std::exchange(scratch_used_, 0);
  }

  const SharedMessage& owner_;
  std::vector<grpc::Slice> slices_;
  std::array<char, 4096> scratch_;
  int scratch_used_ = 0;
  int64_t kept_bytes_ = 0;
};

}  // namespace

grpc::ByteBuffer Lend(const SharedMessage& message) {
  SliceCollector slices(message);
  {
    google::protobuf::io::CodedOutputStream output(&slices);
    output.EnableAliasing(true);
    static_cast<void>(message->SerializePartialToCodedStream(&output));
  }
  return slices.Finish();
}

absl::Status Parse(grpc::ByteBuffer& bytes, google::protobuf::MessageLite& message) {
  using Traits = grpc::SerializationTraits<google::protobuf::MessageLite>;
  if (Traits::Deserialize(&bytes, &message).ok()) return absl::OkStatus();
  return InvalidArgument("the request is not a well-formed ", std::string(message.GetTypeName()));
}

}  // namespace quarry
