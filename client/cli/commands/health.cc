#include "cli/frame/command.h"
#include "quarry/client/client.h"

namespace quarry::cli::health_command {
namespace {

class Health : public Command {
  absl::Status Run(Context& context) override {
    QUARRY_ASSIGN_OR_RETURN(const client::Client server, context.StandingServer());
    QUARRY_RETURN_IF_ERROR(server.CheckHealth());
    const std::string& address = server.channel().address();
    context.Print(Json::Object({{"server", address}, {"serving", true}}), address + " is serving");
    return absl::OkStatus();
  }
};

const bool kRegistered = AddCommand<Health>("health", "Exit 0 if the server is serving");

}  // namespace
}  // namespace quarry::cli::health_command
