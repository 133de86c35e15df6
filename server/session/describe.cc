#include "session/describe.h"

namespace quarry {
namespace {

using Dimensions = google::protobuf::RepeatedPtrField<v1::Dimension>;

void WriteSpace(const Space& space, Dimensions& messages) {
  for (const Dimension& dimension : space) {
    v1::Dimension& message = *messages.Add();
    message.set_name(dimension.name);
    message.set_unit(dimension.unit);
    message.set_low(dimension.low);
    message.set_high(dimension.high);
    message.set_whole(dimension.whole);
    message.mutable_labels()->Assign(dimension.labels.begin(), dimension.labels.end());
  }
}

Space ReadSpace(const Dimensions& messages) {
  Space space;
  for (const v1::Dimension& message : messages) {
    space.push_back({message.name(),
                     message.unit(),
                     message.low(),
                     message.high(),
                     message.whole(),
                     {message.labels().begin(), message.labels().end()}});
  }
  return space;
}

}  // namespace

v1::EnvironmentSpec ToProto(const EnvironmentSpec& spec) {
  v1::EnvironmentSpec message;
  for (const SeatSpec& seat : spec.seats) {
    v1::SeatSpec& seat_message = *message.add_seats();
    seat_message.set_name(seat.name);
    WriteSpace(seat.observation, *seat_message.mutable_observation());
    WriteSpace(seat.action, *seat_message.mutable_action());
    seat_message.set_masked(seat.masked);
    seat_message.set_default_player(seat.default_player);
    seat_message.mutable_default_action()->Assign(seat.default_action.begin(),
                                                  seat.default_action.end());
    for (const InterchangeableGroup& group : seat.groups) {
      v1::InterchangeableGroup& group_message = *seat_message.add_groups();
      group_message.set_first(group.first);
      group_message.set_width(group.width);
      group_message.set_count(group.count);
    }
  }
  WriteSpace(spec.info, *message.mutable_info());
  message.set_step_limit(spec.step_limit);
  if (spec.solved_return) message.set_solved_return(*spec.solved_return);
  if (spec.solved_success_rate) message.set_solved_success_rate(*spec.solved_success_rate);
  message.set_goal_declarations(spec.goal_declarations);
  message.set_default_goal(spec.default_goal);
  message.set_default_goal_mode(spec.default_goal_mode);
  return message;
}

EnvironmentSpec FromProto(const v1::EnvironmentSpec& message) {
  EnvironmentSpec spec{.info = ReadSpace(message.info()),
                       .step_limit = message.step_limit(),
                       .goal_declarations = message.goal_declarations(),
                       .default_goal = message.default_goal(),
                       .default_goal_mode = message.default_goal_mode()};
  for (const v1::SeatSpec& seat : message.seats()) {
    spec.seats.push_back(
        {.name = seat.name(),
         .observation = ReadSpace(seat.observation()),
         .action = ReadSpace(seat.action()),
         .masked = seat.masked(),
         .default_player = seat.default_player(),
         .default_action = {seat.default_action().begin(), seat.default_action().end()}});
    for (const v1::InterchangeableGroup& group : seat.groups()) {
      spec.seats.back().groups.push_back({group.first(), group.width(), group.count()});
    }
  }
  if (message.has_solved_return()) spec.solved_return = message.solved_return();
  if (message.has_solved_success_rate()) spec.solved_success_rate = message.solved_success_rate();
  return spec;
}

v1::Scene ToProto(const Scene& scene) {
  v1::Scene message;
  message.set_left(scene.low.x);
  message.set_bottom(scene.low.y);
  message.set_right(scene.high.x);
  message.set_top(scene.high.y);
  message.set_cells(scene.cells);
  for (const Shape& shape : scene.shapes) {
    v1::Shape& shape_message = *message.add_shapes();
    shape_message.set_kind(shape.kind == Shape::Kind::kLine      ? v1::Shape::KIND_LINE
                           : shape.kind == Shape::Kind::kPolygon ? v1::Shape::KIND_POLYGON
                                                                 : v1::Shape::KIND_DISC);
    for (const Point& point : shape.points) {
      shape_message.add_points(point.x);
      shape_message.add_points(point.y);
    }
    shape_message.set_size(shape.size);
    shape_message.set_colour(shape.colour);
    shape_message.set_label(shape.label);
    shape_message.set_glyph(std::string(1, shape.glyph));
  }
  return message;
}

}  // namespace quarry
