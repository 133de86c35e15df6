#include <iostream>
#include <string>

#include "bench/fuzzyq/experiments.h"

int main(int argc, char** argv) try {
  const std::string only = argc > 1 ? argv[1] : "";
  const int seeds = argc > 2 ? std::stoi(argv[2]) : 30;
  // Settings were chosen on seeds below 100.
  const int first_seed = argc > 3 ? std::stoi(argv[3]) : 1000;
  if (only != "catalog") quarry::trial::RunGrids(first_seed, seeds);
  if (only != "grids") quarry::trial::RunCatalog(first_seed, seeds);
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
