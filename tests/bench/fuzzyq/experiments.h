#pragma once

namespace quarry::trial {

// Each prints its table and then its targets.
void RunGrids(int first_seed, int seeds);
void RunCatalog(int first_seed, int seeds);

}  // namespace quarry::trial
