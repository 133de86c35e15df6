#include "rpc/dm_env_rpc/properties.h"

#include <algorithm>
#include <string>
#include <vector>

#include "core/environment.h"
#include "session/describe.h"

namespace quarry::dm {
namespace {

constexpr char kPropertiesUrl[] = "type.googleapis.com/dm_env_rpc.v1.extensions.properties.";

struct Property {
  std::string key;
  std::string description;
  wire::Tensor value;
};

wire::Tensor TextTensor(const std::string& text) {
  wire::Tensor tensor;
  tensor.mutable_strings()->add_array(text);
  return tensor;
}

wire::Tensor TextTensor(const std::vector<std::string>& texts) {
  wire::Tensor tensor;
  tensor.mutable_strings()->mutable_array()->Add(texts.begin(), texts.end());
  tensor.add_shape(static_cast<int>(texts.size()));
  return tensor;
}

std::vector<Property> Properties(const v1::Joined* joined) {
  std::vector<Property> all = {
      {"environments", "What the setting env may name", TextTensor(Environments::Names())}};
  if (joined == nullptr) return all;
  const v1::Session& session = joined->session();
  const EnvironmentSpec spec = FromProto(session.spec());
  const SeatSpec& seat = *std::ranges::find(spec.seats, joined->seats(0), &SeatSpec::name);
  const std::string& goal = session.config().seats().at(seat.name).goal().text();
  all.push_back({"env", "The environment", TextTensor(session.config().env())});
  all.push_back({"session", "The session, to watch", TextTensor(session.name())});
  all.push_back({"seat", "This agent's seat", TextTensor(seat.name)});
  all.push_back({"goal", "The goal in words, or nothing", TextTensor(goal)});
  all.push_back(
      {"observation_names", "A name for each element", TextTensor(Names(seat.observation))});
  all.push_back({"action_names", "A name for each element", TextTensor(Names(seat.action))});
  return all;
}

void ListProperties(const std::vector<Property>& all, wire::PropertyResponse::Listing& listing) {
  for (const Property& property : all) {
    wire::PropertyResponse::Spec& listed = *listing.add_values();
    listed.mutable_spec()->set_name(property.key);
    listed.mutable_spec()->set_dtype(wire::DATA_TYPE_STRING);
    *listed.mutable_spec()->mutable_shape() = property.value.shape();
    listed.set_is_readable(true);
    listed.set_description(property.description);
  }
}

absl::Status AnswerProperty(const wire::PropertyRequest& request, const std::vector<Property>& all,
                            wire::PropertyResponse& response) {
  const std::string& key = request.has_read_property()    ? request.read_property().key()
                           : request.has_write_property() ? request.write_property().key()
                                                          : request.list_property().key();
  if (request.has_list_property() && key.empty()) {
    ListProperties(all, *response.mutable_list_property());
    return absl::OkStatus();
  }
  const auto property = std::ranges::find(all, key, &Property::key);
  if (property == all.end()) return absl::NotFoundError("there is no property " + Quoted(key));
  if (!request.has_read_property()) {
    return absl::PermissionDeniedError(absl::StrCat("property ", key, " can only be read"));
  }
  *response.mutable_read_property()->mutable_value() = property->value;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<wire::Extension> AnswerExtension(const wire::Extension& request,
                                                const v1::Joined* joined) {
  if (request.type_url() != absl::StrCat(kPropertiesUrl, "PropertyRequest")) {
    return absl::UnimplementedError(absl::StrCat("the extension is ", Quoted(request.type_url()),
                                                 "; only properties are served"));
  }
  wire::PropertyRequest asked;
  if (!asked.ParseFromString(request.value())) return InvalidArgument("the extension is damaged");
  wire::PropertyResponse answer;
  QUARRY_RETURN_IF_ERROR(AnswerProperty(asked, Properties(joined), answer));
  wire::Extension response;
  response.set_type_url(absl::StrCat(kPropertiesUrl, "PropertyResponse"));
  response.set_value(answer.SerializeAsString());
  return response;
}

}  // namespace quarry::dm
