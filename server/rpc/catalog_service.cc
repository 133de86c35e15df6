#include "core/environment.h"
#include "core/learner.h"
#include "quarry/v1/catalog_service.grpc.pb.h"
#include "rpc/calls.h"
#include "session/describe.h"

namespace quarry::catalog_service {
namespace {

v1::OptionInfo::Type TypeOf(OptionType type) {
  switch (type) {
    case OptionType::kInteger:
      return v1::OptionInfo::TYPE_INTEGER;
    case OptionType::kReal:
      return v1::OptionInfo::TYPE_REAL;
    case OptionType::kFlag:
      return v1::OptionInfo::TYPE_FLAG;
    case OptionType::kChoice:
      return v1::OptionInfo::TYPE_CHOICE;
    case OptionType::kText:
      return v1::OptionInfo::TYPE_TEXT;
    case OptionType::kFile:
      return v1::OptionInfo::TYPE_FILE;
  }
  return v1::OptionInfo::TYPE_UNSPECIFIED;
}

template <typename Descriptor, typename Info>
void Introduce(const Descriptor& descriptor, Info& info) {
  info.set_name(descriptor.name);
  info.set_help(descriptor.help);
  for (const OptionSpec& option : descriptor.options) {
    v1::OptionInfo& entry = *info.add_options();
    entry.set_name(option.name);
    entry.set_type(TypeOf(option.type));
    entry.set_default_value(option.default_value);
    entry.set_allowed(option.Allowed());
    entry.set_help(option.help);
  }
}

void Introduce(const ScriptDescriptor& script, v1::ScriptInfo& info) {
  info.set_name(script.name);
  info.set_help(script.help);
}

absl::StatusOr<v1::ListEnvironmentsResponse> DescribeEnvironments() {
  v1::ListEnvironmentsResponse response;
  for (const EnvironmentDescriptor* descriptor : Environments::All()) {
    v1::EnvironmentInfo& info = *response.add_environments();
    Introduce(*descriptor, info);
    info.mutable_aliases()->Add(descriptor->aliases.begin(), descriptor->aliases.end());
    for (const ScriptDescriptor& script : descriptor->scripts)
      Introduce(script, *info.add_scripts());
    QUARRY_ASSIGN_OR_RETURN(const Options defaults, Options::Parse(descriptor->options, {}));
    // An environment that needs a file has no spaces until it is given one.
    if (const auto made = descriptor->create(defaults, 1); made.ok()) {
      *info.mutable_spec() = ToProto((*made)->spec());
    }
  }
  return response;
}

v1::ListLearnersResponse DescribeLearners() {
  v1::ListLearnersResponse response;
  for (const LearnerDescriptor* descriptor : Learners::All()) {
    Introduce(*descriptor, *response.add_learners());
  }
  Introduce({kRandomPlayer, "Takes any allowed action, each as likely as the next."},
            *response.add_scripts());
  return response;
}

class CatalogService : public v1::CatalogService::CallbackService {
 public:
  explicit CatalogService(Host&) {}

  UnaryReactor* ListEnvironments(Context* context, const v1::ListEnvironmentsRequest*,
                                 v1::ListEnvironmentsResponse* response) override {
    static const absl::StatusOr<v1::ListEnvironmentsResponse> environments = DescribeEnvironments();
    return AnswerNow(context, response, [] { return environments; });
  }

  UnaryReactor* ListLearners(Context* context, const v1::ListLearnersRequest*,
                             v1::ListLearnersResponse* response) override {
    return AnswerNow(context, response, DescribeLearners);
  }
};

const bool kRegistered = AddService<CatalogService>(
    v1::CatalogService::service_full_name(),
    {{"ListEnvironments", Right::kWatch}, {"ListLearners", Right::kWatch}});

}  // namespace
}  // namespace quarry::catalog_service
