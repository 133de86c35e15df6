#include "web/live_page.h"

#include <future>
#include <map>
#include <string_view>

#include "charts/page.h"
#include "web/map_cache.h"
#include "web/site_check.h"
#include "web/views.h"

namespace quarry {

const std::map<std::string, std::string_view>& PageAssets();

namespace {

constexpr size_t kSessionsOnAPage = 100;
// All pages share one thread, so none waits long for a busy session.
constexpr std::chrono::milliseconds kLongestWaitForATurn{250};
constexpr char kScriptType[] = "text/javascript; charset=utf-8";

// Vega compiles its expressions, which needs 'unsafe-eval'. No user's text gets into one.
constexpr char kContentPolicy[] =
    "default-src 'none'; script-src 'self' 'unsafe-eval'; style-src 'self'; connect-src 'self'; "
    "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

HttpResponse JsonResponse(std::string view) { return {std::move(view), "application/json"}; }

absl::StatusOr<HttpResponse> FindAsset(absl::string_view path) {
  if (path == "/plots.js") return HttpResponse{PlotScript(), kScriptType};
  static const std::map<std::string, std::string> kTypes = {{".html", "text/html; charset=utf-8"},
                                                            {".css", "text/css; charset=utf-8"},
                                                            {".js", kScriptType},
                                                            {".svg", "image/svg+xml"}};
  for (const auto& [name, text] : PageAssets()) {
    if (path != (name == "index.html" ? "/" : "/" + name)) continue;
    return HttpResponse{std::string(text), kTypes.at(Path(name).extension())};
  }
  return absl::NotFoundError("there is no such page");
}

// Returns what `read` makes of the session between two steps.
template <typename Read>
auto ReadBetweenSteps(LiveSession& session, Read read)
    -> absl::StatusOr<std::invoke_result_t<Read, const Training&>> {
  auto promise = std::make_shared<std::promise<std::invoke_result_t<Read, const Training&>>>();
  auto future = promise->get_future();
  session.Inspect(
      [promise, read](const Training& training) { promise->set_value(read(training)); });
  if (future.wait_for(kLongestWaitForATurn) == std::future_status::ready) return future.get();
  return absl::UnavailableError("the session is busy");
}

class LivePage {
 public:
  LivePage(const SessionManager& sessions, WorkQueue& work, LivePageOptions options)
      : sessions_(sessions),
        options_(std::move(options)),
        maps_(std::make_shared<MapCache>(work)) {}

  absl::StatusOr<HttpResponse> operator()(const HttpRequest& request) const {
    QUARRY_RETURN_IF_ERROR(CheckSite(request, options_.host_names));
    const Caller caller = options_.identify ? options_.identify(request.Token()) : Caller();
    if (!caller.Require(Right::kWatch).ok()) {
      return absl::UnauthenticatedError(
          "sign in with any name, and the token from your credentials file as the password");
    }
    const absl::string_view path = request.path();
    if (path == "/api/sessions") {
      const auto page = sessions_.List(caller, request.Parameter("after"), kSessionsOnAPage);
      return JsonResponse(SessionListView(page));
    }
    if (path != "/api/session" && path != "/api/curves" && path != "/api/map") {
      return FindAsset(path);
    }
    QUARRY_ASSIGN_OR_RETURN(const std::shared_ptr<KeptSession> kept,
                            sessions_.FindKept(caller, Right::kWatch, request.Parameter("name")));
    if (path == "/api/session") return ShowSession(*kept);
    QUARRY_ASSIGN_OR_RETURN(const std::shared_ptr<LiveSession> live, kept->RequireLive());
    if (path == "/api/curves") return ShowCurves(*live);
    // The map is the learned policy, and making a view of it is work: gRPC gives neither for less.
    if (!caller.Require(Right::kMember).ok()) {
      return ShowEdition("withheld", NoMapView("only the session's owner sees its map"), request);
    }
    return ShowMap(live, request);
  }

 private:
  static absl::StatusOr<HttpResponse> ShowSession(const KeptSession& kept) {
    Moment moment;
    if (kept.live()) {
      QUARRY_ASSIGN_OR_RETURN(moment, ReadBetweenSteps(*kept.live(), &Moment::Take));
    }
    return JsonResponse(SessionView(kept.Describe(), moment));
  }

  static absl::StatusOr<HttpResponse> ShowCurves(LiveSession& session) {
    const auto copy = [](const Training& training) {
      v1::SessionRecord record;
      const std::span<const v1::CurvePoint> curve = training.settled_curve();
      record.mutable_curve()->Assign(curve.begin(), curve.end());
      return std::pair(std::move(record), training.session().spec());
    };
    QUARRY_ASSIGN_OR_RETURN(const auto copied, ReadBetweenSteps(session, copy));
    return JsonResponse(CurvesView(copied.first, copied.second));
  }

  // The view is left out unless it is another than the edition that the page has.
  static HttpResponse ShowEdition(const std::string& edition, const std::string& view,
                                  const HttpRequest& request) {
    if (request.Parameter("has") == edition) return JsonResponse("{}");
    return JsonResponse(absl::StrCat(R"({"edition":")", edition, R"(","map":)", view, "}"));
  }

  absl::StatusOr<HttpResponse> ShowMap(const std::shared_ptr<LiveSession>& session,
                                       const HttpRequest& request) const {
    const std::string seat = request.Parameter("seat");
    const v1::Progress progress = session->progress();
    if (std::ranges::count(progress.seats(), seat, &v1::SeatStatus::name) == 0) {
      return absl::NotFoundError(absl::StrCat("there is no seat ", Quoted(seat)));
    }
    const MapCache::Edition latest = maps_->Get(session, seat);
    if (!latest.view) return JsonResponse("{}");
    return ShowEdition(absl::StrCat(progress.epoch(), "-", latest.number), *latest.view, request);
  }

  const SessionManager& sessions_;
  const LivePageOptions options_;
  const std::shared_ptr<MapCache> maps_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> ServeLivePage(const SessionManager& sessions,
                                                          WorkQueue& work,
                                                          LivePageOptions options) {
  options.host_names.push_back(options.http.host);
  HttpOptions http = options.http;
  http.headers = {{"Content-Security-Policy", kContentPolicy},
                  {"Cross-Origin-Resource-Policy", "same-origin"},
                  {"X-Content-Type-Options", "nosniff"},
                  {"Referrer-Policy", "no-referrer"},
                  {"Cache-Control", "no-store"}};
  return HttpServer::Start(std::move(http), LivePage(sessions, work, std::move(options)));
}

}  // namespace quarry
