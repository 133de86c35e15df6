// A study's results for people and for spreadsheets.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/studies/study_results.h"
#include "charts/page.h"

namespace quarry {

inline constexpr char kStudyReportFile[] = "report.html";
inline constexpr char kStudyRunsFile[] = "runs.csv";

// "2,100 [1,850 to 2,400]".
std::string FormatEstimate(const v1::Estimate& estimate, double scale = 1);
// The same, with ">" where it is a lower bound; or "never".
std::string FormatSolve(const v1::SolveEstimate& solve);

// The summary as a table, with what it means.
std::string StudyText(const StudyResults& results);

// The same with its plots.
PageSection StudySection(const StudyResults& results);

// By name: the report, summary.csv and runs.csv.
std::map<std::string, std::string> StudyFiles(const StudyResults& results);

}  // namespace quarry
