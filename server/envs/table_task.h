// A one-seat task with few enough states to list every outcome, sampled as Gymnasium samples it.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/environment.h"
#include "envs/drawing.h"

namespace quarry {

struct TableOutcome {
  double probability = 1;
  int state = 0;
  float reward = 0;
  // The episode terminates unless this is kUnknown.
  Verdict verdict = Verdict::kUnknown;
};

struct TableRules {
  // Where episodes start. Only the probability and the state count.
  std::vector<TableOutcome> starts;
  std::function<std::vector<TableOutcome>(int state, int action)> outcomes;
  std::function<Scene(int state)> draw;
};

// The seat observes one whole dimension from 0. If it is masked, an action is allowed where it
// could change the state. The info column "prob" is the chance of the outcome that was drawn.
std::unique_ptr<Environment> MakeTableTask(EnvironmentSpec spec, TableRules rules, int copies);

size_t EstimateTableTask(const Options& options, int copies);

// A board whose cells are numbered row by row from the top left.
struct CellBoard {
  struct Move {
    int down, right;
  };

  int rows, columns;

  int cells() const { return rows * columns; }
  // The edge blocks a move.
  int After(int cell, Move move) const;

  // An empty picture of the board, and a cell's centre in it.
  Scene Backdrop() const;
  Point Centre(int cell) const;
  Shape Tile(int cell, const drawing::Look& look) const;
};

// The outcomes of a move that slips to either side with the chance left over, in Gymnasium's order.
// Directions are numbered round the compass, and `move` tells what going in one does.
std::vector<TableOutcome> Slipping(int direction, double success_rate,
                                   const std::function<TableOutcome(int direction)>& move);

}  // namespace quarry
