// A paper is its studies, PAPER.STUDY.yaml, and one file that sets their results beside its claims.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analysis/studies/study_report.h"
#include "core/registry.h"
#include "session/snapshot.h"

namespace quarry::cli {

enum class Finding : uint8_t { kHolds, kPartly, kFails, kNoClaim };

inline Finding HoldsIf(bool holds) { return holds ? Finding::kHolds : Finding::kFails; }

// By the marks that a figure reaches. Lower is better if the second mark is the lower.
inline Finding Graded(double figure, double partly, double wholly) {
  const double share = (figure - partly) / (wholly - partly);
  return share >= 0 && share < 1 ? Finding::kPartly : HoldsIf(share >= 1);
}

struct Claim {
  std::string paper;
  std::string ours;
  Finding finding;
};

// The results of a paper's studies, and what is made of them. Studies and arms must exist.
class Reproduction {
 public:
  void AddStudy(const std::string& name, const std::string& title, StudyResults results);

  const v1::ArmSummary& Arm(const std::string& study, const std::string& label) const;
  // The stage that ends at this many episodes; the last for 0.
  const v1::StageSummary& Stage(const std::string& study, const std::string& label,
                                int64_t episodes = 0) const;
  // Which of the arm's seeds, from 0, ended with the middle success rate.
  int MedianSeed(const std::string& study, const std::string& label) const;
  // Makes one of the arm's runs again, here, to look inside it.
  absl::StatusOr<Snapshot> Rerun(const std::string& study, const std::string& label,
                                 int seed_index = 0) const;

  void AddClaim(Claim claim) { claims_.push_back(std::move(claim)); }
  // Shows those of the plots that are named.
  void AddFigures(PageSection section, const std::vector<std::string>& names);

  const std::vector<Claim>& claims() const { return claims_; }
  const std::vector<PageSection>& sections() const { return sections_; }

 private:
  int ArmIndex(const std::string& study, const std::string& label) const;

  std::map<std::string, StudyResults> studies_;
  std::vector<Claim> claims_;
  std::vector<PageSection> sections_;
};

struct PaperDescriptor {
  static constexpr char kKind[] = "paper";

  std::string name;
  std::vector<std::string> aliases;
  std::string citation;
  std::vector<std::string> studies;
  std::function<absl::Status(Reproduction&)> judge;
};

using Papers = Registry<PaperDescriptor>;

// A study's config. Its first line is a comment that gives its title.
std::string StudyConfig(const PaperDescriptor& paper, const std::string& study);

}  // namespace quarry::cli
