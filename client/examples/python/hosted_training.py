"""Train on the server, with no network in the loop, and follow the learning curve."""

import quarry_rl

with quarry_rl.connect() as q:
    session = q.create_session("MountainCar-v0", "fuzzy-qmap", steps=5000)
    for report in session.metrics():
        for point in report.curve:
            print(f"step {point.steps:5}: greedy return {point.evaluation.mean_return:.0f}")
    print(f"mean return {session.evaluate(episodes=100).mean_return:.1f}")
    session.save("mountain-car.quarry")
