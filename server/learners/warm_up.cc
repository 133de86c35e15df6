#include "learners/warm_up.h"

#include <algorithm>
#include <numeric>

#include "learners/choice.h"
#include "learners/ranges.h"
#include "learners/transition_list.h"

namespace quarry {
namespace {

class WarmUp final : public Learner {
 public:
  WarmUp(RangedSetup setup, RangedFactory make)
      : setup_(std::move(setup)),
        make_(std::move(make)),
        length_(static_cast<int>(setup_.options.Integer("warm_up"))),
        log_(setup_.seat) {}

  void SetCopies(int copies) override {
    setup_.copies = copies;
    latest_.assign(copies, kNoRow);
    if (learner_) learner_->SetCopies(copies);
  }

  void Abandon(int copy) override {
    latest_[copy] = kNoRow;
    if (learner_) learner_->Abandon(copy);
  }

  void Act(int copy, const Situation& situation, Random& random, std::span<float> action) override {
    if (learner_) return learner_->Act(copy, situation, random, action);
    setup_.menu.Write(RandomAction(setup_.menu.size(), situation.mask, random), action);
  }

  void Observe(int copy, const Transition& transition) override {
    if (learner_) return learner_->Observe(copy, transition);
    const int32_t row = log_.size();
    runs_.push_back(latest_[copy] == kNoRow ? row : runs_[latest_[copy]]);
    latest_[copy] = row;
    log_.Add(transition);
    if (log_.size() < length_) return;
    ranges_ = WithMeasuredRanges(setup_.seat.observation, log_.observations());
    learner_ = MakeAndTeach(ranges_);
    log_ = TransitionList(setup_.seat);
    runs_ = {};
  }

  void Plan() override {
    if (learner_) learner_->Plan();
  }

  std::shared_ptr<const Policy> Freeze() const override {
    if (learner_) return learner_->Freeze();
    return MakeAndTeach(WithMeasuredRanges(setup_.seat.observation, log_.observations()))->Freeze();
  }

  void Archive(StateArchive archive) override {
    bool over = learner_ != nullptr;
    archive.Value("warmed_up", over);
    if (over) return ArchiveLearner(archive);
    learner_ = nullptr;
    StateArchive part = archive.Part("warm_up");
    log_.Archive(part, length_ - 1);
    runs_.resize(log_.size());
    part.Fixed("runs", runs_);
    part.Fixed("latest", latest_);
    const auto is_row = [this](int32_t row) { return row >= kNoRow && row < log_.size(); };
    part.Require(std::ranges::all_of(latest_, is_row), "latest");
  }

 private:
  static constexpr int32_t kNoRow = -1;

  std::unique_ptr<Learner> Make(const Space& ranges, std::span<const float> sample) const {
    RangedSetup setup = setup_;
    setup.seat.observation = ranges;
    setup.sample = sample;
    std::unique_ptr<Learner> learner = make_(setup);
    learner->SetCopies(setup.copies);
    return learner;
  }

  std::unique_ptr<Learner> MakeAndTeach(const Space& ranges) const {
    std::unique_ptr<Learner> learner = Make(ranges, log_.observations());
    std::vector<int> order(log_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [this](int row) { return runs_[row]; });
    for (const int row : order) {
      if (runs_[row] == row) learner->Abandon(0);
      learner->Observe(0, log_[row]);
      learner->Plan();
    }
    learner->Abandon(0);
    return learner;
  }

  void ArchiveLearner(StateArchive archive) {
    if (archive.loading()) ranges_ = WithMeasuredRanges(setup_.seat.observation, {});
    std::vector<float> bounds;
    for (const Dimension& range : ranges_) bounds.insert(bounds.end(), {range.low, range.high});
    archive.Fixed("ranges", bounds);
    if (archive.loading()) {
      for (size_t i = 0; i < ranges_.size(); ++i) {
        if (HasUsableRange(setup_.seat.observation[i])) continue;
        Dimension& range = ranges_[i];
        range.low = bounds[2 * i];
        range.high = bounds[2 * i + 1];
        if (!archive.Require(HasUsableRange(range) && range.low <= range.high, "ranges")) return;
      }
      learner_ = Make(ranges_, {});
    }
    learner_->Archive(archive);
  }

  RangedSetup setup_;
  RangedFactory make_;
  int length_;
  TransitionList log_;
  // For each row of the log, the first row of the unbroken run of one copy's steps that it is in.
  std::vector<int32_t> runs_;
  // Each copy's latest row.
  std::vector<int32_t> latest_;
  Space ranges_;
  std::unique_ptr<Learner> learner_;
};

absl::StatusOr<ActionMenu> MenuFor(const LearnerSetup& setup) {
  return ActionMenu::Create(setup.seat.action,
                            static_cast<int>(setup.options.Integer("action_levels")));
}

}  // namespace

std::vector<OptionSpec> RangedOptions() {
  return {RangesOption(),
          IntegerOption("warm_up", 300, 1, 100'000,
                        "Random or taught steps to gather first, where a dimension is unbounded or "
                        "a sample of states is needed"),
          ActionMenu::LevelsOption()};
}

size_t WarmUpMemory(const LearnerSetup& setup) {
  return 2 * setup.options.Integer("warm_up") *
             (TransitionList::BytesPerTransition(setup.seat) + 4) +
         setup.copies * sizeof(int32_t);
}

size_t MenuSize(const LearnerSetup& setup) {
  const absl::StatusOr<ActionMenu> menu = MenuFor(setup);
  return menu.ok() ? menu->size() : 1;
}

absl::StatusOr<std::unique_ptr<Learner>> CreateRanged(const LearnerSetup& setup, RangedFactory make,
                                                      bool wants_sample) {
  RangedSetup ranged{setup};
  QUARRY_ASSIGN_OR_RETURN(ranged.menu, MenuFor(setup));
  QUARRY_ASSIGN_OR_RETURN(ranged.seat.observation,
                          WithGivenRanges(setup.seat.observation, setup.options));
  if (!wants_sample && std::ranges::all_of(ranged.seat.observation, HasUsableRange)) {
    return make(ranged);
  }
  return std::make_unique<WarmUp>(std::move(ranged), std::move(make));
}

}  // namespace quarry
