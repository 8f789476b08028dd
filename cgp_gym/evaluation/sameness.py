"""Why episodes that should differ were all the same."""

from cgp_gym.rollout.episode import DEFAULT_STEP_CAP
from cgp_gym.rollout.outcome import Outcome

HOW_TO_CAP = (
    "Limit episodes to a few times the steps that a good one takes, as in make_env(id, max_frames=200) or "
    "gymnasium.wrappers.TimeLimit(env, 200)."
)
HOW_TO_GIVE_A_SIGNAL = (
    "Add a reward for progress, such as getting nearer to the goal, or start from a policy that reaches it, "
    "with agent.imitate or CGPAgent.from_text."
)


def steady_reward(outcome: Outcome) -> float | None:
    """The reward of an episode that earned nothing: 0, or one and the same cost, at every step."""
    rewards = outcome.rewards
    return float(rewards[0]) if len(rewards) and rewards.min() == rewards.max() <= 0 else None


def cause_of_sameness(outcome: Outcome, starts_differ: bool, step_limit: int) -> str:
    """`outcome` is any one of the episodes."""
    reward = steady_reward(outcome)
    if reward == 0 or (reward is not None and outcome.steps >= step_limit):
        course = f"paid {-reward:g} at every step until the time ran out" if reward else "earned no reward"
        return (
            f"The policy {course}. If there is a goal, it has not learned to reach it, and noise would not "
            f"change that. {HOW_TO_CAP if outcome.steps >= DEFAULT_STEP_CAP else HOW_TO_GIVE_A_SIGNAL}"
        )
    if starts_differ:
        return (
            "They began differently, so the environment lacks no noise: the policy acts the same whatever it "
            "sees. Unless the task needs no more, it has yet to learn."
        )
    return "If the environment is deterministic, add noise, as in make_env(id, noise=Noise(sticky=0.25))."
