"""A search strategy of your own, a hill climber: python examples/own_strategy.py [TIMESTEPS]"""

import sys

from cgp_gym import CGPAgent, Standing, Strategy, Trial, evaluate


class HillClimber(Strategy):
    """The best program so far plays one new episode beside seven variants. The state is a plain dict."""

    def start(self, programs):
        return {"best": programs[0] if programs else None, "returns": []}

    def ask(self, state, situation):
        space, rng, best = situation.space, situation.rng, state["best"]
        rivals = [space.edited(best, rng) if best else space.sketch(rng) for _ in range(7)]
        seed = situation.new_seed()
        return [Trial(program, seed) for program in [best, *rivals] if program]

    def tell(self, state, results, space):
        trial, outcome = max(results, key=lambda result: result[1].score)
        if trial.genome != state["best"]:
            state["best"], state["returns"] = trial.genome, []
        state["returns"].append(outcome.score)

    def standings(self, state):
        returns = state["returns"]
        return [Standing(state["best"], sum(returns) / len(returns), len(returns))] if returns else []


if __name__ == "__main__":
    with CGPAgent("CartPole-v1", strategy=HillClimber(), seed=0, n_workers=2) as agent:
        agent.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 20_000).save("runs/own_strategy.zip")
    # Files hold no code, so the strategy is passed again.
    agent = CGPAgent.load("runs/own_strategy.zip", strategy=HillClimber())
    print(agent.explain())
    print("Test score:", evaluate(agent, "CartPole-v1"))
